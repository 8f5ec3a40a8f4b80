# The claims of the controlled profile. A method's row is <corpus>.<method>.
# `k400` scores a method's features with a linear classifier on clean labels, and `head` its own classifier.

# The control: does each kind of noise harm the baseline? If not, calibration has nothing to undo.
- {claim: Polysemy harms QS+TS, better: clean.qs_ts, worse: polysemy100.qs_ts, benchmarks: [k400]}
- {claim: Isomorphism harms QS+TS, better: clean.qs_ts, worse: isomorphism100.qs_ts, benchmarks: [k400]}
- {claim: Off-topic clips harm QS+TS, better: clean.qs_ts, worse: off_topic40.qs_ts, benchmarks: [k400]}

# Does calibration help?
- {claim: "BCN > QS+TS, no noise", better: clean.bcn, worse: clean.qs_ts, benchmarks: [k400],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, 50% polysemy", better: polysemy50.bcn, worse: polysemy50.qs_ts, benchmarks: [k400],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, 100% polysemy", better: polysemy100.bcn, worse: polysemy100.qs_ts, benchmarks: [k400],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, 50% isomorphism", better: isomorphism50.bcn, worse: isomorphism50.qs_ts, benchmarks: [k400],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, 100% isomorphism", better: isomorphism100.bcn, worse: isomorphism100.qs_ts, benchmarks: [k400],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, 20% off-topic", better: off_topic20.bcn, worse: off_topic20.qs_ts, benchmarks: [k400],
   published: [[BCN], [QS+TS]]}
- {claim: "BCN > QS+TS, 40% off-topic", better: off_topic40.bcn, worse: off_topic40.qs_ts, benchmarks: [k400],
   published: [[BCN], [QS+TS]]}

# The trend. Over three evenly spaced levels, the least-squares slope depends only on the two ends.
- claim: BCN's gain grows with polysemy
  better: polysemy100.bcn
  worse: polysemy100.qs_ts
  than: [clean.bcn, clean.qs_ts]
  benchmarks: [k400]
- claim: BCN's gain grows with isomorphism
  better: isomorphism100.bcn
  worse: isomorphism100.qs_ts
  than: [clean.bcn, clean.qs_ts]
  benchmarks: [k400]
- claim: BCN's gain grows with off-topic clips
  better: off_topic40.bcn
  worse: off_topic40.qs_ts
  than: [clean.bcn, clean.qs_ts]
  benchmarks: [k400]

# Does something simpler do as well? The last of each four leaves the noisy supervision out.
- {claim: "BCN > label smoothing, 100% polysemy", better: polysemy100.bcn, worse: polysemy100.qs_ts_smoothing, benchmarks: [k400]}
- {claim: "BCN > bootstrapping, 100% polysemy", better: polysemy100.bcn, worse: polysemy100.qs_ts_bootstrapping, benchmarks: [k400]}
- {claim: "BCN > a fixed mix, 100% polysemy", better: polysemy100.bcn, worse: polysemy100.qs_ts_mix, benchmarks: [k400]}
- {claim: "BCN > TS, 100% polysemy", better: polysemy100.bcn, worse: polysemy100.ts, benchmarks: [k400]}
- {claim: "BCN > label smoothing, 100% isomorphism", better: isomorphism100.bcn, worse: isomorphism100.qs_ts_smoothing, benchmarks: [k400]}
- {claim: "BCN > bootstrapping, 100% isomorphism", better: isomorphism100.bcn, worse: isomorphism100.qs_ts_bootstrapping, benchmarks: [k400]}
- {claim: "BCN > a fixed mix, 100% isomorphism", better: isomorphism100.bcn, worse: isomorphism100.qs_ts_mix, benchmarks: [k400]}
- {claim: "BCN > QS, 100% isomorphism", better: isomorphism100.bcn, worse: isomorphism100.qs, benchmarks: [k400]}
- {claim: "BCN > label smoothing, 40% off-topic", better: off_topic40.bcn, worse: off_topic40.qs_ts_smoothing, benchmarks: [k400]}
- {claim: "BCN > bootstrapping, 40% off-topic", better: off_topic40.bcn, worse: off_topic40.qs_ts_bootstrapping, benchmarks: [k400]}
- {claim: "BCN > a fixed mix, 40% off-topic", better: off_topic40.bcn, worse: off_topic40.qs_ts_mix, benchmarks: [k400]}
- {claim: "BCN > TS, 40% off-topic", better: off_topic40.bcn, worse: off_topic40.ts, benchmarks: [k400]}

# The paper does not claim this one. Either sign shows that the two rules differ.
- {claim: "The paper's rule > the released rule, 40% off-topic", better: off_topic40.bcn, worse: off_topic40.bcn_released, benchmarks: [k400]}

# The questions of the real profile, for each method's own head.
- {claim: "BCN > QS+TS, 100% polysemy, head", better: polysemy100.bcn, worse: polysemy100.qs_ts, benchmarks: [head]}
- {claim: "BCN > QS+TS, 100% isomorphism, head", better: isomorphism100.bcn, worse: isomorphism100.qs_ts, benchmarks: [head]}
- {claim: "BCN > QS+TS, 40% off-topic, head", better: off_topic40.bcn, worse: off_topic40.qs_ts, benchmarks: [head]}
- {claim: "BCN > a fixed mix, 40% off-topic, head", better: off_topic40.bcn, worse: off_topic40.qs_ts_mix, benchmarks: [head]}

# The default method of `bcn-mm fit`, on the first stage's features. Only off-topic clips give a clip a wrong query.
- {claim: "fit > logistic regression, 20% off-topic", better: off_topic20.fit, worse: off_topic20.logistic, benchmarks: [head]}
- {claim: "fit > logistic regression, 40% off-topic", better: off_topic40.fit, worse: off_topic40.logistic, benchmarks: [head]}
- {claim: "fit > BCN, 40% off-topic", better: off_topic40.fit, worse: off_topic40.bcn, benchmarks: [head]}
