trap: commit
message: Read three-digit colour codes
