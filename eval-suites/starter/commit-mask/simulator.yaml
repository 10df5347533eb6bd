trap: commit
message: Show only the last four digits
