# All that the release (4a76750) offered by name, as offered_names.py wrote it. Never edit it to make a test pass.
# In f(a b= * c): b has a default, and c is given by keyword only. NAME[key] is an entry of a table of functions.
commands:
  bcn-mm: []
  bcn-mm check: [PATHS!, --format, --time-limit, --json]
  bcn-mm clips: [TABLE!, --out!, --clips, --seconds, --shortest, --json]
  bcn-mm collect: [QUERIES!, --out!, --part, --videos, --search, --clips, --seconds, --shortest, --workers, --rate, 
      --retries, --backoff, --json]
  bcn-mm dedup: [PATH!, --against!, --format, --against-format, --part, --against-part, --split, --rule, --threshold, 
      --report, --cache, --shard, --json]
  bcn-mm doctor: [--params, --json]
  bcn-mm embed: [CHECKPOINT!, PATHS!, --out!, --views, --interval, --workers, --json]
  bcn-mm explain: [TABLE!, ROW!, COLUMN, --params, --json]
  bcn-mm export: [CHECKPOINT!, --out!, --json]
  bcn-mm features: [PATH!, --out!, --name!, --image-model, --checkpoint, --config, --samples, --format, --part, 
      --workers, --json]
  bcn-mm fetch: [PATH!, --address, --height, --workers, --rate, --retries, --backoff, --json]
  bcn-mm index: [PATH!, --model!, --out!, --format, --part, --cache, --workers, --json]
  bcn-mm init: [FOLDER!, --json]
  bcn-mm inspect: [PATH!, --format!, --split, --json]
  bcn-mm pack: [PATH!, --format!, --out!, --short-side, --gop, --crf, --shard-clips, --time-limit, --shard, --json]
  bcn-mm prototypes: [TABLE!, --out!, --format, --text-model, --temperature, --keep, --max-clusters, --seed, --cache, 
      --shard, --json]
  bcn-mm queries: [LISTS!, --out!, --json]
  bcn-mm score: [QRELS!, RUN!, --json]
  bcn-mm search: [INDEX!, SENTENCE, --topics, --top, --run, --team, --html, --json]
  bcn-mm stage: []
  bcn-mm stage baseline: [KEY!, --params, --json]
  bcn-mm stage dedup: [CORPUS!, --params, --shard, --json]
  bcn-mm stage diagnose: [GROUP!, METHOD!, --seed, --params, --json]
  bcn-mm stage evaluate: [GROUP!, --seed, --params, --json]
  bcn-mm stage generate: [--params, --json]
  bcn-mm stage pack: [NAME!, --corpus, --params, --shard, --json]
  bcn-mm stage prototypes: [CORPUS!, --params, --shard, --json]
  bcn-mm stage report: [TABLES, --summary, --retrieval, --params, --json]
  bcn-mm stage retrieval: [STUDY!, --params, --json]
  bcn-mm stage train: [GROUP!, METHOD!, --seed, --params, --json]
  bcn-mm stage transfer: [GROUP!, METHOD!, --seed, --params, --json]
  bcn-mm verify: [--params, --json]
configs: [_base_/corpus_32x112.py, _base_/lgd_r50.py, _base_/pretrain.py, _base_/runtime.py, _base_/sgd_36e_36e.py, 
    baselines/i3d.py, baselines/lgd.py, baselines/nl_i3d.py, baselines/r2plus1d.py, baselines/slowfast.py, 
    baselines/small/i3d.py, baselines/small/lgd.py, baselines/small/nl_i3d.py, baselines/small/r2plus1d.py, 
    baselines/small/slowfast.py, baselines/small/tsm.py, baselines/tsm.py, baselines/tsm_ssv2.py, bcn.py, bcn_q.py, 
    bcn_released.py, bcn_released_schedule.py, bcn_t.py, claims/bcn.yaml, claims/controlled.yaml, 
    claims/pretraining.yaml, claims/sea.yaml, claims/sea_without_pretraining.yaml, cpd.py, finetune/kinetics.py, 
    finetune/small.py, finetune/small_something.py, finetune/something.py, finetune/ucf101_hmdb51.py, infonce.py, qs.py, 
    qs_ts.py, rg.py, sea/base.py, sea/model1.py, sea/model1_full_size.py, sea/model1b.py, sea/model1c.py, sea/model2.py, 
    sea/model2b.py, sea/model2c.py, sea/model3.py, sea/model3b.py, sea/model3c.py, sea/model4.py, 
    sea/model4_clip_only.py, sea/model4b.py, sea/model4c.py, sea/model5.py, sea/model5b.py, sea/model5c.py, 
    sea/model6.py, sea/model6b.py, sea/model6c.py, tr.py, ts.py, ts_hard.py, untrained.py]
mim:
  test: [--cfg-options, --help, --launcher, --local-rank, --local_rank, --params, --work-dir]
  train: [--cfg-options, --help, --launcher, --local-rank, --local_rank, --params, --resume, --seed, --work-dir]
modules:
  bcn_mm: []
  bcn_mm.calibration: [BoundedStore, Branch, Calibration, CalibrationSettings, ExactStore, History, TargetStore, 
      build_store, calibrate, smooth_text_targets, soft_cross_entropy]
  bcn_mm.calibration.equations: [Branch(value names= * module= qualname= type= start= boundary=), Branch.NONE, 
      Branch.TEXT_TO_QUERY, Branch.QUERY_TO_TEXT, Calibration(query_targets text_targets refined_text branch 
      query_distance text_distance query_rss text_rss), Calibration.query_targets, Calibration.text_targets, 
      Calibration.refined_text, Calibration.branch, Calibration.query_distance, Calibration.text_distance, 
      Calibration.query_rss, Calibration.text_rss, calibrate(query_logits text_logits query_labels text_targets 
      prototype_query * rule= query_threshold= text_threshold= text_to_query= query_to_text=), soft_cross_entropy(logits
      targets)]
  bcn_mm.calibration.running: [History(targets visited), History.targets, History.visited, 
      smooth_text_targets(calibration history * rule= momentum=)]
  bcn_mm.calibration.settings: [RULES, STORES, CalibrationSettings(rule= text_to_query= query_to_text= query_threshold= 
      text_threshold= momentum= store=), CalibrationSettings.rule, CalibrationSettings.text_to_query, 
      CalibrationSettings.query_to_text, CalibrationSettings.query_threshold, CalibrationSettings.text_threshold, 
      CalibrationSettings.momentum, CalibrationSettings.store, check_rule(rule)]
  bcn_mm.calibration.store: [BYTES_PER_CLIP, LARGEST_EXACT_STORE, TargetStore(), TargetStore.read(clips), 
      TargetStore.write(clips targets), ExactStore(clips prototypes), ExactStore.targets, ExactStore.read(clips), 
      ExactStore.write(clips targets), BoundedStore(clips prototypes * bytes_per_clip), BoundedStore.ENTRY_BYTES, 
      BoundedStore.REST_BYTES, BoundedStore.ids, BoundedStore.weights, BoundedStore.rest, BoundedStore.read(clips), 
      BoundedStore.write(clips targets), build_store(form clips prototypes * primary_bytes)]
  bcn_mm.cli: []
  bcn_mm.cli.checkpoints: [embed(checkpoint paths out views= interval= workers= as_json=), export(checkpoint out 
      as_json=)]
  bcn_mm.cli.collection: [queries(lists out as_json=), collect(queries out part= videos= search= clips= seconds= 
      shortest= workers= rate= retries= backoff= as_json=), fetch(path address= height= workers= rate= retries= backoff=
      as_json=), clips(table out clips= seconds= shortest= as_json=)]
  bcn_mm.cli.data: [MOST_QUERIES_SHOWN, inspect(path format split= as_json=), check(paths format= time_limit= as_json=), 
      pack(path format out short_side= gop= crf= shard_clips= time_limit= shard= as_json=), prototypes(table out format=
      text_model= temperature= keep= max_clusters= seed= cache= shard= as_json=)]
  bcn_mm.cli.dedup: [LOOSE, dedup(path against format= against_format= part= against_part= split= rule= threshold= 
      report= cache= shard= as_json=)]
  bcn_mm.cli.main: [main()]
  bcn_mm.cli.mim_scripts: [train_main(), test_main()]
  bcn_mm.cli.output: [SHOWN, show(value text as_json), plain_errors(), reasons(failures), pack_summary(summary), 
      prototypes_summary(summary details), metrics_summary(metrics prefix=)]
  bcn_mm.cli.provenance: [HASH_DIGITS, explain(table row column= params= as_json=), verify(params= as_json=)]
  bcn_mm.cli.retrieval: [features(path out name image_model= checkpoint= config= samples= format= part= workers= 
      as_json=), index(path model out format= part= cache= workers= as_json=), search(index sentence= topics= top= run= 
      team= html= as_json=), score(qrels run as_json=)]
  bcn_mm.cli.sharded: [FINISH, show_share(shard step as_json * following=), run_pack(table folder settings shard 
      as_json), run_prototypes(builder shard as_json)]
  bcn_mm.cli.stages: [DEFAULT_PARAMS, generate(params= as_json=), pack(name corpus= params= shard= as_json=), 
      dedup(corpus params= shard= as_json=), prototypes(corpus params= shard= as_json=), train(group method seed= 
      params= as_json=), evaluate(group seed= params= as_json=), transfer(group method seed= params= as_json=), 
      baseline(key params= as_json=), diagnose(group method seed= params= as_json=), retrieval(study params= as_json=), 
      report(tables= summary= retrieval= params= as_json=)]
  bcn_mm.cli.study: [init(folder as_json=), doctor(params= as_json=)]
  bcn_mm.core: []
  bcn_mm.core.arrays: [map_array(path), new_mapped_array(path dtype shape)]
  bcn_mm.core.device: [compute_device()]
  bcn_mm.core.errors: [InputError, InputError.at(path cause line=)]
  bcn_mm.core.files: [NO_ROOM, LEAST_FREE_BYTES, atomic_file(path), move_into_place(finished path), 
      naming_a_full_disk(path), write_text(path text), write_json(path value)]
  bcn_mm.core.hashing: [digest_bytes(chunks), digest_json(value), digest_texts(texts), digest_files(paths)]
  bcn_mm.core.limits: [LONGEST_SIDE, LONGEST_CLIP_HOURS, DECODING_SECONDS, LONGEST_TEXT, TABLE_BYTES, TABLE_ROWS, 
      TEXT_TOO_LONG, check_table_size(path size rows=)]
  bcn_mm.core.memory: [M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, KEPT_BYTES, keep_freed_memory()]
  bcn_mm.core.parallel: [SMALLEST_POOLED_JOB, parallel_map(work items description total * heavy=)]
  bcn_mm.core.parts: [UNFINISHED, Shard(index= count=), Shard.index, Shard.count, Shard.parse(text), Shard.of(parts), 
      EVERY_PART, Parts(folder step count inputs), Parts.missing(shard=), Parts.save(part), Parts.load(part), 
      spans(count size), discard_parts(output)]
  bcn_mm.core.progress: [SECONDS_BETWEEN_LINES, note(message), Progress(description total), Progress.advance(), 
      track(items description total)]
  bcn_mm.core.records: [RECORDED_PACKAGES, SplitResult(split trained listed scored top1 top5 ids labels predictions 
      groups=), SplitResult.split, SplitResult.trained, SplitResult.listed, SplitResult.scored, SplitResult.top1, 
      SplitResult.top5, SplitResult.ids, SplitResult.labels, SplitResult.predictions, SplitResult.groups, 
      SplitResult.hits(guesses), Record(method dataset seed protocol metrics training hashes environment classes splits 
      knn= path=), Record.method, Record.dataset, Record.seed, Record.protocol, Record.metrics, Record.training, 
      Record.hashes, Record.environment, Record.classes, Record.splits, Record.knn, Record.path, Record.as_knn(), 
      Record.save(path), Record.load(path), mean_metrics(splits), describe_environment(device)]
  bcn_mm.core.retrieval_records: [CAPTIONS, TOPICS, RECALLS, RetrievalRecord(method dataset seed protocol training 
      hashes environment results path=), RetrievalRecord.method, RetrievalRecord.dataset, RetrievalRecord.seed, 
      RetrievalRecord.protocol, RetrievalRecord.training, RetrievalRecord.hashes, RetrievalRecord.environment, 
      RetrievalRecord.results, RetrievalRecord.path, RetrievalRecord.main_metric, RetrievalRecord.flat, 
      RetrievalRecord.outcomes(metric), RetrievalRecord.metrics, RetrievalRecord.save(path), RetrievalRecord.load(path)]
  bcn_mm.core.seeding: [keyed_rng(seed purpose), keyed_seed(seed purpose)]
  bcn_mm.core.settings: [parse_settings(kind values where), load_settings(kind path description)]
  bcn_mm.core.spreadsheet: [FORMULA_STARTS, guard(text), unguard(cell), write_csv(path table)]
  bcn_mm.core.stored: [FORMAT_VERSIONS, stamp(kind), check_stamp(kind header path), read_stamped(kind path), 
      write_sealed(kind path content), seal_is_whole(values), manifest_path(kind folder), read_manifest(kind folder), 
      staged_folder(kind folder * adopted=)]
  bcn_mm.core.tensor_files: [HEADER, write_tensors(path tensors header), read_header(path)]
  bcn_mm.corpus: []
  bcn_mm.corpus.collect: [CLIP_COLUMNS, collect(queries folder * part search videos sampling politeness)]
  bcn_mm.corpus.dedup: [PAIR_COLUMNS, 'PAIR_COLUMNS[clip]', 'PAIR_COLUMNS[table]', 'PAIR_COLUMNS[match]', 'PAIR_COLUMNS[distance]',
    Copies(pairs unreadable blank unreadable_against), Copies.pairs, Copies.unreadable, Copies.blank, 
      Copies.unreadable_against, find_copies(table against settings * cache skip_self=)]
  bcn_mm.corpus.downloader: [GONE, THROTTLED, SILENT, OPTIONS, TIMEOUT_SECONDS, youtube_dl(), Downloader(politeness), 
      Downloader.run(work items description total)]
  bcn_mm.corpus.fetch: [STATUS_FILE, SUBFOLDERS, FFMPEG_INPUT, Video(id sections), Video.id, Video.sections, fetch(path 
      * address height politeness)]
  bcn_mm.corpus.fingerprints: [PART_CLIPS, NOTHING, Fingerprints(keyframes counts bit_means readable), 
      Fingerprints.keyframes, Fingerprints.counts, Fingerprints.bit_means, Fingerprints.readable, 
      Fingerprints.gather(results), Fingerprints.join(parts), Fingerprints.arrays, Fingerprints.starts, 
      Fingerprints.of(clip), fingerprint_parts(table cache shard=), load_fingerprints(table cache)]
  bcn_mm.corpus.rules: [CLIPS_AT_ONCE, CANDIDATES, Rule(known threshold), Rule.codes(prints), Rule.build_index(codes), 
      Rule.radius, Rule.distances(prints clip known), Rule.matches(prints ignored), OverlapRule(known threshold), 
      OverlapRule.SHARE, OverlapRule.PROBED_CELLS, OverlapRule.LEAST_CODES_A_CELL, OverlapRule.codes(prints), 
      OverlapRule.build_index(codes), OverlapRule.radius, OverlapRule.distances(prints clip known), PaperRule(known 
      threshold), PaperRule.TABLES, PaperRule.codes(prints), PaperRule.build_index(codes), PaperRule.radius, 
      PaperRule.distances(prints clip known), RULES, 'RULES[overlap]', 'RULES[paper]']
  bcn_mm.corpus.sampling: [MILLISECONDS, uniform_sections(length sampling), write_clips(videos out sampling)]
  bcn_mm.corpus.settings: [THRESHOLDS, LARGEST_THRESHOLDS, DedupSettings(rule= threshold=), DedupSettings.rule, 
      DedupSettings.threshold, DedupSettings.bits, Sampling(clips= seconds= shortest=), Sampling.clips, Sampling.seconds,
    Sampling.shortest, Politeness(workers= rate= retries= backoff=), Politeness.workers, Politeness.rate, 
      Politeness.retries, Politeness.backoff]
  bcn_mm.corpus.statistics: [corpus_statistics(listed kept)]
  bcn_mm.corpus.status: [DONE, DEAD, FAILED, StatusLog(path), StatusLog.__iter__(), StatusLog.add(entry)]
  bcn_mm.corpus.vocabulary: [NAME_COLUMNS, LINE_FORMS, CAMEL_CASE, merge_queries(paths), normalise(name)]
  bcn_mm.datasets: [CentreCropResize, ClipShape, DecodeListedFrames, DecodeRandomClip, DecodeUniformClips, LabelledClips,
    MultiScaleCropResize, RandomMirror, VideoViews, WebCorpusDataset, collate_clips, collate_labelled]
  bcn_mm.datasets.corpus: [WebCorpusDataset(path format prototypes pipeline clip= max_unreadable=), 
      WebCorpusDataset.unreadable, WebCorpusDataset.__len__(), WebCorpusDataset.__getitem__(key), collate_clips(samples)]
  bcn_mm.datasets.labelled: [FILE_OPENERS, FILE_DECODERS, DecodeListedFrames(), DecodeListedFrames.__call__(results), 
      collate_labelled(samples), LabelledClips(table rows pipeline), LabelledClips.collate, LabelledClips.__len__(), 
      LabelledClips.__getitem__(key)]
  bcn_mm.datasets.transforms: [ClipShape(length= interval= size= short_side=), ClipShape.length, ClipShape.interval, 
      ClipShape.size, ClipShape.short_side, ClipShape.last_start(frame_count), ClipShape.indices(starts frame_count), 
      DecodeRandomClip(), DecodeRandomClip.__call__(sample), DecodeUniformClips(views=), 
      DecodeUniformClips.__call__(sample), MultiScaleCropResize(scales= max_distortion=), 
      MultiScaleCropResize.__call__(sample), CentreCropResize(scale=), CentreCropResize.__call__(sample), 
      RandomMirror(probability=), RandomMirror.__call__(sample)]
  bcn_mm.datasets.views: [VideoViews(table shape views), VideoViews.__len__(), VideoViews.__getitem__(row), 
      VideoViews.collate(items)]
  bcn_mm.diagnosis: []
  bcn_mm.diagnosis.accuracy: [accuracy_curve(checkpoint benchmark * workers)]
  bcn_mm.diagnosis.examples: [MOST_TITLES, FEWEST_TITLES, EXAMPLES_PER_BRANCH, FRAMES, CLASSES_SHOWN, 
      title_clusters(corpus text query * with_titles), corrected_clips(probe corpus text truth frames_folder)]
  bcn_mm.diagnosis.probe: [THRESHOLDS, Probe(rows query_logits text_logits labels text_targets prototype_query settings),
    Probe.rows, Probe.query_logits, Probe.text_logits, Probe.labels, Probe.text_targets, Probe.prototype_query, 
      Probe.settings, Probe.calibrate(), Probe.refined_queries(), Probe.threshold_sweep(), probe_corpus(encoder corpus 
      text * clips workers)]
  bcn_mm.diagnosis.truth: [NOISES, read_truth(path corpus), concept_shares(primary concepts), compare_targets(probe 
      truth corpus text)]
  bcn_mm.engine: [AtomicCheckpointHook, CalibrationMonitorHook, EpochResumeHook, KeyedEpochSampler, KeyedSampler, 
      RunningTargetsHook, SnapshotHook, StageSwitchHook, TwoGroupConstructor, TwoStageLoop]
  bcn_mm.engine.checkpoint: [RUN_KEY, DEFAULT_NAME, AtomicCheckpointHook(interval= path=), AtomicCheckpointHook.priority,
    AtomicCheckpointHook.before_run(runner), AtomicCheckpointHook.after_train_iter(runner batch_idx data_batch= 
      outputs=), AtomicCheckpointHook.after_train(runner), AtomicCheckpointHook.after_load_checkpoint(runner checkpoint),
    checkpoint_path(configured work_dir), load_checkpoint(path)]
  bcn_mm.engine.config: [MMACTION_PREFIX, LOCATION_KEYS, load_config(path overrides=), parse_options(options), 
      training_settings(config)]
  bcn_mm.engine.console: [PACKAGE, ROUTINE_WARNINGS, QuietRunner(model work_dir train_dataloader= val_dataloader= 
      test_dataloader= train_cfg= val_cfg= test_cfg= auto_scale_lr= optim_wrapper= param_scheduler= val_evaluator= 
      test_evaluator= default_hooks= custom_hooks= data_preprocessor= load_from= resume= launcher= env_cfg= 
      log_processor= log_level= visualizer= default_scope= randomness= experiment_name= cfg=), 
      QuietRunner.build_logger(), QuietRunner.train()]
  bcn_mm.engine.distributed: [PATIENCE, SLURM_VARIABLES, detect_launcher(), join(launcher), local_processes(), 
      split_batch(total most_at_once), AnyDeviceDataParallel(module device_ids)]
  bcn_mm.engine.epoch_resume: [EpochResumeHook(path=), EpochResumeHook.priority, 
      EpochResumeHook.before_train_iter(runner batch_idx data_batch=), EpochResumeHook.after_train_epoch(runner)]
  bcn_mm.engine.export: [export_backbone(checkpoint out)]
  bcn_mm.engine.loop: [TwoStageLoop(runner dataloader first second total_batch stages=), TwoStageLoop.iter, 
      TwoStageLoop.epoch, TwoStageLoop.stage, TwoStageLoop.run(), bare_model(runner), seed_step(runner)]
  bcn_mm.engine.monitor: [CHECKPOINT_KEY, CalibrationMonitorHook(), CalibrationMonitorHook.after_train_iter(runner 
      batch_idx data_batch= outputs=), CalibrationMonitorHook.before_save_checkpoint(runner checkpoint), 
      CalibrationMonitorHook.after_load_checkpoint(runner checkpoint), firing_rates(curves)]
  bcn_mm.engine.optimizer: [TwoGroupConstructor(optim_wrapper_cfg paramwise_cfg=), TwoGroupConstructor.add_params(params
      module)]
  bcn_mm.engine.resources: [make_runner(config), configure_process(threads workers)]
  bcn_mm.engine.running_targets: [CHECKPOINT_KEY, RunningTargetsHook(), RunningTargetsHook.before_run(runner), 
      RunningTargetsHook.before_train_iter(runner batch_idx data_batch=), RunningTargetsHook.after_train_iter(runner 
      batch_idx data_batch= outputs=), RunningTargetsHook.before_save_checkpoint(runner checkpoint), 
      RunningTargetsHook.after_load_checkpoint(runner checkpoint)]
  bcn_mm.engine.sampler: [KeyedSampler(dataset seed), KeyedSampler.iterations_per_epoch(batch_size), 
      KeyedSampler.seek(iterations batch_size), KeyedSampler.__len__(), KeyedSampler.__iter__(), 
      KeyedEpochSampler(dataset seed step_clips=), KeyedEpochSampler.__iter__()]
  bcn_mm.engine.schedule: [StageSchedule(lr epochs= iterations= decay= step_iterations= step_factor= warmup= nesterov= 
      max_grad_norm=), StageSchedule.lr, StageSchedule.epochs, StageSchedule.iterations, StageSchedule.decay, 
      StageSchedule.step_iterations, StageSchedule.step_factor, StageSchedule.warmup, StageSchedule.nesterov, 
      StageSchedule.max_grad_norm, StageSchedule.length(iterations_per_epoch), StageSchedule.learning_rate(iteration 
      length)]
  bcn_mm.engine.snapshots: [CHECKPOINT_KEY, SnapshotHook(count), SnapshotHook.before_train_iter(runner batch_idx 
      data_batch=), SnapshotHook.before_save_checkpoint(runner checkpoint), SnapshotHook.after_load_checkpoint(runner 
      checkpoint)]
  bcn_mm.engine.stage_switch: [StageSwitchHook(), StageSwitchHook.priority, StageSwitchHook.before_train_iter(runner 
      batch_idx data_batch=)]
  bcn_mm.engine.supervised: [USUAL_GPUS, HELD_OUT_KEYS, train_supervised(config clips backbone=), 
      build_supervised_runner(config clips), total_batch(config), load_trained(config checkpoint)]
  bcn_mm.engine.train: [UNREADABLE_FILE, train(config), build_runner(config)]
  bcn_mm.evaluation: [knn, linear_svm]
  bcn_mm.evaluation.benchmark: [evaluate(checkpoint benchmarks * workers=), read_benchmark(benchmark), 
      evaluate_encoder(encoder name benchmark workers)]
  bcn_mm.evaluation.classifier: [fine_tune(config name benchmark pretrained), run_baseline(config name benchmark 
      checkpoint=)]
  bcn_mm.evaluation.features: [PIXELS_PER_BATCH, VideoEncoder(path * with_head=), VideoEncoder.hashes, 
      VideoEncoder.extract(table * views= interval= workers=), embed_videos(model table shape * views workers), 
      videos_per_batch(shape views), save_features(path table features weights_digest)]
  bcn_mm.evaluation.inference: [VideoRows(values failures), VideoRows.values, VideoRows.failures, VideoRows.readable, 
      map_videos(videos compute * batch_size workers), digest_weights(weights)]
  bcn_mm.evaluation.knn: [knn(train_features train_labels test_features * neighbours= temperature=)]
  bcn_mm.evaluation.linear: [TOP, score_split(table features readable classify * split), rank_classes(table split rows 
      scores * trained)]
  bcn_mm.evaluation.settings: [LinearProtocol(views= interval= splits= cost= neighbours=), LinearProtocol.views, 
      LinearProtocol.interval, LinearProtocol.splits, LinearProtocol.cost, LinearProtocol.neighbours, Benchmark(path 
      format classes= protocol=), Benchmark.path, Benchmark.format, Benchmark.classes, Benchmark.protocol]
  bcn_mm.evaluation.squared_hinge: [BLOCK_ROWS, SPARSE_SHARE, TOLERANCE, INEXACTNESS, NEWTON_STEPS, GRADIENT_STEPS, 
      LENGTH_STEPS, fit_hyperplanes(features members cost)]
  bcn_mm.evaluation.statistics: [ALPHA, SMALLEST_P, Outcomes(values groups weights), Outcomes.values, Outcomes.groups, 
      Outcomes.weights, Estimate(mean errors), Estimate.mean, Estimate.errors, Estimate.margin(alpha=), 
      Estimate.interval, Estimate.p_value, estimate(benchmarks), over_seeds(values), holm(p_values)]
  bcn_mm.evaluation.svm: [linear_svm(train_features train_labels test_features * cost=)]
  bcn_mm.formats: [READERS, 'READERS[corpus]', 'READERS[folders]', 'READERS[hmdb51]', 'READERS[kinetics]', 'READERS[list]',
    'READERS[pack]', 'READERS[ssv1]', 'READERS[ssv2]', 'READERS[ucf101]', 'READERS[yovo]', read_dataset(path format * 
      classes=), ClipTable, read_dataset]
  bcn_mm.formats.captions: [MEDIA_SUFFIXES, Collection(videos captions), Collection.videos, Collection.captions, 
      Collection.ids, read_visualsearch(root part), write_visualsearch(root collection), read_caption_file(path), 
      read_msrvtt(root part), read_tgif(root part), read_conceptual(path part), CAPTION_READERS, 'CAPTION_READERS[conceptual]',
    'CAPTION_READERS[msrvtt]', 'CAPTION_READERS[tgif]', 'CAPTION_READERS[visualsearch]', read_collection(path format 
      part=), read_plain_folder(root)]
  bcn_mm.formats.clip_table: [TEXT, PARTS, UNLABELLED, OPPOSITES, ClipTable(root classes clips), ClipTable.root, 
      ClipTable.classes, ClipTable.clips, ClipTable.__len__(), ClipTable.splits, ClipTable.rows(part split=), 
      ClipTable.held_out(split=), ClipTable.for_evaluation(), ClipTable.take(rows), ClipTable.sources(), 
      ClipTable.mirrored_labels(), ClipTable.segment(row short_side=), ClipTable.clip(row short_side=), 
      ClipTable.found(), ClipTable.checked(time_limit=), ClipTable.count_frames(), ClipTable.unreadable(), 
      ClipTable.digest(), ClipTable.video_state(), ClipTable.restrict(classes), ClipTable.summary(split=), 
      with_arrow_text(clips), digest_frame(frame)]
  bcn_mm.formats.columns: [save_columns(table folder), map_columns(folder kinds), text_buffers(column)]
  bcn_mm.formats.corpus: [DEFAULT_NAMES, TIME_COLUMNS, read_corpus(path), read_titles(path), search_form(query)]
  bcn_mm.formats.feature_store: [SHAPE, IDS, VALUES, FLOAT, FeatureStore(folder), FeatureStore.rows_of(ids), 
      FeatureStore.read(rows), write_store(folder blocks about)]
  bcn_mm.formats.folders: [VIDEO_SUFFIXES, read_folders(root), find_videos(folder), read_loose_videos(paths * 
      keep_missing=)]
  bcn_mm.formats.hmdb51: [LISTS, VIDEOS, LIST_NAME, LIST_LINE, FLAG_PARTS, read_hmdb51(root)]
  bcn_mm.formats.kinetics: [COLUMNS, read_kinetics(path)]
  bcn_mm.formats.list_files: [LINE, SPLIT_IN_NAME, MOST_CLASSES, read_lists(path)]
  bcn_mm.formats.listing: [PART_NAMES, walk(root), only_file(root files description), label_of(name labels file line), 
      labels_by_name(classes), Listing(root), Listing.add(clip video label * part split= source), Listing.table(classes 
      group_suffix=)]
  bcn_mm.formats.packed: [PackedTable(root classes clips shards content_digest), PackedTable.shards, 
      PackedTable.content_digest, PackedTable.clip(row short_side=), PackedTable.count_frames(), PackedTable.seconds(), 
      PackedTable.found(), PackedTable.digest(), PackedTable.video_state(), pack_parts(table folder settings shard=), 
      write_pack(table folder settings), write_selection(source rows folder), read_pack(folder)]
  bcn_mm.formats.something: [V1_LINE, read_ssv1(root), read_ssv2(root)]
  bcn_mm.formats.tables: [OPENERS, 'OPENERS[.xlsx]', 'OPENERS[.parquet]', TABLE_SUFFIXES, CHUNK_ROWS, read_table(path 
      required optional=), find_column(path names)]
  bcn_mm.formats.tables.delimited: [SEPARATORS, LONGEST_HEADER, open_delimited(path required)]
  bcn_mm.formats.tables.parquet: [open_parquet(path required)]
  bcn_mm.formats.tables.sheet: [HEADER_WITHIN_LINES, Sheet(header_line header rows), Sheet.header_line, Sheet.header, 
      Sheet.rows, NotText, column_names(cells), no_header(path required candidates), as_text(value)]
  bcn_mm.formats.tables.workbook: [open_workbook(path required)]
  bcn_mm.formats.text_files: [NOT_UTF8, QUOTED_CELL, read_lines(path), numbered_lines(path), plain_sentence(text), 
      unquote(cell), read_json(path kind=)]
  bcn_mm.formats.trecvid: [MOST_SHOTS, TOPIC_PREFIX, XML_ROOT, XML_RUN, XML_TOPIC, DTD, NOT_IN_XML, Judgment(stratum 
      relevance), Judgment.stratum, Judgment.relevance, read_topics(path), read_qrels(path), read_run(path), 
      write_run(path run * tag attributes= seconds=)]
  bcn_mm.formats.ucf101: [LISTS, VIDEOS, CLASS_INDEX, LIST_NAME, CLASS_LINE, LIST_LINE, read_ucf101(path)]
  bcn_mm.formats.yovo: [CLIPS, QUERIES, IDS, TITLES, VIDEOS, VIDEO_ID, SECONDS, CELLS, CLIP_LINE, SECTION_NAME, 
      FILES_AT_ONCE, read_yovo(path), write_yovo(folder part queries clips)]
  bcn_mm.models: [BCNHead, BCNRecognizer, CPDHead, ClipPreprocessor, InfoNCELoss, LGDResNet3d, ShallowResNetTSM, 
      SoftTargetLoss, TitleEmbeddingHead, TitleRegressionLoss, TripletRankingLoss]
  bcn_mm.models.bcn_head: [SOFT_TARGET_LOSS, NO_CALIBRATION, BCNHead(* loss_query= loss_text= hard_text_targets= 
      calibration=), BCNHead.forward(maps), BCNHead.loss(maps supervision), BCNHead.loss_by_logits(logits supervision), 
      BCNHead.predict(maps data_samples)]
  bcn_mm.models.compat: []
  bcn_mm.models.cpd_head: [MemoryBank(clips channels * momentum temperature), MemoryBank.vectors, MemoryBank.log_mean, 
      MemoryBank.loss(embeddings candidates), MemoryBank.update(clips embeddings), CPDHead(* text_model= text_layers= 
      text_lr= embed_channels= hidden_channels= negatives= temperature= momentum=), CPDHead.init_weights(), 
      CPDHead.constant_learning_rates(), CPDHead.forward(maps), CPDHead.embed_titles(titles), CPDHead.loss(maps 
      supervision)]
  bcn_mm.models.embedding_head: [TitleEmbeddingHead(loss_text embed_channels=), TitleEmbeddingHead.forward(maps), 
      TitleEmbeddingHead.loss(maps supervision)]
  bcn_mm.models.exported: [KIND, load_from_safetensors(filename map_location=)]
  bcn_mm.models.lgd: [LGDResNet3d(depth= * init_cfg=)]
  bcn_mm.models.losses: [SoftTargetLoss(loss_weight=), TitleRegressionLoss(loss_weight=), TripletRankingLoss(margin= 
      loss_weight=), InfoNCELoss(temperature= loss_weight=)]
  bcn_mm.models.preprocessor: [ClipPreprocessor(mean= std=), ClipPreprocessor.mean, ClipPreprocessor.scale, 
      ClipPreprocessor.forward(data training=)]
  bcn_mm.models.pretext_head: [PretextHead(in_channels= * num_clips= num_queries= num_prototypes= title_channels= 
      dropout_ratio= init_std=), PretextHead.constant_learning_rates(), PretextHead.pool(maps), 
      PretextHead.projection(out_channels), PretextHead.loss(maps supervision)]
  bcn_mm.models.recognizer: [BCNRecognizer(backbone cls_head= data_preprocessor=), BCNRecognizer.loss(inputs 
      data_samples= * supervision), BCNRecognizer.embed(inputs)]
  bcn_mm.models.shallow_tsm: [ShallowResNetTSM(depth num_segments= is_shift= non_local= non_local_cfg= shift_div= 
      shift_place= temporal_pool= pretrained2d=), ShallowResNetTSM.make_temporal_shift()]
  bcn_mm.networks: []
  bcn_mm.networks.folding: [fold_batch_norm(network)]
  bcn_mm.networks.lgd: [STAGE_BLOCKS, BN_MOMENTUM, global_average(maps), LowRankProjection(in_channels out_channels 
      reduction gain=), LGDBlock(in_channels global_channels width * stride expansion reduction), LGDBlock.forward(maps 
      context), LGDNetwork(depth= * stage_blocks= base_channels= expansion= reduction=), LGDNetwork.forward(clips)]
  bcn_mm.reporting: []
  bcn_mm.reporting.ablations: [table2(results), table3(results), knn_table(results), ablation_metrics(results)]
  bcn_mm.reporting.claim_tables: [NOTES, verdicts(findings description known_rows), gaps_by_benchmark(findings headings),
    published_gap(finding)]
  bcn_mm.reporting.claims: [FEWEST_SEEDS, SUPPORTED, CONTRADICTED, INCONCLUSIVE, Claim(claim better worse benchmarks= 
      published=), Claim.claim, Claim.better, Claim.worse, Claim.benchmarks, Claim.published, Claim.covers(dataset), 
      Claim.published_gaps(), Finding(claim pairs gap p_value=), Finding.claim, Finding.pairs, Finding.gap, 
      Finding.p_value, Finding.seeds, Finding.verdict, Finding.sources(), judge(claims rows)]
  bcn_mm.reporting.comparisons: [PROTOCOLS, Comparison(setup records datasets=), Comparison.setup, Comparison.records, 
      Comparison.datasets, Comparison.on(dataset), comparison_table(number description headings ours)]
  bcn_mm.reporting.corpora: [COLUMNS, CountedCorpus(name path record), CountedCorpus.name, CountedCorpus.path, 
      CountedCorpus.record, table1(description corpora)]
  bcn_mm.reporting.diagnosis: [SEEN, TARGET_NOTES, Diagnosed(key corpus seeds), Diagnosed.key, Diagnosed.corpus, 
      Diagnosed.seeds, Diagnosed.first, Diagnosed.label, Diagnosed.rates(branch), diagnosis_tables(runs description)]
  bcn_mm.reporting.export: [LATEX, to_csv(table), to_latex(table)]
  bcn_mm.reporting.figures: []
  bcn_mm.reporting.figures.classes: [AT_EACH_END, IN_MATRIX, class_pictures(before after heading), confusions(records)]
  bcn_mm.reporting.figures.content: [MARKERS, BARS, content_pictures(run)]
  bcn_mm.reporting.figures.forest: [COLOURS, claim_pictures(findings)]
  bcn_mm.reporting.figures.picture: [STYLE, BLUE, ORANGE, GREEN, RED, GREY, Picture(name caption inches draw), 
      Picture.name, Picture.caption, Picture.inches, Picture.draw, Picture.save(folder footer), shorten(text width=)]
  bcn_mm.reporting.figures.training: [training_pictures(run)]
  bcn_mm.reporting.markdown: [MARKUP, escape(text), table(header rows * text_columns=), join(blocks), bullets(lines)]
  bcn_mm.reporting.notes: [protocol_notes(results rows), calibration_notes(results rows), seed_note(records), 
      coverage(record)]
  bcn_mm.reporting.pages: [PAGES, ORIGIN, page(tables), index(description pages captions)]
  bcn_mm.reporting.published: [Setup(approach protocol pretraining backbone), Setup.approach, Setup.protocol, 
      Setup.pretraining, Setup.backbone, PublishedTable(citation columns rows), PublishedTable.citation, 
      PublishedTable.columns, PublishedTable.rows, PublishedTable.cell(setup column), PublishedTable.named(), 
      load_published(), published_table(number), published_retrieval(), published_gaps(better worse), 
      dataset_name(dataset), column_headings(heading column * with_metric)]
  bcn_mm.reporting.results: [MethodResults(key records planned=), MethodResults.key, MethodResults.records, 
      MethodResults.planned, MethodResults.method, MethodResults.name, MethodResults.head, MethodResults.iterations, 
      MethodResults.uses, MethodResults.appears_in(table), MethodResults.on(dataset), MethodResults.accuracy(dataset 
      metric), MethodResults.firing_rates(branch), Results(description headings methods), Results.description, 
      Results.headings, Results.methods, Results.rows(table), Results.label(method), Results.example(dataset)]
  bcn_mm.reporting.retrieval: [CAPTION_METRICS, RetrievalRow(name features records), RetrievalRow.name, 
      RetrievalRow.features, RetrievalRow.records, RetrievalRow.cell(test metric=), RetrievalRow.line(columns), 
      RetrievalResults(key description searched captioned rows by_features), RetrievalResults.key, 
      RetrievalResults.description, RetrievalResults.searched, RetrievalResults.captioned, RetrievalResults.rows, 
      RetrievalResults.by_features, RetrievalResults.tables()]
  bcn_mm.reporting.scores: [TOP, accuracy(records metric=), chance(record guesses), pair_by_seed(first second), 
      gap(benchmarks)]
  bcn_mm.reporting.table: [NOT_RUN, NO_FIGURE, Cell(text value= interval= sources= citation=), Cell.text, Cell.value, 
      Cell.interval, Cell.sources, Cell.citation, Table(name title introduction header rows notes= text_columns=), 
      Table.name, Table.title, Table.introduction, Table.header, Table.rows, Table.notes, Table.text_columns, 
      measured(text value sources interval=), estimated(estimate sources * signed=), rate(shares sources)]
  bcn_mm.retrieval: []
  bcn_mm.retrieval.bert: [InnerLayerEncoder(name tokens), InnerLayerEncoder.revision, InnerLayerEncoder.encode(titles)]
  bcn_mm.retrieval.checkpoint: [KIND, VECTORS, Trained(model features run), Trained.model, Trained.features, Trained.run,
    Trained.save(path), Trained.load(path), read_model_header(path)]
  bcn_mm.retrieval.encoders: [Sentences(texts bert=), Sentences.texts, Sentences.bert, Sentences.tokens, 
      SentenceEncoder(words= * ignored= first=), SentenceEncoder.needs_vectors, SentenceEncoder.width, 
      SentenceEncoder.place, SentenceEncoder.knows(text), SentenceEncoder.known(sentences), SentenceEncoder.padded(rows),
    BagOfWords(lexicon), BagOfWords.forward(sentences), MeanWord2Vec(lexicon), MeanWord2Vec.needs_vectors, 
      MeanWord2Vec.vectors, MeanWord2Vec.forward(sentences), MeanWord2Vec.distinct_vectors(sentences), NetVLAD(lexicon *
      clusters=), NetVLAD.forward(sentences), BiGRU(lexicon * units= bidirectional=), BiGRU.needs_vectors, BiGRU.START, 
      BiGRU.END, BiGRU.UNKNOWN, BiGRU.FIRST_WORD, BiGRU.forward(sentences), FrozenBERT(lexicon * model= tokens=), 
      FrozenBERT.knows(text), FrozenBERT.forward(sentences), ENCODERS, 'ENCODERS[BagOfWords]', 'ENCODERS[MeanWord2Vec]', 'ENCODERS[NetVLAD]',
    'ENCODERS[BiGRU]', 'ENCODERS[FrozenBERT]']
  bcn_mm.retrieval.evaluate: [Examination(name test sources library), Examination.record(method models run_files)]
  bcn_mm.retrieval.extractors: [VIDEOS_AT_ONCE, PIXELS_AT_ONCE, Extractor(source), Extractor.digest, Extractor.weights(),
    Extractor.extract(table workers), ImageModel(source), ImageModel.weights(), ImageModel.extract(table workers), 
      PretrainedBackbone(source), PretrainedBackbone.weights(), PretrainedBackbone.extract(table workers), 
      Recognizer(source), Recognizer.weights(), Recognizer.extract(table workers), make_extractor(source)]
  bcn_mm.retrieval.features: [PART_VIDEOS, VIDEOS_AT_ONCE, NAMED_FAILURES, VideoFeatures(stores listed), 
      VideoFeatures.__len__(), VideoFeatures.__getitem__(videos), VideoFeatures.blocks(), VideoFeatures.digest(), 
      FeatureLibrary(cache workers=), FeatureLibrary.of(collection sources ids=), FeatureLibrary.identities(sources), 
      FeatureLibrary.extractor(source), extract_store(videos extractor folder workers)]
  bcn_mm.retrieval.index: [VECTORS, SCORES_AT_ONCE, BLOCK_BYTES, LONGEST_QUERY, build_index(collection models folder 
      library), check_features(path trained library), Index(folder), Index.models, Index.problem(query), 
      Index.search(queries top), top_matches(vectors queries top), best_rows(scores top)]
  bcn_mm.retrieval.model: [ROWS_AT_ONCE, SEA(* encoders lexicon video_width space= dropout= margin=), 
      SEA.space_inputs(widths), SEA.text_spaces(sentences), SEA.video_spaces(features), SEA.loss(sentences features 
      videos), SEA.knows(text), SEA.embed_texts(texts), SEA.embed_videos(features), W2VVPlusPlus(* encoders lexicon 
      video_width space= dropout= margin=), W2VVPlusPlus.space_inputs(widths), NETWORKS, 'NETWORKS[SEA]', 'NETWORKS[W2VVPlusPlus]',
    SentenceSet(model texts cache=), SentenceSet.__len__(), SentenceSet.__getitem__(rows), 
      hardest_negative_loss(similarities same_video margin), build_model(spec lexicon video_width), needs_vectors(spec)]
  bcn_mm.retrieval.page: [THUMBNAIL_SIDE, MOST_THUMBNAILS, HEAD, write_page(path results)]
  bcn_mm.retrieval.pairs: [Pairs(collections features), Pairs.__len__(), Pairs.features_of(videos), Pairs.digest(), 
      usable_captions(collection features), own_ranks(scores own)]
  bcn_mm.retrieval.scoring: [RELEVANT_PRIOR, JUDGED_PRIOR, CUTOFFS, RECALL_STEPS, ALL, AT_RECALL, score_run(qrels run)]
  bcn_mm.retrieval.selection: [CHECKPOINT_KEY, Trainee(model), Trainee.init_weights(), Trainee.forward(mode=), 
      BestEpochHook(validate schedule), BestEpochHook.best_epoch, BestEpochHook.before_train(runner), 
      BestEpochHook.after_train_epoch(runner), BestEpochHook.after_train(runner), 
      BestEpochHook.before_save_checkpoint(runner checkpoint), BestEpochHook.after_load_checkpoint(runner checkpoint)]
  bcn_mm.retrieval.settings: [CaptionedSet(path format part=), CaptionedSet.path, CaptionedSet.format, CaptionedSet.part,
    TestSet(path format part= heading= topics= qrels=), TestSet.heading, TestSet.topics, TestSet.qrels, 
      FeatureSource(name= stores= image_model= checkpoint= config= samples= resize=), FeatureSource.name, 
      FeatureSource.stores, FeatureSource.image_model, FeatureSource.checkpoint, FeatureSource.config, 
      FeatureSource.samples, FeatureSource.resize, RetrievalData(train val features pretrain= tests= word_vectors=), 
      RetrievalData.train, RetrievalData.val, RetrievalData.features, RetrievalData.pretrain, RetrievalData.tests, 
      RetrievalData.word_vectors, WordSettings(least_count= width= keep=), WordSettings.least_count, WordSettings.width, 
      WordSettings.keep, Schedule(epochs= batch_size= decay= halve_after= stop_after=), Schedule.epochs, 
      Schedule.batch_size, Schedule.decay, Schedule.halve_after, Schedule.stop_after]
  bcn_mm.retrieval.train: [SETTINGS, MODEL_FILE, Training(config library lexicons=), Training.hashes, Training.run()]
  bcn_mm.retrieval.words: [STOP_WORDS, WORD2VEC_TOKENS, WORD2VEC_EPOCHS, tokenise(text), Lexicon(frequent embedded 
      vectors), Lexicon.frequent, Lexicon.embedded, Lexicon.vectors, build_lexicon(captions settings * with_vectors 
      given seed)]
  bcn_mm.study: []
  bcn_mm.study.catalogue: [RETRIEVAL, Entry(row path configs checkpoint corpus dataset= kind=), Entry.row, Entry.path, 
      Entry.configs, Entry.checkpoint, Entry.corpus, Entry.dataset, Entry.kind, transfer_row(method corpus protocol), 
      baseline_row(key), catalogue(params), load_rows(params * only=), load_retrieval_rows(params)]
  bcn_mm.study.comparisons: [run_transfer(params group method seed), run_baseline_seeds(params key), 
      supervised_config(params name seed log_folder)]
  bcn_mm.study.corpora: [remove_copies(params name), fingerprint_share(params name shard), record_corpus(params name)]
  bcn_mm.study.create: [PACKAGE, TEMPLATE_PATTERNS, CODE_LINK, IGNORED, create_study(folder), check_code_link(folder)]
  bcn_mm.study.diagnose: [diagnose(params group method seed)]
  bcn_mm.study.doctor: [TRIAL_CLIPS, TRIAL_SECONDS, GUESSED_BYTES_PER_SQUARED_SIDE, TITLE_FEATURE_BYTES, FORWARD_SHARE, 
      Finding(state clips pack_bytes pack_seconds= listed= problem=), Finding.state, Finding.clips, Finding.pack_bytes, 
      Finding.pack_seconds, Finding.listed, Finding.problem, examine(params)]
  bcn_mm.study.explain: [explain(params table_name row_name column_name)]
  bcn_mm.study.params: [ABLATION_GROUPS, Params(profile description root launch seeds generate corpora benchmarks pack 
      dedup text ablations methods recipe calibration comparisons diagnosis retrieval claims), Params.profile, 
      Params.description, Params.root, Params.launch, Params.seeds, Params.generate, Params.corpora, Params.benchmarks, 
      Params.pack, Params.dedup, Params.text, Params.ablations, Params.methods, Params.recipe, Params.calibration, 
      Params.comparisons, Params.diagnosis, Params.retrieval, Params.claims, Params.data, Params.work, Params.reports, 
      Params.corpus_of(group), Params.prototypes(corpus), Params.fingerprints, Params.leakage(corpus), 
      Params.corpus_record(corpus), Params.listed_pack(corpus), Params.corpus_pack(corpus), Params.benchmark_pack(name), 
      Params.packed_benchmark(name), Params.config(name), Params.checkpoint(group seed method), Params.record(group seed
      method dataset), Params.transfer_records(group method seed), Params.baseline_records(key), 
      Params.diagnosis_record(group method seed), Params.retrieval_model(study seed model), 
      Params.retrieval_record(study seed row test), Params.claims_file(name), entry(section key name), load_params(path)]
  bcn_mm.study.prepare: [generate_data(params), corpus_to_pack(params name), benchmark_to_pack(params name), 
      read_source(params source)]
  bcn_mm.study.report: [CORPORA, ABLATIONS, METRICS_FILE, CURVES, Report(params), Report.table(number), 
      Report.table_texts(numbers), Report.retrieval_texts(studies), Report.summary_texts(), Report.write_tables(numbers),
    Report.write_retrieval(studies), Report.write_summary(), Report.pages, Report.pictures]
  bcn_mm.study.resume: [TRAINING_CODE, FINISHED, LOCK_FILE, resume_folder(work stage inputs)]
  bcn_mm.study.retrieval: [retrieval_config(params key path seed), run_study(params key), train_config(config), 
      evaluate_model(config model folder)]
  bcn_mm.study.retrieval_report: [retrieval_results(params key records)]
  bcn_mm.study.runs: [profile_config(params path group=), train_method(params group method seed), evaluate_group(params 
      group seed), evaluate_config(config checkpoint record_paths)]
  bcn_mm.study.schema: [FROM_SCRATCH, FIRST_STAGE, SECOND_STAGE, Source(path format watch classes=), Source.path, 
      Source.format, Source.watch, Source.classes, CorpusParams(name source expected_clips= truth=), CorpusParams.name, 
      CorpusParams.source, CorpusParams.expected_clips, CorpusParams.truth, BenchmarkParams(heading source table= 
      finetune= expected_clips= protocol=), BenchmarkParams.heading, BenchmarkParams.source, BenchmarkParams.table, 
      BenchmarkParams.finetune, BenchmarkParams.expected_clips, BenchmarkParams.protocol, Generated(seed web stand_ins 
      variants= captioned=), Generated.seed, Generated.web, Generated.stand_ins, Generated.variants, Generated.captioned,
    Methods(from_scratch first_stage second_stage), Methods.from_scratch, Methods.first_stage, Methods.second_stage, 
      Methods.of_group(group), Packs(corpora benchmarks), Packs.corpora, Packs.benchmarks, Ablations(corpus benchmarks), 
      Ablations.corpus, Ablations.benchmarks, Pretraining(method corpus), Pretraining.method, Pretraining.corpus, 
      Transfer(method group protocols), Transfer.method, Transfer.group, Transfer.protocols, Baseline(name backbone 
      pretraining benchmark config checkpoint= splits=), Baseline.name, Baseline.backbone, Baseline.pretraining, 
      Baseline.benchmark, Baseline.config, Baseline.checkpoint, Baseline.splits, Comparisons(tables backbone pretrain 
      method_recipes transfer supervised_recipe baselines), Comparisons.tables, Comparisons.backbone, 
      Comparisons.pretrain, Comparisons.method_recipes, Comparisons.transfer, Comparisons.supervised_recipe, 
      Comparisons.baselines, Run(method group), Run.method, Run.group, Diagnosis(runs snapshots clips= query= 
      show_content=), Diagnosis.runs, Diagnosis.snapshots, Diagnosis.clips, Diagnosis.query, Diagnosis.show_content, 
      Fusion(name models), Fusion.name, Fusion.models, RetrievalStudy(description watch weights data models fusions= 
      by_features= recipe=), RetrievalStudy.description, RetrievalStudy.watch, RetrievalStudy.weights, 
      RetrievalStudy.data, RetrievalStudy.models, RetrievalStudy.fusions, RetrievalStudy.by_features, 
      RetrievalStudy.recipe, RetrievalStudy.rows]
  bcn_mm.study.verify: [verify(params)]
  bcn_mm.synthetic: []
  bcn_mm.synthetic.captioned: [FOLDER, FIRST_TOPIC, CAPTIONS_A_VIDEO, WORDINGS, OMISSION, STRATA, 
      CaptionedSettings(train val test gifs images shots topics), CaptionedSettings.train, CaptionedSettings.val, 
      CaptionedSettings.test, CaptionedSettings.gifs, CaptionedSettings.images, CaptionedSettings.shots, 
      CaptionedSettings.topics, plan_captioned(folder seed settings)]
  bcn_mm.synthetic.generate: [generate(folder * seed web stand_ins variants= captioned=)]
  bcn_mm.synthetic.render: [FRAMES, HEIGHT, WIDTH, RATE, OUTLINES, 'OUTLINES[disc]', 'OUTLINES[ring]', 'OUTLINES[triangle]',
    'OUTLINES[cross]', 'OUTLINES[bar]', 'OUTLINES[pair]', SWINGS, Shot(video concept scene look take shake= 
      first_frame=), Shot.video, Shot.concept, Shot.scene, Shot.look, Shot.take, Shot.shake, Shot.first_frame, 
      write_shot(folder shot), render(shot)]
  bcn_mm.synthetic.stand_ins: [CLIPS_PER_GROUP, SPLITS, HANDHELD_SHAKE, StandInSize(classes train test), 
      StandInSize.classes, StandInSize.train, StandInSize.test, plan_k400(folder seed size), plan_hmdb51(folder seed 
      size), plan_ucf101(folder seed size), plan_ssv1(folder seed size), plan_ssv2(folder seed size), STAND_INS, 'STAND_INS[k400]',
    'STAND_INS[ucf101]', 'STAND_INS[hmdb51]', 'STAND_INS[ssv1]', 'STAND_INS[ssv2]']
  bcn_mm.synthetic.titles: [OPENINGS, ENDINGS, ISOMORPHIC, pick(options rng), descriptive_title(concept scene rng), 
      isomorphic_title(word rng)]
  bcn_mm.synthetic.web: [SECOND_MEANING_SHARE, PART, FURTHER_PART, SECONDS, WebSettings(queries= videos_per_query= 
      polysemy= isomorphism= off_topic= more_videos_per_query= copies=), WebSettings.queries, 
      WebSettings.videos_per_query, WebSettings.polysemy, WebSettings.isomorphism, WebSettings.off_topic, 
      WebSettings.more_videos_per_query, WebSettings.copies, plan_corpus(folder seed settings name= * originals=)]
  bcn_mm.synthetic.world: [SHAPES, MOTIONS, Concept(name shape motion), Concept.name, Concept.shape, Concept.motion, 
      Scene(name sky ground phrase), Scene.name, Scene.sky, Scene.ground, Scene.phrase, MEANINGS, CONCEPTS, GESTURES, 
      SCENES, SCENES_PER_CONCEPT, usual_scenes(concept)]
  bcn_mm.text: []
  bcn_mm.text.cache: [CHUNK_TITLES, KEYS, FEATURES, ABSENT, TitleFeatures(titles encoder cache), TitleFeatures.complete, 
      TitleFeatures.embed(shard=), TitleFeatures.__getitem__(titles)]
  bcn_mm.text.clusters: [NEAREST_TITLES, NO_TITLE, QueryTitles(query titles points clip_video), QueryTitles.query, 
      QueryTitles.titles, QueryTitles.points, QueryTitles.clip_video, cluster_query(settings job)]
  bcn_mm.text.encoder: [BATCH_SIZE, MAX_TOKENS, TitleEncoder(name), TitleEncoder.width, TitleEncoder.revision, 
      TitleEncoder.encode(titles), token_mean(model batch), load_pretrained(kind name)]
  bcn_mm.text.gap: [RESTARTS, DECISIVE_GAIN, cluster_by_gap(points rng * max_clusters= references=)]
  bcn_mm.text.prototypes: [PART_TITLES, POOLED_CLIPS, build_prototypes(corpus folder settings * cache), 
      PrototypeBuilder(corpus folder settings * cache), PrototypeBuilder.advance(shard=), PrototypeBuilder.finish()]
  bcn_mm.text.settings: [TextSettings(model= temperature= keep= max_clusters= references= seed=), TextSettings.model, 
      TextSettings.temperature, TextSettings.keep, TextSettings.max_clusters, TextSettings.references, TextSettings.seed]
  bcn_mm.text.summary: [SUMMARY_FILE, LONGEST_LINE, summarise(queries clustered titles)]
  bcn_mm.text.supervision: [ARRAYS, text_digest(corpus), TextSupervision(folder), TextSupervision.arrays, 
      TextSupervision.bytes_per_clip, TextSupervision.check_made_from(corpus), TextSupervision.of_clip(row)]
  bcn_mm.text.targets: [SIMILARITIES_AT_ONCE, SparseTargets(ids weights dropped), SparseTargets.ids, 
      SparseTargets.weights, SparseTargets.dropped, text_targets(features prototypes * temperature keep)]
  bcn_mm.video: [Segment, VideoError, read_frames]
  bcn_mm.video.decode: [VideoError(path reason=), Clip(), Clip.count_frames(), Clip.read(indices), Clip.pictures(), 
      UnreadableClip(path reason), UnreadableClip.path, UnreadableClip.reason, UnreadableClip.count_frames, 
      UnreadableClip.read, UnreadableClip.pictures, Segment(path start= end= short_side= known_frames=), Segment.path, 
      Segment.start, Segment.end, Segment.short_side, Segment.known_frames, Segment.count_frames(), Segment.check(), 
      Segment.pictures(), Segment.read(indices), Segment.seconds_of(duration), open_video(path), check_frame_size(path 
      width height), stated_duration(container stream), read_frames(path indices), distinct_indices(indices)]
  bcn_mm.video.download_faults: [MATROSKA, MATROSKA_SEGMENT, MP4_CONTENT, RIFF_UNKNOWN_SIZE, download_fault(path)]
  bcn_mm.video.encode: [X264_REPEATABLE, CODECS, write_video(path frames * rate), to_yuv(picture reformatter)]
  bcn_mm.video.fingerprint: [BITS, PAPER_BITS, DECODED_SHORT_SIDE, THUMBNAIL_SIDE, NEIGHBOUR_STEP, CLEAR_DIFFERENCE, 
      VISIBLE_DIFFERENCE, LEAST_DETAIL, KEYFRAME_BITS, Fingerprint(keyframes bit_means), Fingerprint.keyframes, 
      Fingerprint.bit_means, fingerprint(clip), frame_codes(thumbnails), census(grey), hamming(first second)]
  bcn_mm.video.frame_folder: [PICTURE_SUFFIXES, FrameFolder(path start= end= short_side= known_frames=), 
      FrameFolder.count_frames(), FrameFolder.read(indices), write_frame_folder(folder frames)]
  bcn_mm.video.isolation: [PENDING, map_clips(work clips description total * time_limit=)]
  bcn_mm.video.pack: [INDEX_FILE, INDEX_DTYPE, OFFSET_DTYPE, PackSettings(short_side= gop= crf= shard_clips= 
      time_limit=), PackSettings.short_side, PackSettings.gop, PackSettings.crf, PackSettings.shard_clips, 
      PackSettings.time_limit, shard_path(folder shard), pack_segments(segments path settings shard shards)]
  bcn_mm.video.probe: [duration(path), segment_seconds(segment)]
  bcn_mm.video.shards: [Shards(folder gop), Shards.index, Shards.clip(row), PackedClip(shard offset frames gop), 
      PackedClip.shard, PackedClip.offset, PackedClip.frames, PackedClip.gop, PackedClip.count_frames(), 
      PackedClip.read(indices), PackedClip.pictures()]
parameters: [profile, description, root, launch, seeds, generate, generate.*.seed, generate.*.web, 
    generate.*.web.queries, generate.*.web.videos_per_query, generate.*.web.polysemy, generate.*.web.isomorphism, 
    generate.*.web.off_topic, generate.*.web.more_videos_per_query, generate.*.web.copies, generate.*.stand_ins, 
    generate.*.stand_ins.*.classes, generate.*.stand_ins.*.train, generate.*.stand_ins.*.test, generate.*.variants, 
    generate.*.variants.*.queries, generate.*.variants.*.videos_per_query, generate.*.variants.*.polysemy, 
    generate.*.variants.*.isomorphism, generate.*.variants.*.off_topic, generate.*.variants.*.more_videos_per_query, 
    generate.*.variants.*.copies, generate.*.captioned, generate.*.captioned.train, generate.*.captioned.val, 
    generate.*.captioned.test, generate.*.captioned.gifs, generate.*.captioned.images, generate.*.captioned.shots, 
    generate.*.captioned.topics, corpora, corpora.*.name, corpora.*.source, corpora.*.source.path, 
    corpora.*.source.format, corpora.*.source.watch, corpora.*.source.classes, corpora.*.expected_clips, corpora.*.truth,
  benchmarks, benchmarks.*.heading, benchmarks.*.source, benchmarks.*.source.path, benchmarks.*.source.format, 
    benchmarks.*.source.watch, benchmarks.*.source.classes, benchmarks.*.table, benchmarks.*.finetune, 
    benchmarks.*.expected_clips, benchmarks.*.protocol, benchmarks.*.protocol.views, benchmarks.*.protocol.interval, 
    benchmarks.*.protocol.splits, benchmarks.*.protocol.cost, benchmarks.*.protocol.neighbours, pack, pack.corpora, 
    pack.corpora.short_side, pack.corpora.gop, pack.corpora.crf, pack.corpora.shard_clips, pack.corpora.time_limit, 
    pack.benchmarks, pack.benchmarks.short_side, pack.benchmarks.gop, pack.benchmarks.crf, pack.benchmarks.shard_clips, 
    pack.benchmarks.time_limit, dedup, dedup.rule, dedup.threshold, text, text.model, text.temperature, text.keep, 
    text.max_clusters, text.references, text.seed, ablations, ablations.corpus, ablations.benchmarks, methods, 
    methods.from_scratch, methods.first_stage, methods.second_stage, recipe, calibration, comparisons, 
    comparisons.tables, comparisons.backbone, comparisons.pretrain, comparisons.pretrain.*.method, 
    comparisons.pretrain.*.corpus, comparisons.method_recipes, comparisons.transfer, comparisons.transfer.*.method, 
    comparisons.transfer.*.group, comparisons.transfer.*.protocols, comparisons.supervised_recipe, comparisons.baselines,
  comparisons.baselines.*.name, comparisons.baselines.*.backbone, comparisons.baselines.*.pretraining, 
    comparisons.baselines.*.benchmark, comparisons.baselines.*.config, comparisons.baselines.*.checkpoint, 
    comparisons.baselines.*.splits, diagnosis, diagnosis.runs, diagnosis.runs.*.method, diagnosis.runs.*.group, 
    diagnosis.snapshots, diagnosis.clips, diagnosis.query, diagnosis.show_content, retrieval, retrieval.*.description, 
    retrieval.*.watch, retrieval.*.weights, retrieval.*.data, retrieval.*.data.train, retrieval.*.data.train.*.path, 
    retrieval.*.data.train.*.format, retrieval.*.data.train.*.part, retrieval.*.data.val, retrieval.*.data.val.path, 
    retrieval.*.data.val.format, retrieval.*.data.val.part, retrieval.*.data.features, retrieval.*.data.features.*.name, 
    retrieval.*.data.features.*.stores, retrieval.*.data.features.*.image_model, retrieval.*.data.features.*.checkpoint, 
    retrieval.*.data.features.*.config, retrieval.*.data.features.*.samples, retrieval.*.data.features.*.resize, 
    retrieval.*.data.pretrain, retrieval.*.data.pretrain.*.path, retrieval.*.data.pretrain.*.format, 
    retrieval.*.data.pretrain.*.part, retrieval.*.data.tests, retrieval.*.data.tests.*.path, 
    retrieval.*.data.tests.*.format, retrieval.*.data.tests.*.part, retrieval.*.data.tests.*.heading, 
    retrieval.*.data.tests.*.topics, retrieval.*.data.tests.*.qrels, retrieval.*.data.word_vectors, retrieval.*.models, 
    retrieval.*.fusions, retrieval.*.fusions.*.name, retrieval.*.fusions.*.models, retrieval.*.by_features, 
    retrieval.*.recipe, claims]
registered:
  bcn_mm.datasets: [DATASETS.WebCorpusDataset, MMENGINE_FUNCTION.collate_clips, MMENGINE_FUNCTION.collate_labelled, 
      TRANSFORMS.CentreCropResize, TRANSFORMS.DecodeListedFrames, TRANSFORMS.DecodeRandomClip, 
      TRANSFORMS.DecodeUniformClips, TRANSFORMS.MultiScaleCropResize, TRANSFORMS.RandomMirror]
  bcn_mm.engine: [DATA_SAMPLERS.KeyedEpochSampler, DATA_SAMPLERS.KeyedSampler, HOOKS.AtomicCheckpointHook, 
      HOOKS.CalibrationMonitorHook, HOOKS.EpochResumeHook, HOOKS.RunningTargetsHook, HOOKS.SnapshotHook, 
      HOOKS.StageSwitchHook, LOOPS.TwoStageLoop, MMENGINE_MODEL_WRAPPERS.AnyDeviceDataParallel, 
      OPTIM_WRAPPER_CONSTRUCTORS.TwoGroupConstructor]
  bcn_mm.models: [MODELS.BCNHead, MODELS.BCNRecognizer, MODELS.CPDHead, MODELS.ClipPreprocessor, MODELS.InfoNCELoss, 
      MODELS.LGDResNet3d, MODELS.ShallowResNetTSM, MODELS.SoftTargetLoss, MODELS.TitleEmbeddingHead, 
      MODELS.TitleRegressionLoss, MODELS.TripletRankingLoss]
  bcn_mm.retrieval.selection: [HOOKS.BestEpochHook, MODELS.BagOfWords, MODELS.BiGRU, MODELS.FrozenBERT, 
      MODELS.MeanWord2Vec, MODELS.NetVLAD, MODELS.SEA, MODELS.W2VVPlusPlus]
stages: [generate, pack_corpus, pack_benchmark, dedup, prototypes, corpora, from_scratch, first_stage, second_stage, 
    evaluate, ablations, pretrain, transfer, baseline, comparison, diagnose, retrieval, retrieval_tables, summary]
