# The same study's claim about `bcn-mm fit`, if it has enough clips for that.
- {claim: fit > logistic regression, better: own.fit, worse: own.logistic, benchmarks: [head]}
