# A study of your own clips, which `data/own` leads to. Each method trains one layer on a frozen pretrained trunk.
# Edit any value and run again: only what it reaches is redone.
profile: own
description: >-
  Every method trains one layer and its heads on a frozen trunk's features of these clips. The labels that are
  scored against are the data's own and may be noisy, so wrong ones among them count as right.
root: .
launch: ""
seeds: [0, 1, 2]

features:
  trunk: {model: "", sources: [], views: null}

frozen:
  features: trunk
  cross_validated: labels
  folds: 3 # 1 is the data's own split
  copies: true # keeps copies of a test clip out of training
  heads: true # also scores each method's own classifier
  learners: [logistic, fit]

corpora:
  own:
    name: your clips
    source: {}

benchmarks:
  labels:
    heading: Your labels, linear
    source: {}

text: {model: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41, temperature: null, keep: 16}

ablations: {corpus: own, benchmarks: [labels]}
models:
  trunk: {name: The frozen trunk alone, model: work/own/features/trunk.npz, tables: [2, 3]}
methods: # names in configs/; all but untrained and qs read titles
  from_scratch: [untrained, qs, ts, infonce]
  first_stage: qs_ts
  second_stage: [qs_ts, qs_ts_bootstrapping, bcn]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: exact}

recipe: {}

claims: [own_labels, own_titles, own_fit] # names in configs/claims/

# Only a study that trains whole networks or search models uses these.
generate: {}
pack: {corpora: {}, benchmarks: {}}
dedup: {}
comparisons: {tables: [], backbone: "", pretrain: [], transfer: [], method_recipes: {}, supervised_recipe: {}, baselines: {}}
diagnosis: {runs: [], snapshots: 0}
retrieval: {}
