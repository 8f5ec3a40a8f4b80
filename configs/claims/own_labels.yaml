# For a study that `bcn-mm init --data` made. A method's row is <corpus>.<method>.
# `head` scores a method's own classifier, and `labels` its features under the linear protocol.
- {claim: QS > logistic regression, better: own.qs, worse: own.logistic, benchmarks: [head]}
- {claim: "QS > the trunk alone, linear", better: own.qs, worse: trunk, benchmarks: [labels]}
