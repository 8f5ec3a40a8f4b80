# The real profile: BCN on a frozen pretrained trunk, and search on MSR-VTT 1k-A. docs/reference/profiles.md explains each key.
profile: real
description: >-
  Real clips, but a frozen trunk: every method trains one layer and its heads on DINOv2-small's features of MSR-VTT clips
  that were reduced to stills. This cannot show what calibration does with web titles, since captions describe their clips
  far better; nor with motion, which stills lack; nor to a backbone, since the trunk does not learn. Not comparable with
  any published figure.
root: ../..
launch: ""
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] # the settings in this file were fixed on seeds from 100

generate: {}

# The stage `get` makes those of these folders that are absent, if you agree. docs/results/studies.md says how its copies differ.
public:
  msrvtt_stills: {name: msrvtt, clips: configs/clips/msrvtt_stills.yaml, frames: 4, stills: true}
  msrvtt: {name: msrvtt, clips: configs/clips/msrvtt.yaml, frames: 36}
  ucf101_15:
    name: ucf101
    frames: 80
    classes: &ucf101_classes [
        ApplyEyeMakeup, ApplyLipstick, Archery, BabyCrawling, BalanceBeam, BandMarching, BaseballPitch, Basketball,
        BasketballDunk, BodyWeightSquats, BoxingPunchingBag, JugglingBalls, JumpingJack, Lunges, YoYo,
      ]

features:
  # The clips are 128 pixels high, so enlarging them would cost time and add nothing.
  dinov2: {model: facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056, folders: [msrvtt_stills/videos, msrvtt/videos, ucf101_15/UCF-101], views: 2, resize: false}
  resnet: {model: microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19, folders: [msrvtt_stills/videos], views: 1, resize: false}

frozen:
  features: dinov2
  cross_validated: categories
  folds: 2
  shots: 5
  tested: reported
  heads: true
  learners: [logistic, cleanlab, fit_no_titles, fit]
  ceilings: [qs_ts, logistic]
  flipped: {uniform: 0.4}
  look_alike: {look_alike: 0.4}
  looks: resnet
  polysemous: {polysemy: 0.4}
  off_topic: {off_topic: 0.4}
  recipes: # where benchmarks/recipe.py chose other values than those of `recipe`
    rg: {train_cfg: {first: {lr: 0.1}, second: {lr: 0.03}}}
    tr: {train_cfg: {first: {lr: 0.003}, second: {lr: 0.0003}}, optim_wrapper: &light_decay {optimizer: {weight_decay: 0.001}}}
    ts_hard: {train_cfg: {first: {lr: 0.03}, second: {lr: 0.003}}, optim_wrapper: *light_decay}
    ts: {train_cfg: {first: {lr: 0.03}, second: {lr: 0.003}}, optim_wrapper: *light_decay}
    infonce: {train_cfg: {first: {lr: 0.003}, second: {lr: 0.0003}}, optim_wrapper: *light_decay}
    qs_smoothing: {train_cfg: {second: {lr: 0.003}}, optim_wrapper: *light_decay}
    qs_bootstrapping: {train_cfg: {second: {lr: 0.01}}}
    qs_gce: {train_cfg: {first: {lr: 0.1}, second: {lr: 0.03}}, optim_wrapper: *light_decay}
    qs_elr: {train_cfg: {first: {lr: 0.03}, second: {lr: 0.03}}}
    qs_ts_gce: {train_cfg: {first: {lr: 0.1}, second: {lr: 0.03}}, optim_wrapper: *light_decay}
    qs_ts_elr: {train_cfg: {first: {lr: 0.03}, second: {lr: 0.03}}}
    qs_ts_bootstrapping: {train_cfg: {second: {lr: 0.01}}}
    qs_ts_mix: {train_cfg: {second: {lr: 0.01}}}
    bcn_q: {train_cfg: {second: {lr: 0.003}}}
    bcn: {train_cfg: {second: {lr: 0.003}}}
    bcn_released: {train_cfg: {second: {lr: 0.003}}}

corpora:
  clean: {name: no added noise, source: &categories {path: msrvtt_stills, format: msrvtt}}
  uniform: {name: uniform flips, source: *categories}
  look_alike: {name: look-alike flips, source: *categories}
  polysemy: {name: polysemy, source: *categories}
  off_topic: {name: off-topic clips, source: *categories}
  search: {name: an imitated search, source: {path: msrvtt_stills, format: msrvtt_search}}

benchmarks:
  categories:
    heading: MSR-VTT stills, categories
    source: {path: msrvtt_stills, format: msrvtt}
    protocol: {views: 2}
  ucf101_15:
    heading: UCF101 subset (15 classes), 5-shot
    source: {path: ucf101_15, format: ucf101, classes: *ucf101_classes}
    protocol: {views: 2, splits: [1, 2, 3]}

text: {model: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41, temperature: null, keep: 16}

ablations: {corpus: search, benchmarks: [categories, ucf101_15]}
models:
  trunk: {name: The frozen trunk alone, model: work/real/features/dinov2.npz, tables: [2, 3]}
methods:
  from_scratch: [untrained, rg, tr, ts_hard, qs, ts, infonce, qs_smoothing, qs_bootstrapping, qs_gce, qs_elr, qs_ts_gce, qs_ts_elr]
  first_stage: qs_ts
  second_stage: [qs_ts, qs_ts_smoothing, qs_ts_bootstrapping, qs_ts_mix, bcn_q, bcn_t, bcn, bcn_released]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: exact}

recipe:
  cpu_threads: 1
  log_level: WARNING
  model: {cls_head: {dropout_ratio: 0.5}}
  optim_wrapper: {optimizer: {weight_decay: 0.1}}
  train_dataloader: {batch_size: 256}
  train_cfg:
    total_batch: 256
    first: {epochs: 6, lr: 0.01, decay: cosine, warmup: 0.05}
    second: {epochs: 3, lr: 0.001, decay: cosine}

sweeps:
  query_threshold: {parameter: calibration.query_threshold, values: [0.1, 0.3, 0.5, 0.7], rows: [look_alike.bcn]}
  text_threshold: {parameter: calibration.text_threshold, values: [0.1, 0.3, 0.5, 0.7], rows: [look_alike.bcn]}

retrieval:
  sea:
    description: >-
      The 1,000 test clips and official captions of MSR-VTT 1k-A, in copies of their first 12 seconds at 3 frames a second
      and 128 pixels high. SEA and W2VV++ are trained on DINOv2-small's features of stills from under half of the 9k list,
      with narrow common spaces, until three epochs bring no gain on validation. SigLIP 2 is not trained here, and sees 2 frames
      of a clip. Its bank is 1,000 training captions, and each test caption is answered alone.
    weights: work/real/features
    seeds: [0, 1, 2, 3, 4]
    data:
      train: [{path: msrvtt_stills, format: msrvtt_1ka, part: train}]
      val: {path: msrvtt_stills, format: msrvtt_1ka, part: val}
      tests:
        msrvtt_1ka: {heading: 1k-A, path: msrvtt, format: msrvtt_1ka, part: test}
      features:
        image: {name: DINOv2-small frames, model: work/real/features/dinov2.npz}
    models: [model1, model4]
    zero_shot: # benchmarks/zero_shot.py chose the last row
      siglip_plain: {name: "SigLIP 2, plain", model: &siglip google/siglip2-base-patch16-224@75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2, samples: 2}
      siglip_bank: {name: "SigLIP 2, bank", model: *siglip, samples: 2, bank: 1000}
      siglip: {name: "SigLIP 2, weighed frames and bank", model: *siglip, samples: 2, bank: 1000, weigh_frames: true}
    fusions:
      sea_siglip: {name: Model 4 + SigLIP 2, models: [model4, siglip]}
      w2vv_siglip: {name: Model 1 + SigLIP 2, models: [model1, siglip]}
    recipe:
      model: {space: 256}
      words: {width: 100}
      optim_wrapper: {optimizer: {lr: 0.001}} # benchmarks/search_recipe.py
      schedule: {epochs: 40, batch_size: 256, halve_after: 1, stop_after: 3}
      cpu_threads: 1
      save_epochs: false
      log_level: WARNING

claims: [real]

# Only a profile that trains backbones uses these.
pack: {corpora: {}, benchmarks: {}}
dedup: {}
comparisons: {tables: [], backbone: "", pretrain: [], transfer: [], method_recipes: {}, supervised_recipe: {}, baselines: {}}
diagnosis: {runs: [], snapshots: 0}
