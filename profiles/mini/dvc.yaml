# One stage graph for every profile; `params.yaml` beside this file says which. Each folder in `profiles/` has a copy,
# since DVC cannot follow a link in an earlier commit.
stages:
  generate:
    foreach: ${generate}
    do:
      cmd: bcn-mm stage generate
      params:
        - generate.${key}
      deps:
        - ${root}/bcn_mm/synthetic
        - ${root}/bcn_mm/video
      outs:
        - ${root}/data/${profile}: {cache: false}

  pack_corpus:
    foreach: ${corpora}
    do:
      cmd: bcn-mm stage pack ${key} --corpus
      params:
        - corpora.${key}.source
        - pack.corpora
      deps: &source_and_readers
        - ${root}/data/${profile}/${item.source.watch}
        - ${root}/bcn_mm/formats
        - ${root}/bcn_mm/video
      outs:
        # Persistent, so that the finished shards of a stopped run or of --shard jobs are kept.
        - ${root}/work/${profile}/packs/listed/${key}: {cache: false, persist: true}

  pack_benchmark:
    foreach: ${benchmarks}
    do:
      cmd: bcn-mm stage pack ${key}
      params:
        - benchmarks.${key}.source
        - pack.benchmarks
      deps: *source_and_readers
      outs:
        - ${root}/work/${profile}/packs/benchmarks/${key}: {cache: false, persist: true}

  dedup:
    foreach: ${corpora}
    do:
      cmd: bcn-mm stage dedup ${key}
      params: [dedup, benchmarks]
      deps:
        - ${root}/work/${profile}/packs/listed/${key}
        - &benchmark_packs ${root}/work/${profile}/packs/benchmarks
        - ${root}/bcn_mm/corpus
        - ${root}/bcn_mm/video
      outs:
        - ${root}/work/${profile}/packs/corpora/${key}: {cache: false}
        - ${root}/reports/${profile}/leakage/${key}.csv: {cache: false}

  prototypes:
    foreach: ${corpora}
    do:
      cmd: bcn-mm stage prototypes ${key}
      params: [text, dedup]
      deps:
        - ${root}/work/${profile}/packs/corpora/${key}
        - ${root}/bcn_mm/text
      outs:
        - ${root}/work/${profile}/prototypes/${key}: {cache: false, persist: true}
        - ${root}/reports/${profile}/records/corpora/${key}.json: {cache: false}

  corpora:
    cmd: bcn-mm stage report 1
    params: [description, corpora]
    deps:
      - ${root}/reports/${profile}/records/corpora
      - &reporting ${root}/bcn_mm/reporting
    outs:
      - ${root}/reports/${profile}/table1_corpora.md: {cache: false}

  from_scratch:
    matrix:
      method: ${methods.from_scratch}
      seed: ${seeds}
    cmd: ${launch} bcn-mm stage train from_scratch ${item.method} --seed ${item.seed}
    params: [recipe]
    deps:
      - ${root}/configs/${item.method}.py
      - &base_configs ${root}/configs/_base_
      - &corpus_pack ${root}/work/${profile}/packs/corpora/${ablations.corpus}
      - &prototypes ${root}/work/${profile}/prototypes/${ablations.corpus}
      - &calibration ${root}/bcn_mm/calibration
      - &networks ${root}/bcn_mm/networks
      - &models ${root}/bcn_mm/models
      - &datasets ${root}/bcn_mm/datasets
      - &engine ${root}/bcn_mm/engine
    outs:
      - ${root}/work/${profile}/checkpoints/from_scratch/seed${item.seed}/${item.method}.pth

  first_stage:
    foreach: ${seeds}
    do:
      cmd: ${launch} bcn-mm stage train first_stage ${methods.first_stage} --seed ${item}
      params: [recipe, diagnosis.snapshots]
      deps:
        - ${root}/configs/${methods.first_stage}.py
        - *base_configs
        - *corpus_pack
        - *prototypes
        - *calibration
        - *networks
        - *models
        - *datasets
        - *engine
      outs:
        - ${root}/work/${profile}/checkpoints/first_stage/seed${item}/${methods.first_stage}.pth

  second_stage:
    matrix:
      method: ${methods.second_stage}
      seed: ${seeds}
    cmd: ${launch} bcn-mm stage train second_stage ${item.method} --seed ${item.seed}
    params: [recipe, calibration, diagnosis.snapshots]
    deps:
      - ${root}/work/${profile}/checkpoints/first_stage/seed${item.seed}/${methods.first_stage}.pth
      - ${root}/configs/${item.method}.py
      - *base_configs
      - *corpus_pack
      - *prototypes
      - *calibration
      - *networks
      - *models
      - *datasets
      - *engine
    outs:
      - ${root}/work/${profile}/checkpoints/second_stage/seed${item.seed}/${item.method}.pth

  evaluate:
    matrix:
      group: [from_scratch, second_stage]
      seed: ${seeds}
    cmd: ${launch} bcn-mm stage evaluate ${item.group} --seed ${item.seed}
    params:
      - benchmarks
      - ablations.benchmarks
      - methods.${item.group}
    deps:
      - ${root}/work/${profile}/checkpoints/${item.group}/seed${item.seed}
      - *benchmark_packs
      - &evaluation ${root}/bcn_mm/evaluation
    outs:
      - ${root}/reports/${profile}/records/${item.group}/seed${item.seed}: {cache: false}

  ablations:
    cmd: bcn-mm stage report 2 3
    params: [description, benchmarks, ablations.benchmarks, methods, seeds]
    deps:
      - ${root}/reports/${profile}/records/from_scratch
      - ${root}/reports/${profile}/records/second_stage
      - *reporting
    outs:
      - ${root}/reports/${profile}/table2_text_supervision.md: {cache: false}
      - ${root}/reports/${profile}/table3_calibration.md: {cache: false}
    metrics:
      - ${root}/reports/${profile}/metrics.json: {cache: false}

  pretrain:
    matrix:
      run: ${comparisons.pretrain}
      seed: ${seeds}
    cmd: ${launch} bcn-mm stage train ${item.run.corpus} ${item.run.method} --seed ${item.seed}
    params: [recipe, calibration, comparisons.method_recipes]
    deps:
      - ${root}/configs/${item.run.method}.py
      - ${root}/work/${profile}/packs/corpora/${item.run.corpus}
      - ${root}/work/${profile}/prototypes/${item.run.corpus}
      - *base_configs
      - *calibration
      - *networks
      - *models
      - *datasets
      - *engine
    outs:
      - ${root}/work/${profile}/checkpoints/${item.run.corpus}/seed${item.seed}/${item.run.method}.pth

  transfer:
    matrix:
      run: ${comparisons.transfer}
      seed: ${seeds}
    cmd: ${launch} bcn-mm stage transfer ${item.run.group} ${item.run.method} --seed ${item.seed}
    params: [benchmarks, comparisons.transfer, comparisons.supervised_recipe]
    deps:
      - ${root}/work/${profile}/checkpoints/${item.run.group}/seed${item.seed}/${item.run.method}.pth
      - &finetune_configs ${root}/configs/finetune
      - *benchmark_packs
      - *evaluation
    outs:
      - ${root}/reports/${profile}/records/comparisons/${item.run.method}.${item.run.group}/seed${item.seed}:
          cache: false

  baseline:
    foreach: ${comparisons.baselines}
    do:
      cmd: ${launch} bcn-mm stage baseline ${key}
      params:
        - comparisons.baselines.${key}
        - comparisons.supervised_recipe
        - benchmarks
        - seeds
      deps:
        - ${root}/configs/baselines
        - *finetune_configs
        - *benchmark_packs
        - *networks
        - *models
        - *datasets
        - *engine
        - *evaluation
      outs:
        - ${root}/reports/${profile}/records/comparisons/${key}: {cache: false}

  comparison:
    foreach: ${comparisons.tables}
    do:
      cmd: bcn-mm stage report ${item}
      params: [description, corpora, benchmarks, comparisons, seeds]
      deps:
        - ${root}/reports/${profile}/records/comparisons
        - *reporting
      outs:
        - ${root}/reports/${profile}/table${item}_comparison.md: {cache: false}

  diagnose:
    matrix:
      run: ${diagnosis.runs}
      seed: ${seeds}
    cmd: ${launch} bcn-mm stage diagnose ${item.run.group} ${item.run.method} --seed ${item.seed}
    params: [diagnosis, corpora, benchmarks, ablations, seeds]
    deps:
      - ${root}/work/${profile}/checkpoints/${item.run.group}/seed${item.seed}
      - ${root}/bcn_mm/diagnosis
      - *benchmark_packs
      - *evaluation
    outs:
      - ${root}/reports/${profile}/records/diagnosis/${item.run.method}.${item.run.group}/seed${item.seed}:
          cache: false

  retrieval:
    foreach: ${retrieval}
    do:
      cmd: bcn-mm stage retrieval ${key}
      params:
        - retrieval.${key}
        - seeds
      deps:
        - ${root}/data/${profile}/${item.watch}
        - ${root}/${item.weights}
        - ${root}/configs/sea
        - *networks
        - *evaluation
        - ${root}/bcn_mm/retrieval
      outs:
        - ${root}/work/${profile}/retrieval/models/${key}: {cache: false, persist: true}
        - ${root}/reports/${profile}/records/retrieval/${key}: {cache: false}

  retrieval_tables:
    foreach: ${retrieval}
    do:
      cmd: bcn-mm stage report --retrieval ${key}
      params:
        - retrieval.${key}
      deps:
        - ${root}/reports/${profile}/records/retrieval/${key}
        - *reporting
      outs:
        - ${root}/reports/${profile}/${key}_table2.md: {cache: false}
        - ${root}/reports/${profile}/${key}_captions.md: {cache: false}
        - ${root}/reports/${profile}/${key}_features.md: {cache: false}

  summary:
    cmd: bcn-mm stage report --summary
    params: [description, corpora, benchmarks, ablations, methods, comparisons, diagnosis.runs, retrieval, claims, seeds]
    deps:
      - ${root}/reports/${profile}/records
      - ${root}/configs/claims
      - *reporting
    outs:
      - ${root}/reports/${profile}/README.md: {cache: false}
      - ${root}/reports/${profile}/claims.md: {cache: false}
      - ${root}/reports/${profile}/knn.md: {cache: false}
      - ${root}/reports/${profile}/diagnosis.md: {cache: false}
      - ${root}/reports/${profile}/export: {cache: false}
      - ${root}/reports/${profile}/figures: {cache: false}

plots:
  - ${root}/reports/${profile}/figures
  - ${profile} RSS:
      x: iteration
      y:
        ${root}/reports/${profile}/export/curves.csv: [rss_query, rss_text]
  - ${profile} firing rates:
      x: iteration
      y:
        ${root}/reports/${profile}/export/curves.csv: [t2q, q2t]
