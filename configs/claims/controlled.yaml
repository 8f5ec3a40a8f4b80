# Calibration is meant to undo polysemy and isomorphism, so its gain should grow with them.
- {claim: BCN > QS+TS with no polysemy or isomorphism, better: bcn.none.linear, worse: qs_ts.none.linear}
- {claim: BCN > QS+TS with some, better: bcn.some.linear, worse: qs_ts.some.linear}
- {claim: BCN > QS+TS with much, better: bcn.much.linear, worse: qs_ts.much.linear}
# Does the noise do harm at all? If not, there is nothing to undo.
- {claim: QS+TS with none > QS+TS with much, better: qs_ts.none.linear, worse: qs_ts.much.linear}
# Table 3's other steps, on the corpus with some noise.
- {claim: QS+TS > QS, better: qs_ts, worse: qs, published: [[QS+TS], [QS]]}
- {claim: QS+TS > TS, better: qs_ts, worse: ts, published: [[QS+TS], [TS]]}
- {claim: The paper's rule > the released rule, better: bcn, worse: bcn_released}
