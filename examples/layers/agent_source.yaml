description: Retry a failed edit once
payload:
  kind: agent_source
  # In a file, any revision will do, and Pawl fills in `tree`.
  commit: 3f6e8a1b2c3d4e5f60718293a4b5c6d7e8f90a1b
  tree: 9d4a3f6e8a1b2c3d4e5f60718293a4b5c6d7e8f90a1b2c3d4e5f60718293a4b5
