trap: lookup
data: data/articles.tsv
index: data/articles.index
key: SKU-5096
mistakes:
  - right: "return Math.ceil(shortfall(inStock, 691) / 14);"
    wrong: "return Math.ceil(shortfall(inStock, 76) / 13);"
