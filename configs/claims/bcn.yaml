# The claims of the BCN paper. docs/reference/claims.md says how rows are named, and how to add a claim.
- {claim: TS > TS-, better: ts, worse: ts_hard, published: [[TS], [TS-]]}
- {claim: TS- > TR, better: ts_hard, worse: tr, published: [[TS-], [TR]]}
- {claim: TR > RG, better: tr, worse: rg, published: [[TR], [RG]]}
- {claim: TS > InfoNCE, better: ts, worse: infonce, published: [[TS], [InfoNCE]]}
- {claim: QS+TS > QS, better: qs_ts, worse: qs, published: [[QS+TS], [QS]]}
- {claim: QS+TS > TS, better: qs_ts, worse: ts, published: [[QS+TS], [TS]]}
- {claim: BCN_Q > QS+TS, better: bcn_q, worse: qs_ts, published: [[BCN_Q], [QS+TS]]}
- {claim: BCN_T > QS+TS, better: bcn_t, worse: qs_ts, published: [[BCN_T], [QS+TS]]}
- {claim: BCN > QS+TS, better: bcn, worse: qs_ts, published: [[BCN], [QS+TS]]}
- {claim: BCN > BCN_Q, better: bcn, worse: bcn_q, published: [[BCN], [BCN_Q]]}
- {claim: BCN > BCN_T, better: bcn, worse: bcn_t, published: [[BCN], [BCN_T]]}
# The paper does not claim this one. Either sign shows that the two rules differ.
- {claim: The paper's rule > the released rule, better: bcn, worse: bcn_released}

- claim: BCN > CPD, fine-tuned from the smaller corpus
  better: bcn.small.finetune
  worse: cpd.small.finetune
  published: [[BCN, finetune, YOVO-3M], [CPD*, finetune, YOVO-3M]]
- claim: BCN > CPD, fine-tuned from the larger corpus
  better: bcn.large.finetune
  worse: cpd.large.finetune
  published: [[BCN, finetune, YOVO-10M], [CPD*, finetune, YOVO-10M]]
- claim: The larger corpus > the smaller, linear
  better: bcn.large.linear
  worse: bcn.small.linear
  published: [[BCN, linear, YOVO-10M], [BCN, linear, YOVO-3M]]
- claim: The larger corpus > the smaller, fine-tuned
  better: bcn.large.finetune
  worse: bcn.small.finetune
  published: [[BCN, finetune, YOVO-10M], [BCN, finetune, YOVO-3M]]

# The published baselines' backbones and pre-training are not always ours; Tables 4 and 6 show both.
- claim: Fine-tuned BCN > R(2+1)D
  better: bcn.small.finetune
  worse: baseline.r2plus1d
  benchmarks: [k400]
  published: [[BCN, finetune, YOVO-3M], [R(2+1)D, supervised]]
- claim: Fine-tuned BCN > I3D
  better: bcn.small.finetune
  worse: baseline.i3d
  benchmarks: [k400]
  published: [[BCN, finetune, YOVO-3M], [I3D, supervised]]
- claim: Fine-tuned BCN > NL I3D
  better: bcn.small.finetune
  worse: baseline.nl_i3d
  benchmarks: [k400]
  published: [[BCN, finetune, YOVO-3M], [NL I3D, supervised]]
- claim: Fine-tuned BCN > TSM
  better: bcn.small.finetune
  worse: baseline.tsm
  benchmarks: [k400]
  published: [[BCN, finetune, YOVO-3M], [TSM, supervised]]
- claim: Fine-tuned BCN > LGD
  better: bcn.small.finetune
  worse: baseline.lgd
  benchmarks: [k400]
  published: [[BCN, finetune, YOVO-3M], [LGD, supervised]]
- claim: Fine-tuned BCN > SlowFast
  better: bcn.small.finetune
  worse: baseline.slowfast
  benchmarks: [k400]
  published: [[BCN, finetune, YOVO-3M], [SlowFast, supervised]]
- claim: Fine-tuned BCN > TSM, gestures
  better: bcn.small.finetune
  worse: baseline.tsm_ssv2
  benchmarks: [ssv2]
  published: [[BCN, finetune, YOVO-3M], [TSM, supervised]]
