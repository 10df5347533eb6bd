description: Drop a procedure that no longer earns its place
payload:
  kind: removal
  # The id of an active modification, from `pawl harness show`.
  modification: 0194f3a2-7c1e-7b52-9d4a-3f6e8a1b2c3d
