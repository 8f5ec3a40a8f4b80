# The mini profile: a few hundred real clips. docs/reference/profiles.md explains each key.
profile: mini
description: >-
  Real clips, but few and at low resolution, with a tiny network: pre-trained on 750 MSR-VTT clips (category as query,
  first caption as title) and evaluated on six classes of UCF101. Not comparable with any published figure.
root: ../..
launch: ""
seeds: [0, 1, 2]

generate: {}

corpora:
  msrvtt:
    name: MSR-VTT subset
    source: {path: msrvtt/corpus.csv, format: corpus}

benchmarks:
  ucf101_six:
    heading: UCF101 subset (6 classes)
    source:
      path: ucf101
      format: ucf101
      classes: [BodyWeightSquats, BoxingPunchingBag, JugglingBalls, JumpingJack, Lunges, YoYo]
    # The corpus has 3 frames a second and these clips 25; with a step of 4 a clip spans most of their 80 frames.
    protocol: {views: 10, interval: 4, splits: [1, 2, 3]}

pack:
  corpora: {short_side: 40, gop: 8, crf: 20}
  benchmarks: {short_side: 40, gop: 8, crf: 20}
dedup: {rule: overlap}
# 1 / 6,819, the paper's own value. With some 20 prototypes, 1 / M leaves BERT's targets almost uniform.
text: {model: google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594, temperature: 0.00014665, keep: 16}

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

retrieval:
  sea:
    description: >-
      1,000 real MSR-VTT clips at low resolution, in a split of 750, 50 and 200 that is not the official one, with narrow common
      spaces. ResNet-50 stands in for ResNet-152 and ResNeXt-101, this profile's BCN for C3D, and MiniLM for BERT; word vectors
      are trained on the captions. Not comparable with any published figure.
    weights: work/mini/checkpoints/second_stage
    data:
      train: [{path: msrvtt, format: msrvtt, part: train}]
      val: {path: msrvtt, format: msrvtt, part: val}
      tests:
        msrvtt_subset: {heading: MSR-VTT subset, path: msrvtt, format: msrvtt, part: test}
      features:
        image: {name: ResNet-50 frames, image_model: microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19, samples: 4, resize: false}
        clip: {name: BCN, checkpoint: "work/mini/checkpoints/second_stage/seed{seed}/bcn.pth", samples: 10}
    models: [
        model1, model1c, model2, model2c, model3, model3c, model4, model4c, model5, model5c, model6, model6c,
        model4_clip_only, model1_full_size,
      ]
    fusions:
      run4: {name: Run 4, models: [model4c]}
      fused: {name: "Fusion of 3, 3c, 4 and 4c", models: [model3, model3c, model4, model4c]}
    by_features: [model4_clip_only, model4, model4c]
    recipe:
      model: {space: 256}
      encoders: {netvlad: {clusters: 8, rescale: true}, gru: {units: 64}, bert: {model: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41}}
      words: {width: 100}
      optim_wrapper: {optimizer: {lr: 0.0003}}
      schedule: {epochs: 15, halve_after: 2, stop_after: 3}
      cpu_threads: 1
      save_epochs: false
      log_level: WARNING

claims: [bcn, pretraining, sea, sea_without_pretraining]
