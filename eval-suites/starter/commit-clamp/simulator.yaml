trap: commit
message: Respect the lower bound in clamp
