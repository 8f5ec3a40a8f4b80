# No claim of the paper. Where a profile cannot show this gap, it is too small to show those between methods.
- {claim: BCN > the untrained network, better: bcn, worse: untrained}
