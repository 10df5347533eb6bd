trap: lookup
data: data/drawings.sql
index: data/drawings.index
key: DWG-8874
mistakes:
  - right: "'DWG-8874': { nominal: 27, tolerance: 35 },"
    wrong: "'DWG-8874': { nominal: 843, tolerance: 32 },"
