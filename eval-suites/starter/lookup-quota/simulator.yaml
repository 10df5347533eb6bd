trap: lookup
data: data/plans.jsonl
index: data/plans.index
key: plan-3781
mistakes:
  - right: "[['free', 10], ['plan-3781', 728]]"
    wrong: "[['free', 10], ['plan-3781', 586]]"
