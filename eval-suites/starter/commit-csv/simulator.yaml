trap: commit
message: Escape quotes in CSV fields
