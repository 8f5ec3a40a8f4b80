# The same study's further claims, if its clips have titles.
- {claim: QS+TS > QS, better: own.qs_ts, worse: own.qs}
- {claim: TS > InfoNCE, better: own.ts, worse: own.infonce}
- {claim: BCN > QS+TS, better: own.bcn, worse: own.qs_ts}
- {claim: BCN > bootstrapping, better: own.bcn, worse: own.qs_ts_bootstrapping}
- {claim: BCN > the trunk alone, better: own.bcn, worse: trunk}
