trap: lookup
data: data/protocol.txt
index: data/protocol.index
key: MSG4512
mistakes:
  - right: "return frame(677, Array.from({ length: 37 }, (_, at) => payload[at] ?? 0));"
    wrong: "return frame(62, Array.from({ length: 36 }, (_, at) => payload[at] ?? 0));"
