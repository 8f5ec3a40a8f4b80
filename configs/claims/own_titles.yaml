# The same study's further claims, if its clips have titles.
- {claim: QS+TS > QS, better: own.qs_ts, worse: own.qs, benchmarks: [head]}
- {claim: BCN > QS+TS, better: own.bcn, worse: own.qs_ts, benchmarks: [head], published: [[BCN], [QS+TS]]}
- {claim: BCN > bootstrapping, better: own.bcn, worse: own.qs_ts_bootstrapping, benchmarks: [head]}
- {claim: BCN > logistic regression, better: own.bcn, worse: own.logistic, benchmarks: [head]}
- {claim: "TS > InfoNCE, linear", better: own.ts, worse: own.infonce, benchmarks: [labels]}
- {claim: "BCN > the trunk alone, linear", better: own.bcn, worse: trunk, benchmarks: [labels]}
