# The study behind the samples of stored formats: as small as still trains. Paths are relative, so none is stored.
profile: samples
description: Generated.
root: .
launch: ""
seeds: [0]

generate:
  samples:
    seed: 1
    web: {queries: 2, videos_per_query: 2, copies: 1}
    stand_ins:
      ucf101: {classes: 2, train: 2, test: 2}
    captioned: {train: 3, val: 2, test: 2, gifs: 2, images: 2, shots: 8, topics: 2}

corpora:
  small: {name: small, source: {path: corpus, format: yovo}, truth: corpus/truth.csv}

benchmarks:
  ucf101: {heading: Stand-in, source: {path: ucf101, format: ucf101}, protocol: {views: 2, splits: [1]}}

pack:
  corpora: {short_side: 32, gop: 16, crf: 28}
  benchmarks: {short_side: 32, gop: 16, crf: 28}
dedup: {rule: overlap, threshold: 48}
text: {model: text_model, max_clusters: 2, temperature: 0.1}

ablations: {corpus: small, benchmarks: [ucf101]}
methods: {from_scratch: [], first_stage: qs_ts, second_stage: [bcn]}
calibration: {query_threshold: 0.6, text_threshold: 0.3, momentum: 0.9, store: exact}

recipe:
  cpu_threads: 1
  log_level: ERROR
  default_hooks: {checkpoint: {interval: 5}}
  model:
    backbone: {stage_blocks: [1], base_channels: 1, expansion: 4, reduction: 4}
  train_dataloader:
    batch_size: 2
    num_workers: 0
    dataset:
      clip: {length: 8, interval: 1, size: 24, short_side: 32}
  train_cfg:
    total_batch: 2
    first: {epochs: 2, lr: 0.02, decay: cosine}
    second: {epochs: 2, lr: 0.02, decay: cosine}

comparisons:
  {tables: [], backbone: tiny LGD, pretrain: [], transfer: [], method_recipes: {}, supervised_recipe: {}, baselines: {}}
diagnosis: {runs: [{method: bcn, group: second_stage}], snapshots: 0}

retrieval:
  sea:
    description: Generated.
    weights: work/samples/checkpoints/second_stage
    data:
      train: [{path: retrieval/msrvtt, format: msrvtt, part: train}]
      val: {path: retrieval/msrvtt, format: msrvtt, part: val}
      tests:
        captions: {heading: Captions, path: retrieval/msrvtt, format: msrvtt, part: test}
      features: # one of each kind of extractor
        image: {name: Frames, image_model: image_model, samples: 2}
        clip: {name: BCN, checkpoint: work/samples/checkpoints/second_stage/seed0/bcn.pth, samples: 2}
        recognizer: {name: Recognizer, checkpoint: recognizer.pth, config: recognizer}
    models: [model6]
    zero_shot:
      colour: {name: Colour, model: "sample_encoder:Colour"}
    recipe:
      features: [image, clip, recognizer]
      model: {space: 2, encoders: [bow, w2v, netvlad, gru, bert]}
      encoders: {netvlad: {clusters: 2}, gru: {units: 1}, bert: {model: text_model}}
      words: {width: 2, least_count: 2}
      schedule: {epochs: 1, batch_size: 4}
      cpu_threads: 1
      save_epochs: false
      log_level: ERROR

claims: []
