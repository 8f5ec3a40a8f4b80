# Written by `bcn-mm graph` from the stages' declarations. Stages that you add here are kept.
# `params.yaml` beside this file says which profile it runs.
vars:
  - features: {}
    models: {}
    sweeps: {}
stages:
  keys:
    cmd: bcn-mm stage keys
    always_changed: true
    params:
      - params.yaml:
    outs:
      - ${root}/work/${profile}/keys: {cache: false, persist: true}
  generate:
    matrix:
      name: ${generate}
    cmd: bcn-mm stage run 'generate@${item.name}'
    deps:
      - ${root}/work/${profile}/keys/generate@${item.name}.json
    outs:
      - ${root}/data/${profile}: {cache: false, persist: true}
      - ${root}/work/${profile}/generated/${item.name}.txt: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/generate@${item.name}.json: {cache: false, persist: true}
  pack_corpus:
    matrix:
      corpus: ${corpora}
    cmd: bcn-mm stage run 'pack_corpus@${item.corpus}'
    deps:
      - ${root}/work/${profile}/keys/pack_corpus@${item.corpus}.json
      - ${root}/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/packs/listed/${item.corpus}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/pack_corpus@${item.corpus}.json: {cache: false, persist: true}
  pack_benchmark:
    matrix:
      benchmark: ${benchmarks}
    cmd: bcn-mm stage run 'pack_benchmark@${item.benchmark}'
    deps:
      - ${root}/work/${profile}/keys/pack_benchmark@${item.benchmark}.json
      - ${root}/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/packs/benchmarks/${item.benchmark}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/pack_benchmark@${item.benchmark}.json: {cache: false, persist: true}
  dedup:
    matrix:
      corpus: ${corpora}
    cmd: bcn-mm stage run 'dedup@${item.corpus}'
    deps:
      - ${root}/work/${profile}/keys/dedup@${item.corpus}.json
      - ${root}/work/${profile}/packs/listed/${item.corpus}
      - ${root}/work/${profile}/packs/benchmarks
    outs:
      - ${root}/work/${profile}/packs/corpora/${item.corpus}: {cache: false, persist: true}
      - ${root}/reports/${profile}/leakage/${item.corpus}.csv: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/dedup@${item.corpus}.json: {cache: false, persist: true}
  prototypes:
    matrix:
      corpus: ${corpora}
    cmd: bcn-mm stage run 'prototypes@${item.corpus}'
    deps:
      - ${root}/work/${profile}/keys/prototypes@${item.corpus}.json
      - ${root}/work/${profile}/packs/listed/${item.corpus}
      - ${root}/work/${profile}/packs/corpora/${item.corpus}
    outs:
      - ${root}/work/${profile}/prototypes/${item.corpus}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/corpora/${item.corpus}.json: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/prototypes@${item.corpus}.json: {cache: false, persist: true}
  embed:
    matrix:
      key: ${features}
    cmd: bcn-mm stage run 'embed@${item.key}'
    deps:
      - ${root}/work/${profile}/keys/embed@${item.key}.json
      - ${root}/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/features/${item.key}.npz: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/embed@${item.key}.json: {cache: false, persist: true}
  zero_shot:
    matrix:
      key: ${retrieval}
    cmd: bcn-mm stage run 'zero_shot@${item.key}'
    deps:
      - ${root}/work/${profile}/keys/zero_shot@${item.key}.json
      - ${root}/work/${profile}/generated
    outs:
      - ${root}/work/${profile}/zero_shot/${item.key}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/zero_shot@${item.key}.json: {cache: false, persist: true}
  sweep_data:
    matrix:
      key: ${sweeps}
    cmd: bcn-mm stage run 'sweep_data@${item.key}'
    deps:
      - ${root}/work/${profile}/keys/sweep_data@${item.key}.json
      - ${root}/work/${profile}/generated
      - ${root}/work/${profile}/packs
      - ${root}/work/${profile}/prototypes
      - ${root}/work/${profile}/features
      - ${root}/work/${profile}/folds
    outs:
      - ${root}/work/${profile}/sweeps/${item.key}/data: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/sweep_data@${item.key}.json: {cache: false, persist: true}
  baseline:
    matrix:
      key: ${comparisons.baselines}
    cmd: bcn-mm stage run 'baseline@${item.key}'
    deps:
      - ${root}/work/${profile}/keys/baseline@${item.key}.json
      - ${root}/work/${profile}/packs/benchmarks
    outs:
      - ${root}/reports/${profile}/records/comparisons/${item.key}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/baseline@${item.key}.json: {cache: false, persist: true}
  retrieval:
    foreach: ${retrieval}
    do:
      cmd: bcn-mm stage run 'retrieval@${key}'
      deps:
        - ${root}/work/${profile}/keys/retrieval@${key}.json
        - ${root}/work/${profile}/generated
        - ${root}/${item.weights}
        - ${root}/work/${profile}/zero_shot/${key}
      outs:
        - ${root}/work/${profile}/retrieval/models/${key}: {cache: false, persist: true}
        - ${root}/reports/${profile}/records/retrieval/${key}: {cache: false, persist: true}
        - ${root}/reports/${profile}/receipts/retrieval@${key}.json: {cache: false, persist: true}
  sweep:
    matrix:
      key: ${sweeps}
      seed: ${seeds}
    cmd: bcn-mm stage run 'sweep@${item.key}-${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/sweep@${item.key}-${item.seed}.json
      - ${root}/work/${profile}/generated
      - ${root}/work/${profile}/packs
      - ${root}/work/${profile}/prototypes
      - ${root}/work/${profile}/features
      - ${root}/work/${profile}/folds
      - ${root}/work/${profile}/sweeps/${item.key}/data
      - ${root}/work/${profile}/checkpoints/from_scratch/seed${item.seed}
      - ${root}/work/${profile}/checkpoints/first_stage/seed${item.seed}
      - ${root}/work/${profile}/checkpoints/second_stage/seed${item.seed}
      - ${root}/work/${profile}/frozen/seed${item.seed}
    outs:
      - ${root}/work/${profile}/sweeps/${item.key}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/work/${profile}/records/sweeps/${item.key}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/records/sweeps/${item.key}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/sweep@${item.key}-${item.seed}.json: {cache: false, persist: true}
  from_scratch:
    matrix:
      method: ${methods.from_scratch}
      seed: ${seeds}
    cmd: bcn-mm stage run 'from_scratch@${item.method}-${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/from_scratch@${item.method}-${item.seed}.json
      - ${root}/work/${profile}/packs/corpora/${ablations.corpus}
      - ${root}/work/${profile}/prototypes/${ablations.corpus}
    outs:
      - ${root}/work/${profile}/checkpoints/from_scratch/seed${item.seed}/${item.method}.pth: {persist: true}
      - ${root}/reports/${profile}/receipts/from_scratch@${item.method}-${item.seed}.json: {cache: false, persist: true}
  first_stage:
    matrix:
      seed: ${seeds}
    cmd: bcn-mm stage run 'first_stage@${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/first_stage@${item.seed}.json
      - ${root}/work/${profile}/packs/corpora/${ablations.corpus}
      - ${root}/work/${profile}/prototypes/${ablations.corpus}
    outs:
      - ${root}/work/${profile}/checkpoints/first_stage/seed${item.seed}/${methods.first_stage}.pth: {persist: true}
      - ${root}/reports/${profile}/receipts/first_stage@${item.seed}.json: {cache: false, persist: true}
  second_stage:
    matrix:
      method: ${methods.second_stage}
      seed: ${seeds}
    cmd: bcn-mm stage run 'second_stage@${item.method}-${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/second_stage@${item.method}-${item.seed}.json
      - ${root}/work/${profile}/packs/corpora/${ablations.corpus}
      - ${root}/work/${profile}/prototypes/${ablations.corpus}
      - ${root}/work/${profile}/checkpoints/first_stage/seed${item.seed}/${methods.first_stage}.pth
    outs:
      - ${root}/work/${profile}/checkpoints/second_stage/seed${item.seed}/${item.method}.pth: {persist: true}
      - ${root}/reports/${profile}/receipts/second_stage@${item.method}-${item.seed}.json: {cache: false, persist: true}
  pretrain:
    matrix:
      run: ${comparisons.pretrain}
      seed: ${seeds}
    cmd: bcn-mm stage run 'pretrain@${item.run.method}.${item.run.corpus}-${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/pretrain@${item.run.method}.${item.run.corpus}-${item.seed}.json
      - ${root}/work/${profile}/packs/corpora/${item.run.corpus}
      - ${root}/work/${profile}/prototypes/${item.run.corpus}
    outs:
      - ${root}/work/${profile}/checkpoints/${item.run.corpus}/seed${item.seed}/${item.run.method}.pth: {persist: true}
      - ${root}/reports/${profile}/receipts/pretrain@${item.run.method}.${item.run.corpus}-${item.seed}.json: {cache: false, persist: true}
  score_model:
    matrix:
      key: ${models}
    cmd: bcn-mm stage run 'score_model@${item.key}'
    deps:
      - ${root}/work/${profile}/keys/score_model@${item.key}.json
      - ${root}/work/${profile}/packs/benchmarks
      - ${root}/work/${profile}/features
    outs:
      - ${root}/reports/${profile}/records/models/${item.key}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/score_model@${item.key}.json: {cache: false, persist: true}
  evaluate:
    matrix:
      group:
        - from_scratch
        - second_stage
      seed: ${seeds}
    cmd: bcn-mm stage run 'evaluate@${item.group}-${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/evaluate@${item.group}-${item.seed}.json
      - ${root}/work/${profile}/checkpoints/${item.group}/seed${item.seed}
      - ${root}/work/${profile}/packs/benchmarks
    outs:
      - ${root}/reports/${profile}/records/${item.group}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/evaluate@${item.group}-${item.seed}.json: {cache: false, persist: true}
  transfer:
    matrix:
      run: ${comparisons.transfer}
      seed: ${seeds}
    cmd: bcn-mm stage run 'transfer@${item.run.method}.${item.run.group}-${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/transfer@${item.run.method}.${item.run.group}-${item.seed}.json
      - ${root}/work/${profile}/checkpoints/${item.run.group}/seed${item.seed}/${item.run.method}.pth
      - ${root}/work/${profile}/packs/benchmarks
    outs:
      - ${root}/reports/${profile}/records/comparisons/${item.run.method}.${item.run.group}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/transfer@${item.run.method}.${item.run.group}-${item.seed}.json: {cache: false, persist: true}
  diagnose:
    matrix:
      run: ${diagnosis.runs}
      seed: ${seeds}
    cmd: bcn-mm stage run 'diagnose@${item.run.method}.${item.run.group}-${item.seed}'
    deps:
      - ${root}/work/${profile}/keys/diagnose@${item.run.method}.${item.run.group}-${item.seed}.json
      - ${root}/work/${profile}/checkpoints/${item.run.group}/seed${item.seed}
      - ${root}/work/${profile}/checkpoints/first_stage/seed${item.seed}
      - ${root}/work/${profile}/packs
      - ${root}/work/${profile}/prototypes
      - ${root}/work/${profile}/generated
    outs:
      - ${root}/reports/${profile}/records/diagnosis/${item.run.method}.${item.run.group}/seed${item.seed}: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/diagnose@${item.run.method}.${item.run.group}-${item.seed}.json: {cache: false, persist: true}
  corpora:
    cmd: bcn-mm stage run 'corpora'
    deps:
      - ${root}/work/${profile}/keys/corpora.json
      - ${root}/reports/${profile}/records/corpora
      - ${root}/reports/${profile}/records/controlled
    outs:
      - ${root}/reports/${profile}/table1_corpora.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/corpora.json: {cache: false, persist: true}
  ablations:
    cmd: bcn-mm stage run 'ablations'
    deps:
      - ${root}/work/${profile}/keys/ablations.json
      - ${root}/reports/${profile}/records/from_scratch
      - ${root}/reports/${profile}/records/second_stage
      - ${root}/reports/${profile}/records/models
      - ${root}/reports/${profile}/records/frozen
      - ${root}/reports/${profile}/records/controlled
      - ${root}/reports/${profile}/records/lists
      - ${root}/reports/${profile}/records/corpora/${ablations.corpus}.json
    outs:
      - ${root}/reports/${profile}/receipts/ablations.json: {cache: false, persist: true}
    metrics:
      - ${root}/reports/${profile}/metrics.json: {cache: false, persist: true}
  comparison:
    matrix:
      number: ${comparisons.tables}
    cmd: bcn-mm stage run 'comparison@${item.number}'
    deps:
      - ${root}/work/${profile}/keys/comparison@${item.number}.json
      - ${root}/reports/${profile}/records/comparisons
      - ${root}/reports/${profile}/records/models
      - ${root}/reports/${profile}/records/corpora
    outs:
      - ${root}/reports/${profile}/table${item.number}_comparison.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/comparison@${item.number}.json: {cache: false, persist: true}
  retrieval_tables:
    matrix:
      key: ${retrieval}
    cmd: bcn-mm stage run 'retrieval_tables@${item.key}'
    deps:
      - ${root}/work/${profile}/keys/retrieval_tables@${item.key}.json
      - ${root}/reports/${profile}/records/retrieval/${item.key}
    outs:
      - ${root}/reports/${profile}/${item.key}_table2.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/retrieval_tables@${item.key}.json: {cache: false, persist: true}
  sweep_table:
    matrix:
      key: ${sweeps}
    cmd: bcn-mm stage run 'sweep_table@${item.key}'
    deps:
      - ${root}/work/${profile}/keys/sweep_table@${item.key}.json
      - ${root}/reports/${profile}/records/sweeps/${item.key}
      - ${root}/reports/${profile}/records/lists
    outs:
      - ${root}/reports/${profile}/sweep_${item.key}.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/sweep_${item.key}.png: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/sweep_table@${item.key}.json: {cache: false, persist: true}
  summary:
    cmd: bcn-mm stage run 'summary'
    deps:
      - ${root}/work/${profile}/keys/summary.json
      - ${root}/reports/${profile}/records
      - ${root}/configs/claims
    outs:
      - ${root}/reports/${profile}/README.md: {cache: false, persist: true}
      - ${root}/reports/${profile}/export: {cache: false, persist: true}
      - ${root}/reports/${profile}/figures: {cache: false, persist: true}
      - ${root}/reports/${profile}/receipts/summary.json: {cache: false, persist: true}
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
