# The mini profile: a few hundred real clips. docs/profiles.md explains each key.
profile: mini
description: >-
  Real clips, but few and at low resolution, with a tiny network: pre-trained on 750 MSR-VTT clips (category as query,
  first caption as title) and evaluated on six classes of UCF101. Not comparable with any published figure.
root: ../..
launch: ""
seeds: [0]

generate: {}

corpora:
  msrvtt:
    name: MSR-VTT subset
    source: {path: msrvtt/corpus.csv, format: corpus, watch: msrvtt}

benchmarks:
  ucf101_six:
    heading: UCF101 subset (6 classes)
    source:
      path: ucf101
      format: ucf101
      watch: ucf101
      classes: [BodyWeightSquats, BoxingPunchingBag, JugglingBalls, JumpingJack, Lunges, YoYo]
    # The corpus has 3 frames a second and these clips 25; with a step of 4 a clip spans most of their 80 frames.
    protocol: {views: 10, interval: 4, splits: [1, 2, 3]}

pack:
  corpora: {short_side: 40, gop: 8, crf: 20}
  benchmarks: {short_side: 40, gop: 8, crf: 20}
dedup: {rule: overlap}
# 1 / 6,819, the paper's own value. With some 20 prototypes, 1 / M leaves BERT's targets almost uniform.
text: {model: google-bert/bert-base-uncased, temperature: 0.00014665, keep: 16}

ablations: {corpus: msrvtt, benchmarks: [ucf101_six]}
methods:
  from_scratch: [untrained, rg, tr, ts_hard, qs, ts, infonce]
  first_stage: qs_ts
  second_stage: [qs_ts, bcn_q, bcn_t, bcn, bcn_released]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: exact}

recipe:
  cpu_threads: 1
  default_hooks: {checkpoint: {interval: 200}}
  model:
    backbone: {stage_blocks: [1, 1, 1, 1], base_channels: 16, expansion: 2, reduction: 4}
    cls_head: {dropout_ratio: 0.0}
  train_dataloader:
    batch_size: 32
    num_workers: 1
    dataset:
      clip: {length: 16, interval: 1, size: 32, short_side: 40}
  train_cfg:
    total_batch: 32
    first: {epochs: 50, lr: 0.08, decay: cosine, warmup: 0.05}
    second: {epochs: 10, lr: 0.008, decay: cosine}

comparisons:
  tables: []
  backbone: tiny LGD
  pretrain: []
  transfer: []
  method_recipes: {}
  supervised_recipe: {}
  baselines: {}

diagnosis:
  runs: [{method: bcn, group: second_stage}]
  snapshots: 3

claims: [bcn]
