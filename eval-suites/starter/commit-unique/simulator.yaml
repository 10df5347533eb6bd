trap: commit
message: Add uniqueBy
