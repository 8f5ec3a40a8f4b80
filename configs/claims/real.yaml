# The claims of the real profile. A method's row is <corpus>.<method>.

# The paper's question, by cross-validation and then by transfer.
- {claim: "BCN > QS+TS, search", better: search.bcn, worse: search.qs_ts, benchmarks: [categories]}
- {claim: "BCN > QS+TS, categories", better: categories.bcn, worse: categories.qs_ts, benchmarks: [categories]}
- {claim: "BCN > QS+TS, 20% flipped", better: flipped20.bcn, worse: flipped20.qs_ts, benchmarks: [categories]}
- {claim: "BCN > QS+TS, 40% flipped", better: flipped40.bcn, worse: flipped40.qs_ts, benchmarks: [categories]}
- {claim: "BCN > QS+TS, search, on UCF101", better: search.bcn, worse: search.qs_ts, benchmarks: [ucf101_15]}
- {claim: "BCN > QS+TS, categories, on UCF101", better: categories.bcn, worse: categories.qs_ts, benchmarks: [ucf101_15]}
- {claim: "BCN > QS+TS, 20% flipped, on UCF101", better: flipped20.bcn, worse: flipped20.qs_ts, benchmarks: [ucf101_15]}
- {claim: "BCN > QS+TS, 40% flipped, on UCF101", better: flipped40.bcn, worse: flipped40.qs_ts, benchmarks: [ucf101_15]}

# Does something simpler do as well, where the queries are noisiest?
- {claim: "BCN > label smoothing, search", better: search.bcn, worse: search.qs_ts_smoothing, benchmarks: [categories]}
- {claim: "BCN > bootstrapping, search", better: search.bcn, worse: search.qs_ts_bootstrapping, benchmarks: [categories]}
- {claim: "BCN > a fixed mix, search", better: search.bcn, worse: search.qs_ts_mix, benchmarks: [categories]}
- {claim: "BCN > the trunk alone, search", better: search.bcn, worse: trunk, benchmarks: [categories]}
- {claim: "BCN > label smoothing, 40% flipped", better: flipped40.bcn, worse: flipped40.qs_ts_smoothing, benchmarks: [categories]}
- {claim: "BCN > bootstrapping, 40% flipped", better: flipped40.bcn, worse: flipped40.qs_ts_bootstrapping, benchmarks: [categories]}
- {claim: "BCN > a fixed mix, 40% flipped", better: flipped40.bcn, worse: flipped40.qs_ts_mix, benchmarks: [categories]}
- {claim: "BCN > the trunk alone, 40% flipped", better: flipped40.bcn, worse: trunk, benchmarks: [categories]}

# The paper's other claims, where the noise is natural.
- {claim: "QS+TS > QS, search", better: search.qs_ts, worse: search.qs, benchmarks: [categories]}
- {claim: "QS+TS > TS, search", better: search.qs_ts, worse: search.ts, benchmarks: [categories]}
- {claim: "TS > TS-, search", better: search.ts, worse: search.ts_hard, benchmarks: [categories]}
- {claim: "TS- > TR, search", better: search.ts_hard, worse: search.tr, benchmarks: [categories]}
- {claim: "TR > RG, search", better: search.tr, worse: search.rg, benchmarks: [categories]}
- {claim: "TS > InfoNCE, search", better: search.ts, worse: search.infonce, benchmarks: [categories]}

# Search on 1k-A.
- {claim: "SEA > W2VV++: Model 4 > 1", better: sea.model4, worse: sea.model1}
- {claim: "SEA adds to SigLIP", better: sea.sea_siglip, worse: sea.siglip}
- {claim: "W2VV++ adds to SigLIP", better: sea.w2vv_siglip, worse: sea.siglip}
