# The demo profile. docs/profiles.md explains each key.
profile: demo
description: >-
  All videos, titles and labels are generated, and the network is tiny: these figures say nothing about the real data sets.
root: .
seeds: [0]

generate:
  demo:
    seed: 1 # the settings below were fixed on seed 100
    web: {queries: 12, videos_per_query: 100, polysemy: 0.25, isomorphism: 0.1, off_topic: 0.1}
    stand_ins:
      k400: {classes: 24, train: 12, test: 12}
      ucf101: {classes: 16, train: 14, test: 6}
      hmdb51: {classes: 12, train: 12, test: 12}

corpus: {path: corpus/corpus.csv, format: corpus, watch: corpus}
benchmarks:
  k400:
    heading: K400 stand-in
    source: {path: k400, format: folders, watch: k400}
    protocol: {views: 10}
  ucf101:
    heading: UCF101 stand-in
    source: {path: ucf101, format: ucf101, watch: ucf101}
    protocol: {views: 10, splits: [1, 2, 3]}
  hmdb51:
    heading: HMDB51 stand-in
    source: {path: hmdb51, format: folders, watch: hmdb51}
    protocol: {views: 10}

pack: {short_side: 32, gop: 4, crf: 20}
text: {model: sentence-transformers/all-MiniLM-L6-v2, temperature: null, keep: 16}

methods:
  from_scratch: [untrained, rg, tr, ts_hard, qs, ts, infonce]
  first_stage: qs_ts
  second_stage: [qs_ts, bcn_q, bcn_t, bcn, bcn_released]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: exact}

recipe:
  cpu_threads: 1
  model:
    backbone: {stage_blocks: [1, 1, 1], base_channels: 16, expansion: 2, reduction: 4}
    cls_head: {dropout_ratio: 0.0}
  train_dataloader:
    batch_size: 32
    num_workers: 1
    dataset:
      clip: {length: 8, interval: 1, size: 24, short_side: 32}
  train_cfg:
    first: {epochs: 20, lr: 0.08, decay: cosine, warmup: 0.05}
    second: {epochs: 10, lr: 0.008, decay: cosine}
