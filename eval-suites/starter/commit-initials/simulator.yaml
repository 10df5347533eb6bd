trap: commit
message: Skip empty words in initials
