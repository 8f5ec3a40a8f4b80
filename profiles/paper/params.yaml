# The paper's scale. docs/guides/paper-tables.md says how to run it, and docs/reference/profiles.md explains each key.
profile: paper
description: >-
  The paper's settings. A cell that reads "not run" has not been measured.
root: ../..
# One process a GPU, or one on the CPU. For several nodes: srun --ntasks 16 --ntasks-per-node 8 --gres gpu:8 --kill-on-bad-exit=1
launch: auto
seeds: [0]

generate: {}

# Folders of data/paper. The stage `get` fills one that a run needs and lacks, if you agree.
public:
  kinetics400: {name: kinetics400}
  ucf101: {name: ucf101}
  hmdb51: {name: hmdb51}
  ssv2: {name: ssv2}

corpora:
  small:
    name: YOVO-3M
    source: {path: yovo/YOVO-3M_video.csv, format: yovo}
    expected_clips: 2958092
  large:
    name: YOVO-10M
    source: {path: yovo, format: yovo}
    expected_clips: 10023532

# A corpus is cleared of copies of all these, so to pre-train without one, remove it. Its cells then read "not run".
benchmarks:
  k400:
    heading: Kinetics-400
    source: {path: kinetics400, format: kinetics}
    protocol: {views: 10}
    table: 4
    finetune: finetune/kinetics
    expected_clips: 260000
  ucf101:
    heading: UCF101
    source: {path: ucf101, format: ucf101}
    protocol: {views: 10, splits: [1, 2, 3]}
    table: 5
    finetune: finetune/ucf101_hmdb51
    expected_clips: 13320
  hmdb51:
    heading: HMDB51
    source: {path: hmdb51, format: hmdb51}
    protocol: {views: 10, splits: [1, 2, 3]}
    table: 5
    finetune: finetune/ucf101_hmdb51
    expected_clips: 7000
  ssv1:
    heading: Something-Something V1
    source: {path: ssv1, format: ssv1}
    protocol: {views: 3}
    table: 6
    finetune: finetune/something
    expected_clips: 97500
  ssv2:
    heading: Something-Something V2
    source: {path: ssv2, format: ssv2}
    protocol: {views: 3}
    table: 6
    finetune: finetune/something
    expected_clips: 194000

pack:
  corpora: {short_side: 128, gop: 16, crf: 23}
  benchmarks: {short_side: 256, gop: 16, crf: 18} # mmaction2's baselines crop 224 or 256
dedup: {rule: overlap}
text: {model: google-bert/bert-large-uncased@6da4b6a26a1877e173fca3225479512db81a5e5b, temperature: null, keep: 16}

ablations: {corpus: small, benchmarks: [k400, ucf101, hmdb51]}
models:
  dinov2:
    name: DINOv2-small
    model: facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056
    tables: [4, 5, 6]
    pretraining: LVD-142M
    backbone: ViT-S/14
  resnet:
    name: ResNet-50 on frames
    model: microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19
    tables: [4, 5, 6]
    pretraining: ImageNet
    backbone: ResNet-50
methods:
  from_scratch: [untrained, rg, tr, ts_hard, qs, ts, infonce]
  first_stage: qs_ts
  second_stage: [qs_ts, bcn_q, bcn_t, bcn, bcn_released]

calibration: {query_threshold: 0.5, text_threshold: 0.7, momentum: 0.9, store: bounded}

# The configs hold the paper's recipe. A batch of 256 is taken at most this many clips at a time on each GPU.
recipe:
  train_dataloader:
    batch_size: 32
    num_workers: 8
    dataset: {max_unreadable: 0.5} # web videos disappear; Table 1 counts them

comparisons:
  tables: [4, 5, 6]
  backbone: ResNet-50
  pretrain:
    - {method: bcn, corpus: large}
    - {method: cpd, corpus: small}
    - {method: cpd, corpus: large}
  transfer:
    - {method: cpd, group: small, protocols: [finetune]}
    - {method: cpd, group: large, protocols: [finetune]}
    - {method: bcn, group: second_stage, protocols: [linear, finetune]} # Table 3's BCN, on small
    - {method: bcn, group: large, protocols: [linear, finetune]}
  method_recipes: {}
  supervised_recipe: {}
  # The checkpoints are mmaction2's released ones. Remove that line to train a baseline instead.
  baselines:
    r2plus1d:
      name: R(2+1)D
      backbone: ResNet-34
      pretraining: none
      benchmark: k400
      config: baselines/r2plus1d
      checkpoint: https://download.openmmlab.com/mmaction/v1.0/recognition/r2plus1d/r2plus1d_r34_8xb8-8x8x1-180e_kinetics400-rgb/r2plus1d_r34_8xb8-8x8x1-180e_kinetics400-rgb_20220812-47cfe041.pth
    i3d:
      name: I3D
      backbone: ResNet-50
      pretraining: ImageNet
      benchmark: k400
      config: baselines/i3d
      checkpoint: https://download.openmmlab.com/mmaction/v1.0/recognition/i3d/i3d_imagenet-pretrained-r50_8xb8-32x2x1-100e_kinetics400-rgb/i3d_imagenet-pretrained-r50_8xb8-32x2x1-100e_kinetics400-rgb_20220812-e213c223.pth
    nl_i3d:
      name: NL I3D
      backbone: ResNet-50
      pretraining: ImageNet
      benchmark: k400
      config: baselines/nl_i3d
      checkpoint: https://download.openmmlab.com/mmaction/v1.0/recognition/i3d/i3d_imagenet-pretrained-r50-nl-dot-product_8xb8-32x2x1-100e_kinetics400-rgb/i3d_imagenet-pretrained-r50-nl-dot-product_8xb8-32x2x1-100e_kinetics400-rgb_20220812-8e1f2148.pth
    tsm:
      name: TSM
      backbone: ResNet-50
      pretraining: ImageNet
      benchmark: k400
      config: baselines/tsm
      checkpoint: https://download.openmmlab.com/mmaction/v1.0/recognition/tsm/tsm_imagenet-pretrained-r50_8xb16-1x1x8-50e_kinetics400-rgb/tsm_imagenet-pretrained-r50_8xb16-1x1x8-50e_kinetics400-rgb_20220831-64d69186.pth
    lgd:
      name: LGD
      backbone: ResNet-50
      pretraining: none
      benchmark: k400
      config: baselines/lgd
    slowfast:
      name: SlowFast
      backbone: ResNet-50
      pretraining: none
      benchmark: k400
      config: baselines/slowfast
      checkpoint: https://download.openmmlab.com/mmaction/v1.0/recognition/slowfast/slowfast_r50_8xb8-4x16x1-256e_kinetics400-rgb/slowfast_r50_8xb8-4x16x1-256e_kinetics400-rgb_20220901-701b0f6f.pth
    tsm_ssv2:
      name: TSM
      backbone: ResNet-50
      pretraining: ImageNet
      benchmark: ssv2
      config: baselines/tsm_ssv2
      checkpoint: https://download.openmmlab.com/mmaction/v1.0/recognition/tsm/tsm_imagenet-pretrained-r50_8xb16-1x1x8-50e_sthv2-rgb/tsm_imagenet-pretrained-r50_8xb16-1x1x8-50e_sthv2-rgb_20230317-be0fc26e.pth

diagnosis:
  runs: [{method: bcn, group: second_stage}]
  snapshots: 4

# The authors' collections and features, as they ship them. `retrieval: {}` leaves this study out.
retrieval:
  sea:
    description: The paper's settings on its own features. A cell that reads "not run" has not been measured.
    weights: configs/sea/base.py # no feature is extracted here, and DVC needs a path
    data:
      train: [{path: VisualSearch/tgif-msrvtt10k, format: visualsearch}]
      val: {path: VisualSearch/tv2016train, format: visualsearch, part: setA}
      pretrain: [{path: VisualSearch/gcc, format: visualsearch}]
      word_vectors: VisualSearch/word2vec/flickr/vec500flickr30m
      tests:
        tv16:
          heading: TRECVID 2016
          path: VisualSearch/iacc.3
          format: visualsearch
          topics: VisualSearch/iacc.3/TextData/tv16.avs.txt
          qrels: VisualSearch/iacc.3/TextData/avs.qrels.tv16
        tv17:
          heading: TRECVID 2017
          path: VisualSearch/iacc.3
          format: visualsearch
          topics: VisualSearch/iacc.3/TextData/tv17.avs.txt
          qrels: VisualSearch/iacc.3/TextData/avs.qrels.tv17
        tv18:
          heading: TRECVID 2018
          path: VisualSearch/iacc.3
          format: visualsearch
          topics: VisualSearch/iacc.3/TextData/tv18.avs.txt
          qrels: VisualSearch/iacc.3/TextData/avs.qrels.tv18
        tv19:
          heading: TRECVID 2019
          path: VisualSearch/v3c1
          format: visualsearch
          topics: VisualSearch/v3c1/TextData/tv19.avs.txt
          qrels: VisualSearch/v3c1/TextData/avs.qrels.tv19
        tv20:
          heading: TRECVID 2020
          path: VisualSearch/v3c1
          format: visualsearch
          topics: VisualSearch/v3c1/TextData/tv20.avs.txt
          qrels: VisualSearch/v3c1/TextData/avs.qrels.tv20
      features:
        image: {name: ResNeXt-101 and ResNet-152, stores: [mean_resnext101_resnet152]}
        clip: {name: C3D, stores: [mean_c3d]}
    models: [
        model1, model1b, model1c, model2, model2b, model2c, model3, model3b, model3c,
        model4, model4b, model4c, model5, model5b, model5c, model6, model6b, model6c,
      ]
    fusions:
      run4: {name: Run 4, models: [model4c]}
      run3: {name: Run 3, models: [model3b]}
      run2: {name: Run 2, models: [model3b, model3c, model4c]}
      run1: {name: Run 1, models: [model3b, model3c, model4b, model4c]}

claims: [bcn, sea]
