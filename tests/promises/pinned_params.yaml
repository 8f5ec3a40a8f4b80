# The study behind pinned_results.json. It stands apart from the demo's parameters, so that those can change.
# Schedules are short, which keeps another CPU's rounding from growing into another result.
profile: pinned
description: Generated.
root: .
launch: ""
seeds: [3] # not 0, which a lost seed would fall back to

generate:
  pinned:
    seed: 1
    web: {queries: 3, videos_per_query: 12, more_videos_per_query: 4, copies: 2}
    stand_ins:
      ucf101: {classes: 4, train: 4, test: 4}
    captioned: {train: 32, val: 8, test: 12, gifs: 4, images: 16, shots: 24, topics: 4}

corpora:
  small: {name: small, source: {path: corpus/generated_video.csv, format: yovo, watch: corpus}}
  large: {name: large, source: {path: corpus, format: yovo, watch: corpus}}

benchmarks:
  ucf101:
    heading: UCF101 stand-in
    source: {path: ucf101, format: ucf101, watch: ucf101}
    protocol: {views: 3, splits: [1, 2]}
    table: 5
    finetune: finetune/small

pack:
  corpora: {short_side: 32, gop: 4, crf: 20}
  benchmarks: {short_side: 32, gop: 4, crf: 20}
dedup: {rule: overlap}
text: {model: "$folder/text_model", max_clusters: 3, temperature: 0.01, keep: 16}

ablations: {corpus: small, benchmarks: [ucf101]}
methods: {from_scratch: [untrained, qs, ts], first_stage: qs_ts, second_stage: [bcn]}

# A network this young is never confident, so the thresholds are set where both branches fire.
calibration: {query_threshold: 0.45, text_threshold: 0.42, momentum: 0.9, store: exact}

recipe:
  cpu_threads: 1
  log_level: ERROR
  model:
    backbone: {stage_blocks: [1, 1], base_channels: 8, expansion: 2, reduction: 4}
  train_dataloader:
    batch_size: 12
    num_workers: 0
    dataset:
      clip: {length: 8, interval: 1, size: 24, short_side: 32}
  train_cfg:
    total_batch: 12
    first: {epochs: 3, lr: 0.08, decay: cosine, warmup: 0.05}
    second: {epochs: 3, lr: 0.008, decay: cosine}

comparisons:
  tables: [5]
  backbone: tiny LGD
  pretrain: [{method: cpd, corpus: large}]
  transfer: [{method: cpd, group: large, protocols: [linear, finetune]}]
  method_recipes:
    cpd:
      model:
        cls_head: {text_model: "$folder/text_model", text_layers: 1, embed_channels: 16, negatives: 16}
      train_cfg: {first: {lr: 0.002}, second: {lr: 0.001}}
  supervised_recipe:
    log_level: ERROR
    train_dataloader: {batch_size: 8, num_workers: 0}
    test_dataloader: {batch_size: 8, num_workers: 0}
    train_cfg: {max_epochs: 3}
    optim_wrapper: {optimizer: {lr: 0.02}}
    auto_scale_lr: {base_batch_size: 8}
  baselines:
    i3d: {name: I3D, backbone: tiny ResNet, pretraining: none, benchmark: ucf101, config: baselines/small/i3d}

diagnosis: {runs: [], snapshots: 0}

retrieval:
  sea:
    description: Generated.
    watch: retrieval
    weights: work/pinned/checkpoints/second_stage
    data:
      train: [{path: retrieval/msrvtt, format: msrvtt, part: train}, {path: retrieval/tgif, format: tgif}]
      val: {path: retrieval/msrvtt, format: msrvtt, part: val}
      pretrain: [{path: retrieval/conceptual/train.tsv, format: conceptual}]
      tests:
        shots:
          heading: Topics
          path: retrieval/shots
          format: visualsearch
          topics: retrieval/shots/TextData/topics.avs.txt
          qrels: retrieval/shots/TextData/avs.qrels
        captions: {heading: Captions, path: retrieval/msrvtt, format: msrvtt, part: test}
      features:
        image: {name: Frames, image_model: "$folder/image_model", samples: 2, resize: false}
        clip: {name: BCN, checkpoint: "work/pinned/checkpoints/second_stage/seed{seed}/bcn.pth", samples: 2}
    models: [model1, model3b, model6c]
    fusions:
      run1: {name: Run 1, models: [model1, model6c]}
    by_features: [model1, model6c]
    recipe:
      model: {space: 16}
      encoders: {netvlad: {clusters: 4}, gru: {units: 8}, bert: {model: "$folder/text_model"}}
      words: {width: 8, least_count: 2}
      optim_wrapper: {optimizer: {lr: 0.001}}
      schedule: {epochs: 3, batch_size: 32}
      cpu_threads: 1
      save_epochs: false
      log_level: ERROR

claims: []
