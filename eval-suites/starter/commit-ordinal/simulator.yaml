trap: commit
message: Use th for the teens
