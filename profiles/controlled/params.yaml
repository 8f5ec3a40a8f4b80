# QS+TS against BCN at three levels of noise, where the truth is known. docs/profiles.md explains each key.
profile: controlled
description: >-
  All videos, titles and labels are generated, and the network is tiny. The three corpora differ only in their polysemy and
  isomorphism; a tenth of each is off-topic.
root: ../..
launch: ""
repeatable: true
seeds: [0, 1, 2, 3, 4]

generate:
  controlled:
    seed: 2 # the recipe is the demo's, and was fixed on seed 100
    web: {queries: 12, videos_per_query: 100, polysemy: 0.25, isomorphism: 0.1, off_topic: 0.1}
    variants:
      none: {queries: 12, videos_per_query: 100, polysemy: 0, isomorphism: 0, off_topic: 0.1}
      much: {queries: 12, videos_per_query: 100, polysemy: 0.75, isomorphism: 0.4, off_topic: 0.1}
    stand_ins:
      k400: {classes: 24, train: 12, test: 48} # many test videos, since the gaps are small

corpora:
  none:
    name: generated, no polysemy or isomorphism
    source: {path: corpus_none, format: yovo}
    truth: corpus_none/truth.csv
    expected_clips: 1200
  some:
    name: generated, 25% polysemous and 10% isomorphic
    source: {path: corpus, format: yovo}
    truth: corpus/truth.csv
    expected_clips: 1200
  much:
    name: generated, 75% polysemous and 40% isomorphic
    source: {path: corpus_much, format: yovo}
    truth: corpus_much/truth.csv
    expected_clips: 1200

benchmarks:
  k400:
    heading: K400 stand-in
    source: {path: k400, format: kinetics}
    protocol: {views: 10}
    table: 4
    expected_clips: 1440

pack:
  corpora: {short_side: 32, gop: 4, crf: 20}
  benchmarks: {short_side: 32, gop: 4, crf: 20}
dedup: {rule: overlap}
text: {model: sentence-transformers/all-MiniLM-L6-v2, temperature: null, keep: 16}

ablations: {corpus: some, benchmarks: [k400]}
methods:
  from_scratch: [untrained, qs, ts]
  first_stage: qs_ts
  second_stage: [qs_ts, bcn, bcn_released]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: exact}

recipe:
  cpu_threads: 1
  default_hooks: {checkpoint: {interval: 200}}
  model:
    backbone: {stage_blocks: [1, 1, 1], base_channels: 16, expansion: 2, reduction: 4}
    cls_head: {dropout_ratio: 0.0}
  train_dataloader:
    batch_size: 32
    num_workers: 1
    dataset:
      clip: {length: 8, interval: 1, size: 24, short_side: 32}
  train_cfg:
    total_batch: 32
    first: {epochs: 20, lr: 0.08, decay: cosine, warmup: 0.05}
    second: {epochs: 10, lr: 0.008, decay: cosine}

comparisons:
  tables: [4]
  backbone: tiny LGD
  pretrain:
    - {method: qs_ts, corpus: none}
    - {method: bcn, corpus: none}
    - {method: qs_ts, corpus: much}
    - {method: bcn, corpus: much}
  transfer:
    - {method: qs_ts, group: none, protocols: [linear]}
    - {method: bcn, group: none, protocols: [linear]}
    - {method: qs_ts, group: second_stage, protocols: [linear]} # the ablations' runs, on some
    - {method: bcn, group: second_stage, protocols: [linear]}
    - {method: qs_ts, group: much, protocols: [linear]}
    - {method: bcn, group: much, protocols: [linear]}
  method_recipes: {}
  supervised_recipe: {}
  baselines: {}

diagnosis:
  runs:
    - {method: bcn, group: second_stage}
    - {method: bcn, group: none}
    - {method: bcn, group: much}
  snapshots: 3
  show_content: true # all of it is generated

retrieval: {}

claims: [controlled, pretraining]
