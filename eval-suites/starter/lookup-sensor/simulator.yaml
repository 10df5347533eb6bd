trap: lookup
data: data/calibrations.log
index: data/calibrations.index
key: P-2203
mistakes:
  - right: "return raw * 15 + 123;"
    wrong: "return raw * 11 + 324;"
