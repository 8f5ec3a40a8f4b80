# One stage graph for every profile; `params.yaml` beside this file says which.
stages:
  generate:
    foreach: ${generate}
    do:
      cmd: bcn-mm stage generate
      params:
        - generate.${key}
      deps:
        - ${root}/bcn_mm/synthetic
        - ${root}/bcn_mm/video/encode.py
      outs:
        - ${root}/data/${profile}: {cache: false}

  pack_corpus:
    cmd: bcn-mm stage pack
    params: [corpus, pack]
    deps:
      - ${root}/data/${profile}/${corpus.watch}
      - ${root}/bcn_mm/formats
      - ${root}/bcn_mm/video
    outs:
      - ${root}/work/${profile}/packs/corpus: {cache: false}

  pack_benchmark:
    foreach: ${benchmarks}
    do:
      cmd: bcn-mm stage pack --benchmark ${key}
      params:
        - benchmarks.${key}.source
        - pack
      deps:
        - ${root}/data/${profile}/${item.source.watch}
        - ${root}/bcn_mm/formats
        - ${root}/bcn_mm/video
      outs:
        - ${root}/work/${profile}/packs/benchmarks/${key}: {cache: false}

  prototypes:
    cmd: bcn-mm stage prototypes
    params: [corpus, text]
    deps:
      - ${root}/data/${profile}/${corpus.watch}
      - ${root}/bcn_mm/formats
      - ${root}/bcn_mm/text
    outs:
      - ${root}/work/${profile}/prototypes

  from_scratch:
    matrix:
      method: ${methods.from_scratch}
      seed: ${seeds}
    cmd: bcn-mm stage train from_scratch ${item.method} --seed ${item.seed}
    params: [recipe]
    deps:
      - ${root}/configs/${item.method}.py
      - &base_configs ${root}/configs/_base_
      - &corpus_pack ${root}/work/${profile}/packs/corpus
      - &prototypes ${root}/work/${profile}/prototypes
      - &calibration ${root}/bcn_mm/calibration
      - &models ${root}/bcn_mm/models
      - &datasets ${root}/bcn_mm/datasets
      - &engine ${root}/bcn_mm/engine
    outs:
      - ${root}/work/${profile}/checkpoints/from_scratch/seed${item.seed}/${item.method}.pth

  first_stage:
    foreach: ${seeds}
    do:
      cmd: bcn-mm stage train first_stage ${methods.first_stage} --seed ${item}
      params: [recipe]
      deps:
        - ${root}/configs/${methods.first_stage}.py
        - *base_configs
        - *corpus_pack
        - *prototypes
        - *calibration
        - *models
        - *datasets
        - *engine
      outs:
        - ${root}/work/${profile}/checkpoints/first_stage/seed${item}/${methods.first_stage}.pth

  second_stage:
    matrix:
      method: ${methods.second_stage}
      seed: ${seeds}
    cmd: bcn-mm stage train second_stage ${item.method} --seed ${item.seed}
    params: [recipe, calibration]
    deps:
      - ${root}/work/${profile}/checkpoints/first_stage/seed${item.seed}/${methods.first_stage}.pth
      - ${root}/configs/${item.method}.py
      - *base_configs
      - *corpus_pack
      - *prototypes
      - *calibration
      - *models
      - *datasets
      - *engine
    outs:
      - ${root}/work/${profile}/checkpoints/second_stage/seed${item.seed}/${item.method}.pth

  evaluate:
    matrix:
      group: [from_scratch, second_stage]
      seed: ${seeds}
    cmd: bcn-mm stage evaluate ${item.group} --seed ${item.seed}
    params:
      - benchmarks
      - methods.${item.group}
    deps:
      - ${root}/work/${profile}/checkpoints/${item.group}/seed${item.seed}
      - ${root}/work/${profile}/packs/benchmarks
      - ${root}/bcn_mm/evaluation
    outs:
      - ${root}/reports/${profile}/records/${item.group}/seed${item.seed}: {cache: false}

  ablations:
    cmd: bcn-mm stage ablations
    params: [description, benchmarks, methods, seeds]
    deps:
      - ${root}/reports/${profile}/records
      - ${root}/bcn_mm/reporting
    outs:
      - ${root}/reports/${profile}/table2_text_supervision.md: {cache: false}
      - ${root}/reports/${profile}/table3_calibration.md: {cache: false}
      - ${root}/reports/${profile}/README.md: {cache: false}
