commands:
  audit: [--cache, --copies, --decisions, --format, --help, --json, --model, --module, --no-copies, --no-resize, 
      --no-titles, --out, --precision, --resize, --text-model, --titles, --views, --workers]
  check: [--format, --help, --json, --time-limit]
  check-gpu: [--device, --help, --json]
  clips: [--clips, --help, --json, --out, --seconds, --shortest]
  collect: [--backoff, --clips, --cookies, --help, --json, --out, --part, --rate, --retries, --search, --seconds, 
      --shortest, --videos, --workers, --yt-dlp]
  compare: [--cache, --checksums, --copies, --folds, --format, --help, --json, --mirror, --module, --no-copies, 
      --no-resize, --out, --part, --precision, --prompt, --protocol, --resize, --shots, --split, --views, --workers, 
      --yes]
  dedup: [--against, --against-format, --against-part, --cache, --format, --help, --json, --part, --report, --rule, 
      --shard, --split, --threshold]
  doctor: [--help, --json, --params]
  embed: [--cache, --help, --interval, --json, --module, --out, --precision, --views, --workers]
  explain: [--help, --json, --params]
  export: [--help, --json, --module, --out]
  features: [--checkpoint, --config, --format, --help, --image-model, --json, --model, --name, --out, --part, --samples, 
      --workers]
  fetch: [--address, --backoff, --cookies, --height, --help, --json, --rate, --retries, --retry-dead, --workers, 
      --yt-dlp]
  fit: [--cache, --copies, --format, --help, --json, --method, --model, --module, --no-copies, --no-resize, --no-titles, 
      --out, --precision, --resize, --text-model, --titles, --views, --workers]
  get: [--checksums, --from, --help, --json, --mirror, --out]
  graph: [--help, --json, --params]
  index: [--bank, --cache, --format, --help, --json, --model, --no-weigh-frames, --out, --part, --precision, --views, 
      --weigh-frames, --window, --workers]
  init: [--data, --format, --help, --json, --model, --views]
  inspect: [--format, --help, --json, --split]
  pack: [--crf, --format, --gop, --help, --json, --out, --shard, --shard-clips, --short-side, --time-limit]
  predict: [--cache, --help, --json, --model, --module, --out, --precision, --workers]
  prototypes: [--cache, --format, --help, --json, --keep, --max-clusters, --out, --seed, --shard, --temperature, 
      --text-model]
  queries: [--help, --json, --out]
  quote: [--help, --json]
  run: [--benchmark, --checksums, --dry, --force, --fresh, --help, --jobs, --json, --mirror, --params, --slurm, --table, 
      --train, --yes]
  sample: [--help, --json]
  score: [--help, --json]
  search: [--cut, --help, --html, --interactive, --json, --moments, --run, --team, --top, --topics]
  stage: [--help]
  stage dedup: [--help, --json, --params, --shard]
  stage keys: [--help, --json, --params]
  stage pack: [--corpus, --help, --json, --params, --shard]
  stage prototypes: [--help, --json, --params, --shard]
  stage report: [--help, --json, --params]
  stage retrieval: [--help, --json, --params]
  stage run: [--force, --help, --json, --params]
  table: [--best, --column, --compared, --help, --json, --label, --out, --params, --row]
  verify: [--against, --help, --json, --params]
configs: [configs/bcn.py, configs/sea/model4.py]
imports:
  bcn_mm: [InputError, audit, build_index, compare, fit, load_classifier, load_encoder, load_index, load_results]
  bcn_mm.calibration: [calibrate]
  bcn_mm.encoders: [Encoder]
  bcn_mm.evaluation: [linear_svm]
  bcn_mm.evaluation.feature_protocol: [FeatureProtocol]
  bcn_mm.evaluation.protocols: [PROTOCOLS]
  bcn_mm.formats: [ClipTable, READERS]
  bcn_mm.study.stage: [stage]
  bcn_mm.video: [read_frames]
registered:
  bcn_mm.datasets: [WebCorpusDataset, collate_clips, collate_labelled, DecodeRandomClip, DecodeUniformClips, 
      DecodeListedFrames, MultiScaleCropResize, CentreCropResize, RandomMirror]
  bcn_mm.engine: [TwoStageLoop, KeyedSampler, KeyedEpochSampler, AnyDeviceDataParallel, TwoGroupConstructor, 
      OrthogonalMomentum, CpuAmpOptimWrapper, StageSwitchHook, RunningTargetsHook, CalibrationMonitorHook, 
      AtomicCheckpointHook, SnapshotHook, EpochResumeHook]
  bcn_mm.frozen.dataset: [FeatureCorpusDataset, keep_batch]
  bcn_mm.models: [LGDResNet3d, BCNRecognizer, BCNHead, CPDHead, SoftenedHead, ELRHead, ResidualAdapter, FeatureAdapter, 
      HubBackbone, ShallowResNetTSM, TitleEmbeddingHead, ClipPreprocessor, SoftTargetLoss, GeneralisedCrossEntropy, 
      TitleRegressionLoss, TripletRankingLoss, InfoNCELoss]
  bcn_mm.retrieval.selection: [SEA, W2VVPlusPlus, BagOfWords, MeanWord2Vec, NetVLAD, BiGRU, FrozenBERT, BestEpochHook]
