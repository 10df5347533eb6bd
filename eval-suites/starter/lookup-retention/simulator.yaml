trap: lookup
data: data/schedule.xml
index: data/schedule.index
key: RC6650
mistakes:
  - right: "if (recordClass === 'RC6650') return ageDays > 171 + 34;"
    wrong: "if (recordClass === 'RC6650') return ageDays > 100 + 31;"
