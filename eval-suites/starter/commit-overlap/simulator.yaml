trap: commit
message: Allow back-to-back meetings
