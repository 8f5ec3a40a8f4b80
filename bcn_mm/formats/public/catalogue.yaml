# The data sets that `bcn-mm get` knows; catalogue.py explains the keys. Small files come first, so that faults show early.
# Addresses and checksums are as others have recorded them. Sizes are estimates.
ucf101:
  title: UCF101
  format: ucf101
  gigabytes: 7.0
  source: the videos from THUMOS's copy, and the lists from quchenyuan/UCF101-ZIP on the Hugging Face hub
  terms: Its makers state no licence, and the videos belong to their owners. Cite Soomro, Zamir and Shah, 2012.
  files:
    - name: UCF101TrainTestSplits-RecognitionTask.zip
      # The makers' own host fails certificate checks. The checksum is that of their file.
      under: https://huggingface.co/datasets/quchenyuan/UCF101-ZIP/resolve/main
      sha256: 5c0d1a53b8ed364a2ac830a73f405e51bece7d98ce1254fd19ed4a36b224bd27
    - name: UCF101_videos.zip
      under: https://storage.googleapis.com/thumos14_files
      sha256: dabf56f573cd19c79e096563529fec8126a2a34e18e10c72eb621dd687532b0d

hmdb51:
  title: HMDB51
  format: hmdb51
  gigabytes: 2.1
  source: Serrelab/hmdb51 on the Hugging Face hub
  terms: It is under CC BY 4.0. Cite Kuehne et al., 2011.
  files:
    - name: test_train_splits.rar
      under: &hmdb51 https://huggingface.co/datasets/Serrelab/hmdb51/resolve/1f1e6df3fccdfe34a230e60c00a799b82905b35f
      sha256: 229c94f845720d01eb3946d39f39292ea962d50a18136484aa47c1eba251d2b7
    - name: hmdb51_org.rar
      under: *hmdb51
      sha256: 9e714a0d8b76104d76e932764a7ca636f929fff66279cda3f2e326fa912a328e
      into: videos
      holds: archives

msrvtt:
  title: MSR-VTT
  format: msrvtt
  gigabytes: 2.2
  source: friedrichor/MSR-VTT on the Hugging Face hub, a copy at 3 frames a second and 298x224
  terms: Its makers state no licence, and the videos belong to their owners. Cite Xu, Mei, Yao and Rui, 2016.
  files:
    - name: MSRVTT_data.json
      under: &msrvtt https://huggingface.co/datasets/friedrichor/MSR-VTT/resolve/c1af215a96934854f42683c19c51391aaee6f962/raw_data
      sha256: 3540d91f9fd5f9a56d75b00c6576f30814fd19395d027791a6d438e9dc297014
    - {name: MSRVTT_JSFUSION_test.csv, under: *msrvtt}
    - {name: MSRVTT_train.9k.csv, under: *msrvtt}
    - {name: category.txt, under: *msrvtt}
    - name: MSRVTT_Videos.zip
      under: https://huggingface.co/datasets/friedrichor/MSR-VTT/resolve/c1af215a96934854f42683c19c51391aaee6f962
      sha256: be4935000f7f9470ff9852d833b2ec808fcfaeb5beb3b2c08d25894b59352196

msvd:
  title: MSVD
  format: msvd
  gigabytes: 1.8
  source: friedrichor/MSVD on the Hugging Face hub
  terms: We know of no licence, and the videos belong to their owners. Cite Chen and Dolan, 2011.
  files:
    - name: msvd_train.json
      under: &msvd https://huggingface.co/datasets/friedrichor/MSVD/resolve/9aa95a3039c106ee9e0969d82d7ce5a9efab1196
    - {name: msvd_val.json, under: *msvd}
    - {name: msvd_test.json, under: *msvd}
    - {name: MSVD_Videos.zip, under: *msvd, sha256: 14563c61b50f600262bb50cb19a9170b34315ade723365f833a8d87c0675ee2a}

kinetics400:
  title: Kinetics-400
  format: kinetics
  gigabytes: 400
  source: &cvdf CVDF's copy on Amazon S3
  terms: &kinetics_terms The lists are under CC BY 4.0, and the videos belong to their owners. Cite Kay et al., 2017.
  files:
    - &val_list {name: annotations/val.csv, under: &k400 "https://s3.amazonaws.com/kinetics/400", into: annotations}
    - {name: annotations/train.csv, under: *k400, into: annotations}
    - &val_videos {name: val/k400_val_path.txt, under: *k400, into: val, holds: addresses}
    - {name: train/k400_train_path.txt, under: *k400, into: train, holds: addresses}
    - {name: replacement_for_corrupted_k400.tgz, under: *k400, into: replacement}

kinetics400_val:
  title: The validation part of Kinetics-400
  format: kinetics
  gigabytes: 31
  source: *cvdf
  terms: *kinetics_terms
  files: [*val_list, *val_videos]

ssv2:
  title: Something-Something V2
  format: ssv2
  gigabytes: 20
  source: https://www.qualcomm.com/developer/software/something-something-v-2-dataset
  terms: It is under Qualcomm's own licence, which you accept on that page. Cite Goyal et al., 2017.
  files:
    - {name: 20bn-something-something-download-package-labels.zip}
    - {name: 20bn-something-something-v2-00, continued_in: [20bn-something-something-v2-01]}
