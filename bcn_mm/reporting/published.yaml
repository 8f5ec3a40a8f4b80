# Published figures. None was measured by this project.
source: >-
  Long, Yao, Qiu, Tian, Luo and Mei, "Bi-Calibration Networks for Weakly-Supervised Video Representation Learning"
datasets:
  k400: Kinetics-400
  ucf101: UCF101
  hmdb51: HMDB51
  ssv1: Something-Something V1
  ssv2: Something-Something V2
  tv16: TRECVID 2016
  tv17: TRECVID 2017
  tv18: TRECVID 2018
  tv19: TRECVID 2019
  tv20: TRECVID 2020

# What the official lists hold. A split has its training and test videos; `also` has further spellings of the name.
sizes:
  k400: {classes: 400, splits: {1: [246534, 19906]}}
  ucf101: {classes: 101, splits: {1: [9537, 3783], 2: [9586, 3734], 3: [9624, 3696]}}
  hmdb51: {classes: 51, splits: {1: [3570, 1530], 2: [3570, 1530], 3: [3570, 1530]}}
  ssv1: {classes: 174, splits: {1: [86017, 11522]}, also: [SthV1]}
  ssv2: {classes: 174, splits: {1: [168913, 24777]}, also: [SthV2]}
  tv16: {queries: 30, videos: 335944}
  tv17: {queries: 30, videos: 335944}
  tv18: {queries: 30, videos: 335944}
  tv19: {queries: 30, videos: 1082649}
  tv20: {queries: 20, videos: 1082649}
  msrvtt_1ka: {queries: 1000, videos: 1000, also: [1k-A]}

corpora:
  place: Table 1, and Section 4.2 for the prototypes
  columns: [corpus, videos, clips, queries, hours, prototypes]
  rows:
    - [YOVO-3M, 986031, 2958092, 2015, 8216.9, 6819]
    - [YOVO-10M, 8051431, 10023532, 18305, 12142.1, 65766]

# Each row is the approach, its protocol, pre-training and backbone, and then one figure a column.
tables:
  2:
    place: Table 2, and Section 4.3 for InfoNCE
    columns: [[k400, top1], [k400, top5], [ucf101, top1], [ucf101, top5], [hmdb51, top1], [hmdb51, top5]]
    rows:
      - [RG, linear, YOVO-3M, ResNet-50, 64.5, 84.9, 85.1, 94.3, 58.3, 81.2]
      - [TR, linear, YOVO-3M, ResNet-50, 67.2, 87.2, 87.2, 95.7, 61.8, 83.9]
      - [TS-, linear, YOVO-3M, ResNet-50, 71.5, 89.1, 91.0, 98.9, 62.2, 85.6]
      - [TS, linear, YOVO-3M, ResNet-50, 72.5, 89.6, 91.8, 99.0, 64.5, 89.7]
      - [InfoNCE, linear, YOVO-3M, ResNet-50, 72.2, null, null, null, null, null]
  3:
    place: Table 3
    columns: [[k400, top1], [ucf101, top1], [hmdb51, top1]]
    rows:
      - [QS, linear, YOVO-3M, ResNet-50, 71.1, 90.7, 62.1]
      - [TS, linear, YOVO-3M, ResNet-50, 72.5, 91.8, 64.5]
      - [QS+TS, linear, YOVO-3M, ResNet-50, 73.1, 92.3, 65.9]
      - [BCN_Q, linear, YOVO-3M, ResNet-50, 73.8, 93.3, 66.9]
      - [BCN_T, linear, YOVO-3M, ResNet-50, 73.6, 92.8, 66.3]
      - [BCN, linear, YOVO-3M, ResNet-50, 74.2, 93.5, 67.6]
  4:
    place: Table 4
    columns: [[k400, top1], [k400, top5]]
    rows:
      - [R(2+1)D, supervised, ImageNet, custom, 74.3, 91.4]
      - [I3D, supervised, ImageNet, Inception, 72.1, 90.3]
      - [S3D, supervised, ImageNet, Inception, 74.7, 93.4]
      - [NL I3D, supervised, ImageNet, ResNet-50, 74.9, 91.6]
      - [TSM, supervised, ImageNet, ResNet-50, 74.1, 91.2]
      - [LGD, supervised, ImageNet, ResNet-50, 74.8, 92.0]
      - [SlowFast, supervised, ImageNet, ResNet-50, 75.6, 92.1]
      - [SmallBig, supervised, ImageNet, ResNet-50, 76.3, 92.5]
      - [TDN, supervised, ImageNet, ResNet-50, 77.5, 93.2]
      - [VTHCL, linear, K400 (self-supervised), ResNet-50, 37.8, null]
      - [CVRL, linear, K400 (self-supervised), ResNet-50, 66.1, null]
      - [ρBYOL, linear, K400 (self-supervised), ResNet-50, 71.5, null]
      - [CPD, linear, K400-title, ResNet-50, 63.8, null]
      - [BCN, linear, YOVO-3M, ResNet-50, 74.2, 90.9]
      - [BCN, linear, YOVO-10M, ResNet-50, 74.9, 91.6]
      - [CPD*, finetune, YOVO-3M, ResNet-50, 73.9, 90.2]
      - [CPD*, finetune, YOVO-10M, ResNet-50, 75.0, 91.3]
      - [BCN, finetune, YOVO-3M, ResNet-50, 78.5, 94.3]
      - [BCN, finetune, YOVO-10M, ResNet-50, 79.1, 94.7]
  5:
    place: Table 5
    columns: [[ucf101, top1], [hmdb51, top1]]
    rows:
      - [R(2+1)D, supervised, K400, custom, 96.8, 74.5]
      - [I3D, supervised, ImageNet+K400, Inception, 95.4, 74.5]
      - [S3D, supervised, ImageNet+K400, Inception, 96.8, 75.9]
      - [TSM, supervised, K400, ResNet-50, 95.9, 73.5]
      - [LGD, supervised, ImageNet+K600, ResNet-50, 96.0, 74.7]
      - [XDC, finetune, K400 (self-supervised), R(2+1)D-18, 84.2, 47.1]
      - [SpeedNet, finetune, K400 (self-supervised), S3D-G, 81.1, 48.8]
      - [CoCLR, finetune, K400 (self-supervised), S3D-G, 87.9, 54.6]
      - [CVRL, finetune, K400 (self-supervised), ResNet-50, 92.2, 66.7]
      # This row's backbone and UCF101 figure are not legible in the text that these figures were copied from.
      - [ρBYOL, finetune, K400 (self-supervised), unknown, null, 73.6]
      - [BCN, linear, YOVO-3M, ResNet-50, 93.5, 67.6]
      - [BCN, linear, YOVO-10M, ResNet-50, 94.9, 69.2]
      - [MIL-NCE, finetune, HowTo100M, ResNet-50, 91.3, 61.0]
      - [CPD, finetune, Instagram300k, ResNet-50, 92.8, 63.8]
      - [CPD*, finetune, YOVO-3M, ResNet-50, 94.2, 70.2]
      - [CPD*, finetune, YOVO-10M, ResNet-50, 95.4, 73.5]
      - [BCN, finetune, YOVO-3M, ResNet-50, 97.1, 74.9]
      - [BCN, finetune, YOVO-10M, ResNet-50, 97.5, 76.5]
  6:
    place: Table 6
    columns: [[ssv1, top1], [ssv2, top1]]
    rows:
      - [I3D, supervised, ImageNet+K400, ResNet-50, 41.6, null]
      - [NL I3D, supervised, ImageNet+K400, ResNet-50, 44.4, null]
      - [NL I3D + gcn, supervised, ImageNet+K400, ResNet-50, 46.1, null]
      - [CPNet, supervised, ImageNet, ResNet-34, null, 57.7]
      - [TSM, supervised, ImageNet, ResNet-50, 45.6, 59.1]
      - [SmallBig, supervised, ImageNet, ResNet-50, 48.3, 61.6]
      - [ACTION-Net, supervised, ImageNet, ResNet-50, null, 62.5]
      - [BYOL, finetune, K400 (self-supervised), ResNet-50, null, 55.8]
      - [MoCo, finetune, K400 (self-supervised), ResNet-50, null, 54.4]
      - [BCN, linear, YOVO-3M, ResNet-50, 42.7, 53.2]
      - [BCN, linear, YOVO-10M, ResNet-50, 43.2, 55.7]
      - [CPD*, finetune, YOVO-3M, ResNet-50, 45.2, 60.1]
      - [CPD*, finetune, YOVO-10M, ResNet-50, 47.1, 61.7]
      - [BCN, finetune, YOVO-3M, ResNet-50, 48.6, 62.6]
      - [BCN, finetune, YOVO-10M, ResNet-50, 50.2, 64.3]

retrieval:
  source: >-
    Li, Zhou and Chen, "Renmin University of China at TRECVID 2020: Sentence Encoder Assembly for Ad-hoc Video Search"
  place: Table 2
  columns: [tv16, tv17, tv18, tv19, tv20]
  rows:
    - [Model 1, 0.161, 0.220, 0.122, 0.161, 0.201]
    - [Model 1b, 0.189, 0.229, 0.136, 0.156, 0.241]
    - [Model 1c, 0.151, 0.246, 0.115, 0.160, 0.230]
    - [Model 2, 0.154, 0.215, 0.126, 0.143, 0.162]
    - [Model 2b, 0.197, 0.236, 0.141, 0.164, 0.217]
    - [Model 2c, 0.142, 0.234, 0.119, 0.147, 0.193]
    - [Model 3, 0.158, 0.236, 0.134, 0.162, 0.202]
    - [Model 3b, 0.189, 0.238, 0.143, 0.170, 0.251]
    - [Model 3c, 0.161, 0.265, 0.143, 0.176, 0.236]
    - [Model 4, 0.157, 0.234, 0.128, 0.166, 0.189]
    - [Model 4b, 0.196, 0.246, 0.142, 0.172, 0.240]
    - [Model 4c, 0.154, 0.251, 0.137, 0.183, 0.236]
    - [Model 5, 0.164, 0.228, 0.125, 0.167, 0.186]
    - [Model 5b, 0.191, 0.240, 0.128, 0.165, 0.227]
    - [Model 5c, 0.164, 0.250, 0.121, 0.176, 0.227]
    - [Model 6, 0.159, 0.229, 0.117, 0.155, 0.185]
    - [Model 6b, 0.194, 0.235, 0.121, 0.165, 0.228]
    - [Model 6c, 0.154, 0.242, 0.122, 0.161, 0.219]
    - [Run 4, 0.154, 0.251, 0.137, 0.183, 0.236]
    - [Run 3, 0.196, 0.246, 0.142, 0.172, 0.251]
    - [Run 2, 0.182, 0.270, 0.152, 0.192, 0.263]
    - [Run 1, 0.186, 0.272, 0.153, 0.190, 0.269]
captions:
  msrvtt_1ka:
    source: >-
      CLIP4Clip (Luo et al., 2022), which fine-tunes CLIP on the whole 9k list and searches the original videos
    columns: [R@1, R@5, R@10, median rank]
    rows:
      - [CLIP4Clip, 43.1, 70.4, 80.8, 2]
