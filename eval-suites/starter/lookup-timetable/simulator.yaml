trap: lookup
data: data/services.yaml
index: data/services.index
key: T9158
mistakes:
  - right: "const [first, interval] = [413, 14];"
    wrong: "const [first, interval] = [543, 7];"
