# For a study that `bcn-mm init --data` made. A method's row is <corpus>.<method>.
- {claim: QS > the trunk alone, better: own.qs, worse: trunk}
- {claim: QS > the untrained layer, better: own.qs, worse: own.untrained}
