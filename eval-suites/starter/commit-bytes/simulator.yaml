trap: commit
message: Move to the next unit at exactly 1024
