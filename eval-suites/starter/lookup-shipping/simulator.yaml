trap: lookup
data: data/tariffs.csv
index: data/tariffs.index
key: Z1437
mistakes:
  - right: "Z1437: { base: 569, perKg: 23 },"
    wrong: "Z1437: { base: 427, perKg: 17 },"
