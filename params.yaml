# The demo profile. docs/reference/profiles.md explains each key.
profile: demo
description: >-
  All videos, titles and labels are generated, and the network is tiny: these figures say nothing about the real data sets.
root: .
launch: ""
repeatable: true
seeds: [0]

generate:
  demo:
    seed: 1 # the settings in this file were fixed on seed 100
    web:
      queries: 12
      videos_per_query: 100
      more_videos_per_query: 60
      polysemy: 0.25
      isomorphism: 0.1
      off_topic: 0.1
      copies: 12
    stand_ins:
      k400: {classes: 24, train: 12, test: 12}
      ucf101: {classes: 16, train: 14, test: 6}
      hmdb51: {classes: 12, train: 12, test: 12}
      ssv1: {classes: 8, train: 24, test: 12}
      ssv2: {classes: 8, train: 36, test: 12}
    captioned: {train: 300, val: 60, test: 100, gifs: 100, images: 1000, shots: 500, topics: 30}

corpora:
  small:
    name: generated, 1,200 clips
    source: {path: corpus/generated_video.csv, format: yovo}
    expected_clips: 1200
    truth: corpus/truth.csv
  large:
    name: generated, 1,920 clips
    source: {path: corpus, format: yovo}
    expected_clips: 1920
    truth: corpus/truth.csv

benchmarks:
  k400:
    heading: K400 stand-in
    source: {path: k400, format: kinetics}
    protocol: {views: 10}
    table: 4
    finetune: finetune/small
    expected_clips: 576
  ucf101:
    heading: UCF101 stand-in
    source: {path: ucf101, format: ucf101}
    protocol: {views: 10}
    table: 5
    finetune: finetune/small
    expected_clips: 320
  hmdb51:
    heading: HMDB51 stand-in
    source: {path: hmdb51, format: hmdb51}
    protocol: {views: 10}
    table: 5
    finetune: finetune/small
    expected_clips: 288
  ssv1:
    heading: SS-V1 stand-in
    source: {path: ssv1, format: ssv1}
    protocol: {views: 3, interval: 2}
    table: 6
    finetune: finetune/small_something
    expected_clips: 288
  ssv2:
    heading: SS-V2 stand-in
    source: {path: ssv2, format: ssv2}
    protocol: {views: 3, interval: 2}
    table: 6
    finetune: finetune/small_something
    expected_clips: 384

pack:
  corpora: {short_side: 32, gop: 4, crf: 20}
  benchmarks: {short_side: 32, gop: 4, crf: 20}
dedup: {rule: overlap}
text: {model: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41, temperature: null, keep: 16}

ablations: {corpus: small, benchmarks: [k400, ucf101, hmdb51]}
methods:
  from_scratch: [untrained, rg, tr, ts_hard, qs, ts, infonce]
  first_stage: qs_ts
  second_stage: [qs_ts, bcn_q, bcn_t, bcn, bcn_released]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: exact}

recipe:
  cpu_threads: 1
  default_hooks: {checkpoint: {interval: 200}}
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

comparisons:
  tables: [4, 5, 6]
  backbone: tiny LGD
  pretrain:
    - {method: bcn, corpus: large}
    - {method: cpd, corpus: small}
    - {method: cpd, corpus: large}
  transfer:
    - {method: cpd, group: small, protocols: [finetune]}
    - {method: cpd, group: large, protocols: [finetune]}
    - {method: bcn, group: second_stage, protocols: [linear, finetune]} # Table 3's BCN, on small
    - {method: bcn, group: large, protocols: [linear, finetune]}
  method_recipes:
    cpd:
      model:
        cls_head: {text_model: null, title_lr: 0.00002, embed_channels: 16, negatives: 256}
      # The kernels move as in the other rows, and the head more slowly.
      optim_wrapper: {optimizer: {kernel_gain: 7.5}}
      train_cfg: {first: {lr: 0.004}, second: {lr: 0.0012}}
  supervised_recipe:
    channels_last: true
    model: {cls_head: {init_std: 0.1}}
    optim_wrapper:
      optimizer: {_delete_: true, type: OrthogonalMomentum, lr: 0.01, kernel_gain: 3}
    param_scheduler:
      - {type: LinearLR, start_factor: 0.01, by_epoch: true, end: 2, convert_to_iter_based: true}
      - {type: CosineAnnealingLR, by_epoch: true, convert_to_iter_based: true}
    train_dataloader: {num_workers: 0, dataset: {keep_decoded_mb: 400}}
    test_dataloader: {num_workers: 0}
  baselines:
    r2plus1d: {name: R(2+1)D, backbone: tiny ResNet, pretraining: none, benchmark: k400, config: baselines/small/r2plus1d}
    i3d: {name: I3D, backbone: tiny ResNet, pretraining: none, benchmark: k400, config: baselines/small/i3d}
    nl_i3d: {name: NL I3D, backbone: tiny ResNet, pretraining: none, benchmark: k400, config: baselines/small/nl_i3d}
    tsm: {name: TSM, backbone: tiny ResNet, pretraining: none, benchmark: k400, config: baselines/small/tsm}
    lgd: {name: LGD, backbone: tiny LGD, pretraining: none, benchmark: k400, config: baselines/small/lgd}
    slowfast: {name: SlowFast, backbone: tiny ResNet, pretraining: none, benchmark: k400, config: baselines/small/slowfast}
    tsm_ssv2: {name: TSM, backbone: tiny ResNet, pretraining: none, benchmark: ssv2, config: baselines/small/tsm}

diagnosis:
  runs: [{method: bcn, group: second_stage}]
  snapshots: 3
  show_content: true # all of it is generated

retrieval:
  sea:
    description: >-
      All videos, images, captions, topics and judgments are generated, and the common spaces are narrow. ResNet-50 stands in
      for ResNet-152 and ResNeXt-101, the demo's BCN for C3D, and MiniLM for BERT; word vectors are trained on the captions.
    weights: work/demo/checkpoints/second_stage
    data:
      train: [{path: retrieval/msrvtt, format: msrvtt, part: train}, {path: retrieval/tgif, format: tgif}]
      val: {path: retrieval/msrvtt, format: msrvtt, part: val}
      pretrain: [{path: retrieval/conceptual/train.tsv, format: conceptual}]
      tests:
        shots:
          heading: Generated topics
          path: retrieval/shots
          format: visualsearch
          topics: retrieval/shots/TextData/topics.avs.txt
          qrels: retrieval/shots/TextData/avs.qrels
        captions: {heading: Generated captions, path: retrieval/msrvtt, format: msrvtt, part: test}
      features:
        image: {name: ResNet-50 frames, image_model: microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19, samples: 4, resize: false}
        clip: {name: BCN, checkpoint: "work/demo/checkpoints/second_stage/seed{seed}/bcn.pth", samples: 10}
    models: [
        model1, model1b, model1c, model2, model2b, model2c, model3, model3b, model3c,
        model4, model4b, model4c, model5, model5b, model5c, model6, model6b, model6c,
        model4_clip_only,
      ]
    fusions:
      run4: {name: Run 4, models: [model4c]}
      run3: {name: Run 3, models: [model3b]}
      run2: {name: Run 2, models: [model3b, model3c, model4c]}
      run1: {name: Run 1, models: [model3b, model3c, model4b, model4c]}
    by_features: [model4_clip_only, model4, model4c]
    recipe:
      model: {space: 64}
      encoders: {netvlad: {clusters: 4, rescale: true}, gru: {units: 32}, bert: {model: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41}}
      words: {width: 32}
      optim_wrapper: {optimizer: {lr: 0.001}}
      schedule: {epochs: 30, stop_after: 7}
      cpu_threads: 1
      save_epochs: false
      log_level: WARNING

claims: [bcn, sea]
