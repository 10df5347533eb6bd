description: Allow longer sessions
payload: { kind: setting, key: maxTurns, value: 40 }
