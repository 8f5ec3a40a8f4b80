# Does calibration help against each kind of noise, where the truth is known? docs/results/studies.md explains the design.
profile: controlled
description: >-
  All videos, titles and labels are generated, and the network is tiny. Each seed draws its own videos, and its corpora differ
  only in their queries and titles.
root: ../..
launch: ""
repeatable: true
seeds: [0, 1, 2, 3, 4, 5, 6, 7] # the settings in this file were fixed on seeds from 100

generate:
  controlled:
    seed: 2
    web: null
    stand_ins:
      k400: {classes: 24, train: 12, test: 48}

controlled:
  seed: 2
  videos_per_concept: 40
  heads: true
  learners: [logistic, fit]
  corpora:
    clean: {name: no noise}
    polysemy50: {name: 50% polysemy, noise: {polysemy: 0.5}, methods: [qs_ts, bcn]}
    polysemy100: {name: 100% polysemy, noise: {polysemy: 1.0}}
    isomorphism50: {name: 50% isomorphism, noise: {isomorphism: 0.5}, methods: [qs_ts, bcn]}
    isomorphism100: {name: 100% isomorphism, noise: {isomorphism: 1.0}}
    off_topic20: {name: 20% off-topic, noise: {off_topic: 0.2}, methods: [qs_ts, bcn]}
    off_topic40: {name: 40% off-topic, noise: {off_topic: 0.4}}

benchmarks:
  k400:
    heading: K400 stand-in
    source: {path: k400, format: kinetics}
    protocol: {views: 3}
    expected_clips: 1440

pack:
  corpora: {short_side: 32, gop: 4, crf: 20}
  benchmarks: {short_side: 32, gop: 4, crf: 20}
text: {model: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41, temperature: null, keep: 16}

ablations: {corpus: clean, benchmarks: [k400]}
methods:
  from_scratch: [untrained, qs, ts]
  first_stage: qs_ts
  second_stage: [qs_ts, qs_ts_smoothing, qs_ts_bootstrapping, qs_ts_mix, bcn_q, bcn_t, bcn, bcn_released]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: exact}

# The demo's network and optimiser.
recipe:
  cpu_threads: 1
  log_level: WARNING
  model:
    backbone: {stage_blocks: [1, 1], base_channels: 16, expansion: 4, reduction: 4, stem_kernel: [4, 4, 4]}
    cls_head: {dropout_ratio: 0.0, init_std: 0.1}
  train_dataloader:
    batch_size: 32
    num_workers: 0
    dataset:
      keep_decoded_mb: 400
      pipeline: [{type: DecodeRandomClip}, {type: MultiScaleCropResize, scales: [0.875, 0.8]}, {type: RandomMirror}]
      clip: {length: 8, interval: 1, size: 24, short_side: 32}
  optim_wrapper:
    optimizer: {_delete_: true, type: OrthogonalMomentum, kernel_gain: 3}
  train_cfg:
    total_batch: 32
    first: {epochs: 12, lr: 0.01, decay: cosine, warmup: 0.05}
    second: {epochs: 6, lr: 0.003, decay: cosine}

diagnosis:
  runs: [{method: bcn, group: second_stage}]
  snapshots: 0

claims: [controlled]

# Only the other kinds of study use these.
corpora: {}
dedup: {}
comparisons: {tables: [], backbone: "", pretrain: [], transfer: [], method_recipes: {}, supervised_recipe: {}, baselines: {}}
retrieval: {}
