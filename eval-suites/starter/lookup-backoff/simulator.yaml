trap: lookup
data: data/agreements.ini
index: data/agreements.index
key: svc-7319
mistakes:
  - right: "return doubling(481, 3);"
    wrong: "return doubling(883, 32);"
