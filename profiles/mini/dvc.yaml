# Written by `bcn-mm graph` from the stages' declarations. Stages that you add here are kept.
# `params.yaml` beside this file says which profile it runs.
vars:
  - features: {}
    models: {}
    public: {}
    sweeps: {}
params:
  - params.yaml
stages:
  keys:
    cmd: bcn-mm stage keys
    always_changed: true
    outs:
      - ${root}/work/${profile}/order/keys: {cache: false, persist: true}
  generate:
    matrix:
      name: ${generate}
    cmd: bcn-mm stage run 'generate@${item.name}'
    deps:
      - ${root}/work/${profile}/order/keys
    outs:
      - ${root}/work/${profile}/done/generate@${item.name}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/data/${profile}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/generated/${item.name}.txt: {cache: false, persist: true}
  pack_corpus:
    matrix:
      corpus: ${corpora}
    cmd: bcn-mm stage run 'pack_corpus@${item.corpus}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/done/pack_corpus@${item.corpus}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/packs/listed/${item.corpus}: {cache: false, persist: true}
  pack_benchmark:
    matrix:
      benchmark: ${benchmarks}
    cmd: bcn-mm stage run 'pack_benchmark@${item.benchmark}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/done/pack_benchmark@${item.benchmark}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/packs/benchmarks/${item.benchmark}: {cache: false, persist: true}
  dedup:
    matrix:
      corpus: ${corpora}
    cmd: bcn-mm stage run 'dedup@${item.corpus}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/listed/${item.corpus}
      - ${root}/work/${profile}/order/work/${profile}/packs/benchmarks
    outs:
      - ${root}/work/${profile}/done/dedup@${item.corpus}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/packs/corpora/${item.corpus}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/leakage/${item.corpus}.csv: {cache: false, persist: true}
      - ${root}/reports/${profile}/leakage/${item.corpus}.csv: {cache: false, persist: true}
  get:
    matrix:
      folder: ${public}
    cmd: bcn-mm stage run 'get@${item.folder}'
    deps:
      - ${root}/work/${profile}/order/keys
    outs:
      - ${root}/work/${profile}/done/get@${item.folder}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/generated/public/${item.folder}: {cache: false, persist: true}
  prototypes:
    matrix:
      corpus: ${corpora}
    cmd: bcn-mm stage run 'prototypes@${item.corpus}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/listed/${item.corpus}
      - ${root}/work/${profile}/order/work/${profile}/packs/corpora/${item.corpus}
    outs:
      - ${root}/work/${profile}/done/prototypes@${item.corpus}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/prototypes/${item.corpus}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/records/corpora/${item.corpus}.json: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/corpora/${item.corpus}.json: {cache: false, persist: true}
  embed:
    matrix:
      key: ${features}
    cmd: bcn-mm stage run 'embed@${item.key}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/done/embed@${item.key}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/features/${item.key}.npz: {cache: false, persist: true}
  zero_shot:
    matrix:
      key: ${retrieval}
    cmd: bcn-mm stage run 'zero_shot@${item.key}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/done/zero_shot@${item.key}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/zero_shot/${item.key}: {cache: false, persist: true}
  sweep_data:
    matrix:
      key: ${sweeps}
    cmd: bcn-mm stage run 'sweep_data@${item.key}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/generated
      - ${root}/work/${profile}/order/work/${profile}/packs
      - ${root}/work/${profile}/order/work/${profile}/prototypes
      - ${root}/work/${profile}/order/work/${profile}/features
      - ${root}/work/${profile}/order/work/${profile}/folds
    outs:
      - ${root}/work/${profile}/done/sweep_data@${item.key}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/sweeps/${item.key}/data: {cache: false, persist: true}
  baseline:
    matrix:
      key: ${comparisons.baselines}
    cmd: bcn-mm stage run 'baseline@${item.key}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/benchmarks
    outs:
      - ${root}/work/${profile}/done/baseline@${item.key}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/records/comparisons/${item.key}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/comparisons/${item.key}: {cache: false, persist: true}
  retrieval:
    foreach: ${retrieval}
    do:
      cmd: bcn-mm stage run 'retrieval@${key}'
      deps:
        - ${root}/work/${profile}/order/keys
        - ${root}/work/${profile}/order/work/${profile}/generated
        - ${root}/work/${profile}/order/${item.weights}
        - ${root}/work/${profile}/order/work/${profile}/zero_shot/${key}
      outs:
        - ${root}/work/${profile}/done/retrieval@${key}: {cache: false, persist: true}
        - ${root}/work/${profile}/order/work/${profile}/retrieval/models/${key}: {cache: false, persist: true}
        - ${root}/work/${profile}/order/reports/${profile}/records/retrieval/${key}: {cache: false, persist: true}
        - ${root}/reports/${profile}/records/retrieval/${key}: {cache: false, persist: true}
  sweep:
    matrix:
      key: ${sweeps}
      seed: ${seeds}
    cmd: bcn-mm stage run 'sweep@${item.key}-${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/generated
      - ${root}/work/${profile}/order/work/${profile}/packs
      - ${root}/work/${profile}/order/work/${profile}/prototypes
      - ${root}/work/${profile}/order/work/${profile}/features
      - ${root}/work/${profile}/order/work/${profile}/folds
      - ${root}/work/${profile}/order/work/${profile}/sweeps/${item.key}/data
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/from_scratch/seed${item.seed}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/first_stage/seed${item.seed}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/second_stage/seed${item.seed}
      - ${root}/work/${profile}/order/work/${profile}/frozen/seed${item.seed}
    outs:
      - ${root}/work/${profile}/done/sweep@${item.key}-${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/sweeps/${item.key}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/records/sweeps/${item.key}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/records/sweeps/${item.key}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/sweeps/${item.key}/seed${item.seed}: {cache: false, persist: true}
  from_scratch:
    matrix:
      method: ${methods.from_scratch}
      seed: ${seeds}
    cmd: bcn-mm stage run 'from_scratch@${item.method}-${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/corpora/${ablations.corpus}
      - ${root}/work/${profile}/order/work/${profile}/prototypes/${ablations.corpus}
    outs:
      - ${root}/work/${profile}/done/from_scratch@${item.method}-${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/from_scratch/seed${item.seed}/${item.method}.pth: {cache: false, persist: true}
  first_stage:
    matrix:
      seed: ${seeds}
    cmd: bcn-mm stage run 'first_stage@${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/corpora/${ablations.corpus}
      - ${root}/work/${profile}/order/work/${profile}/prototypes/${ablations.corpus}
    outs:
      - ${root}/work/${profile}/done/first_stage@${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/first_stage/seed${item.seed}/${methods.first_stage}.pth: {cache: false, persist: true}
  second_stage:
    matrix:
      method: ${methods.second_stage}
      seed: ${seeds}
    cmd: bcn-mm stage run 'second_stage@${item.method}-${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/corpora/${ablations.corpus}
      - ${root}/work/${profile}/order/work/${profile}/prototypes/${ablations.corpus}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/first_stage/seed${item.seed}/${methods.first_stage}.pth
    outs:
      - ${root}/work/${profile}/done/second_stage@${item.method}-${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/second_stage/seed${item.seed}/${item.method}.pth: {cache: false, persist: true}
  pretrain:
    matrix:
      run: ${comparisons.pretrain}
      seed: ${seeds}
    cmd: bcn-mm stage run 'pretrain@${item.run.method}.${item.run.corpus}-${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/corpora/${item.run.corpus}
      - ${root}/work/${profile}/order/work/${profile}/prototypes/${item.run.corpus}
    outs:
      - ${root}/work/${profile}/done/pretrain@${item.run.method}.${item.run.corpus}-${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/${item.run.corpus}/seed${item.seed}/${item.run.method}.pth: {cache: false, persist: true}
  score_model:
    matrix:
      key: ${models}
    cmd: bcn-mm stage run 'score_model@${item.key}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/packs/benchmarks
      - ${root}/work/${profile}/order/work/${profile}/features
    outs:
      - ${root}/work/${profile}/done/score_model@${item.key}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/records/models/${item.key}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/models/${item.key}: {cache: false, persist: true}
  evaluate:
    matrix:
      group:
        - from_scratch
        - second_stage
      seed: ${seeds}
    cmd: bcn-mm stage run 'evaluate@${item.group}-${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/${item.group}/seed${item.seed}
      - ${root}/work/${profile}/order/work/${profile}/packs/benchmarks
    outs:
      - ${root}/work/${profile}/done/evaluate@${item.group}-${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/records/${item.group}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/${item.group}/seed${item.seed}: {cache: false, persist: true}
  transfer:
    matrix:
      run: ${comparisons.transfer}
      seed: ${seeds}
    cmd: bcn-mm stage run 'transfer@${item.run.method}.${item.run.group}-${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/${item.run.group}/seed${item.seed}/${item.run.method}.pth
      - ${root}/work/${profile}/order/work/${profile}/packs/benchmarks
    outs:
      - ${root}/work/${profile}/done/transfer@${item.run.method}.${item.run.group}-${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/records/comparisons/${item.run.method}.${item.run.group}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/comparisons/${item.run.method}.${item.run.group}/seed${item.seed}: {cache: false, persist: true}
  diagnose:
    matrix:
      run: ${diagnosis.runs}
      seed: ${seeds}
    cmd: bcn-mm stage run 'diagnose@${item.run.method}.${item.run.group}-${item.seed}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/${item.run.group}/seed${item.seed}
      - ${root}/work/${profile}/order/work/${profile}/checkpoints/first_stage/seed${item.seed}
      - ${root}/work/${profile}/order/work/${profile}/packs
      - ${root}/work/${profile}/order/work/${profile}/prototypes
      - ${root}/work/${profile}/order/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/done/diagnose@${item.run.method}.${item.run.group}-${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/records/diagnosis/${item.run.method}.${item.run.group}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/diagnosis/${item.run.method}.${item.run.group}/seed${item.seed}: {cache: false, persist: true}
  corpora:
    cmd: bcn-mm stage run 'corpora'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/reports/${profile}/records/corpora
      - ${root}/work/${profile}/order/reports/${profile}/records/controlled
    outs:
      - ${root}/work/${profile}/done/corpora: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/table1_corpora.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/table1_corpora.md: {cache: false, persist: true}
  ablations:
    cmd: bcn-mm stage run 'ablations'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/reports/${profile}/records/from_scratch
      - ${root}/work/${profile}/order/reports/${profile}/records/second_stage
      - ${root}/work/${profile}/order/reports/${profile}/records/models
      - ${root}/work/${profile}/order/reports/${profile}/records/frozen
      - ${root}/work/${profile}/order/reports/${profile}/records/controlled
      - ${root}/work/${profile}/order/reports/${profile}/records/lists
      - ${root}/work/${profile}/order/reports/${profile}/records/corpora/${ablations.corpus}.json
    outs:
      - ${root}/work/${profile}/done/ablations: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/metrics.json: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/table2_text_supervision.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/table3_calibration.md: {cache: false, persist: true}
    metrics:
      - ${root}/reports/${profile}/metrics.json: {cache: false, persist: true}
  comparison:
    matrix:
      number: ${comparisons.tables}
    cmd: bcn-mm stage run 'comparison@${item.number}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/reports/${profile}/records/comparisons
      - ${root}/work/${profile}/order/reports/${profile}/records/models
      - ${root}/work/${profile}/order/reports/${profile}/records/corpora
    outs:
      - ${root}/work/${profile}/done/comparison@${item.number}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/table${item.number}_comparison.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/table${item.number}_comparison.md: {cache: false, persist: true}
  retrieval_tables:
    matrix:
      key: ${retrieval}
    cmd: bcn-mm stage run 'retrieval_tables@${item.key}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/reports/${profile}/records/retrieval/${item.key}
    outs:
      - ${root}/work/${profile}/done/retrieval_tables@${item.key}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/${item.key}_table2.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/${item.key}_captions.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/${item.key}_features.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/${item.key}_table2.md: {cache: false, persist: true}
  sweep_table:
    matrix:
      key: ${sweeps}
    cmd: bcn-mm stage run 'sweep_table@${item.key}'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/reports/${profile}/records/sweeps/${item.key}
      - ${root}/work/${profile}/order/reports/${profile}/records/lists
    outs:
      - ${root}/work/${profile}/done/sweep_table@${item.key}: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/sweep_${item.key}.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/sweep_${item.key}.png: {cache: false, persist: true}
      - ${root}/reports/${profile}/sweep_${item.key}.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/sweep_${item.key}.png: {cache: false, persist: true}
  summary:
    cmd: bcn-mm stage run 'summary'
    deps:
      - ${root}/work/${profile}/order/keys
      - ${root}/work/${profile}/order/reports/${profile}/records
      - ${root}/work/${profile}/order/configs/claims
    outs:
      - ${root}/work/${profile}/done/summary: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/README.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/export: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/figures: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/claims.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/heads.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/knn.md: {cache: false, persist: true}
      - ${root}/work/${profile}/order/reports/${profile}/diagnosis.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/README.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/export: {cache: false, persist: true}
      - ${root}/reports/${profile}/figures: {cache: false, persist: true}
plots:
  - ${root}/reports/${profile}/figures
  - ${profile} RSS:
      x: iteration
      y:
        ${root}/reports/${profile}/export/curves.csv:
          - rss_query
          - rss_text
  - ${profile} firing rates:
      x: iteration
      y:
        ${root}/reports/${profile}/export/curves.csv:
          - t2q
          - q2t
