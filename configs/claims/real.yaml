# The claims of the real profile. A method's row is <corpus>.<method>, and a ceiling's <corpus>.true.<method>.

# Can the study tell? Only where the noise harms the baseline is there anything to undo.
- {claim: "Noise harms QS+TS, uniform flips", better: uniform.true.qs_ts, worse: uniform.qs_ts, benchmarks: [head]}
- {claim: "Noise harms QS+TS, look-alike flips", better: look_alike.true.qs_ts, worse: look_alike.qs_ts, benchmarks: [head]}
- {claim: "Noise harms QS+TS, polysemy", better: polysemy.true.qs_ts, worse: polysemy.qs_ts, benchmarks: [head]}
- {claim: "Noise harms QS+TS, off-topic clips", better: off_topic.true.qs_ts, worse: off_topic.qs_ts, benchmarks: [head]}
- {claim: "Noise harms QS+TS, search", better: search.true.qs_ts, worse: search.qs_ts, benchmarks: [head]}

# The paper's question, for each method's own head.
- {claim: "BCN > QS+TS, no added noise", better: clean.bcn, worse: clean.qs_ts, benchmarks: [head],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, uniform flips", better: uniform.bcn, worse: uniform.qs_ts, benchmarks: [head],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, look-alike flips", better: look_alike.bcn, worse: look_alike.qs_ts, benchmarks: [head],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, polysemy", better: polysemy.bcn, worse: polysemy.qs_ts, benchmarks: [head],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, off-topic clips", better: off_topic.bcn, worse: off_topic.qs_ts, benchmarks: [head],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, search", better: search.bcn, worse: search.qs_ts, benchmarks: [head],
   published: [[BCN], [QS+TS]]}

# Does something simpler do as well? These two kinds of noise left the most room in a pilot.
- {claim: "BCN > label smoothing, look-alike flips", better: look_alike.bcn, worse: look_alike.qs_ts_smoothing, benchmarks: [head]}
- {claim: "BCN > bootstrapping, look-alike flips", better: look_alike.bcn, worse: look_alike.qs_ts_bootstrapping, benchmarks: [head]}
- {claim: "BCN > a fixed mix, look-alike flips", better: look_alike.bcn, worse: look_alike.qs_ts_mix, benchmarks: [head]}
- {claim: "BCN > GCE, look-alike flips", better: look_alike.bcn, worse: look_alike.qs_ts_gce, benchmarks: [head]}
- {claim: "BCN > ELR, look-alike flips", better: look_alike.bcn, worse: look_alike.qs_ts_elr, benchmarks: [head]}
- {claim: "BCN > logistic regression, look-alike flips", better: look_alike.bcn, worse: look_alike.logistic, benchmarks: [head]}
- {claim: "BCN > label smoothing, polysemy", better: polysemy.bcn, worse: polysemy.qs_ts_smoothing, benchmarks: [head]}
- {claim: "BCN > bootstrapping, polysemy", better: polysemy.bcn, worse: polysemy.qs_ts_bootstrapping, benchmarks: [head]}
- {claim: "BCN > a fixed mix, polysemy", better: polysemy.bcn, worse: polysemy.qs_ts_mix, benchmarks: [head]}
- {claim: "BCN > GCE, polysemy", better: polysemy.bcn, worse: polysemy.qs_ts_gce, benchmarks: [head]}
- {claim: "BCN > ELR, polysemy", better: polysemy.bcn, worse: polysemy.qs_ts_elr, benchmarks: [head]}
- {claim: "BCN > logistic regression, polysemy", better: polysemy.bcn, worse: polysemy.logistic, benchmarks: [head]}

# The default method of `bcn-mm fit`.
- {claim: "fit > logistic regression, no added noise", better: clean.fit, worse: clean.logistic, benchmarks: [head]}
- {claim: "fit > logistic regression, uniform flips", better: uniform.fit, worse: uniform.logistic, benchmarks: [head]}
- {claim: "fit > logistic regression, look-alike flips", better: look_alike.fit, worse: look_alike.logistic, benchmarks: [head]}
- {claim: "fit > logistic regression, polysemy", better: polysemy.fit, worse: polysemy.logistic, benchmarks: [head]}
- {claim: "fit > logistic regression, off-topic clips", better: off_topic.fit, worse: off_topic.logistic, benchmarks: [head]}
- {claim: "fit > logistic regression, search", better: search.fit, worse: search.logistic, benchmarks: [head]}
- {claim: "fit > BCN, look-alike flips", better: look_alike.fit, worse: look_alike.bcn, benchmarks: [head]}
- {claim: "fit > BCN, polysemy", better: polysemy.fit, worse: polysemy.bcn, benchmarks: [head]}
- {claim: "fit > BCN, search", better: search.fit, worse: search.bcn, benchmarks: [head]}

# The paper's claims under its own linear protocol, where the noise is natural.
- {claim: "BCN > QS+TS, search, linear", better: search.bcn, worse: search.qs_ts, benchmarks: [categories],
   published: [[BCN], [QS+TS]]}
- {claim: "QS+TS > QS, search, linear", better: search.qs_ts, worse: search.qs, benchmarks: [categories],
   published: [[QS+TS], [QS]]}
- {claim: "QS+TS > TS, search, linear", better: search.qs_ts, worse: search.ts, benchmarks: [categories],
   published: [[QS+TS], [TS]]}
- {claim: "TS > TS-, search, linear", better: search.ts, worse: search.ts_hard, benchmarks: [categories],
   published: [[TS], [TS-]]}
- {claim: "TS- > TR, search, linear", better: search.ts_hard, worse: search.tr, benchmarks: [categories],
   published: [[TS-], [TR]]}
- {claim: "TR > RG, search, linear", better: search.tr, worse: search.rg, benchmarks: [categories],
   published: [[TR], [RG]]}
- {claim: "TS > InfoNCE, search, linear", better: search.ts, worse: search.infonce, benchmarks: [categories],
   published: [[TS], [InfoNCE]]}
- {claim: "BCN > QS+TS, search, on UCF101", better: search.bcn, worse: search.qs_ts, benchmarks: [ucf101_15],
   published: [[BCN], [QS+TS]]}

# Search on 1k-A.
- {claim: "SEA > W2VV++: Model 4 > 1", better: sea.model4, worse: sea.model1}
- {claim: "SEA adds to SigLIP", better: sea.sea_siglip, worse: sea.siglip}
- {claim: "W2VV++ adds to SigLIP", better: sea.w2vv_siglip, worse: sea.siglip}
- {claim: "A bank adds to SigLIP", better: sea.siglip_bank, worse: sea.siglip_plain}
- {claim: "Weighed frames add to the bank", better: sea.siglip, worse: sea.siglip_bank}
