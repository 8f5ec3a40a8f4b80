# The study behind hashes.json. It stands apart from the demo's parameters, so that those can change.
# The network, the clips and the batch have the demo's sizes, since libraries choose their kernels by shape.
profile: hashed
description: Generated.
root: .
launch: ""
repeatable: true
seeds: [0]

generate:
  hashed:
    seed: 1
    web: {queries: 3, videos_per_query: 24, copies: 2} # MP4, and copies in WebM
    stand_ins:
      ucf101: {classes: 4, train: 4, test: 2} # AVI
    captioned: {train: 16, val: 4, test: 8, gifs: 2, images: 4, shots: 4, topics: 2}

corpora:
  small: {name: small, source: {path: corpus/generated_video.csv, format: yovo}}

benchmarks:
  ucf101:
    heading: UCF101 stand-in
    source: {path: ucf101, format: ucf101}
    protocol: {views: 3}
    table: 5
    finetune: finetune/small

pack:
  corpora: {short_side: 32, gop: 4, crf: 20}
  benchmarks: {short_side: 32, gop: 4, crf: 20}
dedup: {rule: overlap}
text: {model: text_model, max_clusters: 3, temperature: 0.01, keep: 16}

ablations: {corpus: small, benchmarks: [ucf101]}
methods: {from_scratch: [], first_stage: qs_ts, second_stage: [bcn]}

# A network this young is never confident, so the thresholds are set where both branches fire.
calibration: {query_threshold: 0.45, text_threshold: 0.42, momentum: 0.9, store: exact}

recipe:
  log_level: ERROR
  model:
    backbone: {stage_blocks: [1, 1], base_channels: 16, expansion: 4, reduction: 4, stem_kernel: [4, 4, 4]}
  train_dataloader:
    batch_size: 32
    num_workers: 1
    dataset:
      clip: {length: 8, interval: 1, size: 24, short_side: 32}
  optim_wrapper:
    optimizer: {_delete_: true, type: OrthogonalMomentum, kernel_gain: 3}
  train_cfg:
    total_batch: 32
    first: {epochs: 2, lr: 0.01, decay: cosine, warmup: 0.05}
    second: {epochs: 1, lr: 0.003, decay: cosine}

comparisons:
  tables: [5]
  backbone: tiny LGD
  pretrain: []
  transfer: []
  method_recipes: {}
  supervised_recipe:
    channels_last: true
    log_level: ERROR
    train_cfg: {max_epochs: 2}
    test_dataloader: {num_workers: 0} # QEMU 7 aborts in a worker that is forked beside the training loader's thread
  baselines:
    i3d: {name: I3D, backbone: tiny ResNet, pretraining: none, benchmark: ucf101, config: baselines/small/i3d}

diagnosis: {runs: [], snapshots: 0}

retrieval:
  sea:
    description: Generated.
    weights: work/hashed/checkpoints/second_stage
    data:
      train: [{path: retrieval/msrvtt, format: msrvtt, part: train}, {path: retrieval/tgif, format: tgif}]
      val: {path: retrieval/msrvtt, format: msrvtt, part: val}
      pretrain: [{path: retrieval/conceptual/train.tsv, format: conceptual}]
      tests:
        captions: {heading: Captions, path: retrieval/msrvtt, format: msrvtt, part: test}
      features:
        image: {name: Frames, image_model: image_model, samples: 2, resize: false}
        clip: {name: BCN, checkpoint: "work/hashed/checkpoints/second_stage/seed{seed}/bcn.pth", samples: 2}
    models: [model6c]
    fusions: {}
    by_features: [model6c]
    recipe:
      model: {space: 16}
      encoders: {netvlad: {clusters: 4}, gru: {units: 8}, bert: {model: text_model}}
      words: {width: 8, least_count: 2}
      optim_wrapper: {optimizer: {lr: 0.001}}
      schedule: {epochs: 2, batch_size: 32}
      save_epochs: false
      log_level: ERROR

claims: []
