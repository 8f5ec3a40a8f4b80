PYTHON ?= python3
PROFILE ?= demo
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
PARAMS := $(if $(filter demo,$(PROFILE)),params.yaml,profiles/$(PROFILE)/params.yaml)
# Not empty for a profile that makes its own data, which has settings below the key `generate`.
GENERATES = $(shell grep -x 'generate: *' "$(PARAMS)" 2>/dev/null)
# The same for one that can download its data.
GETS = $(shell grep -x 'public: *' "$(PARAMS)" 2>/dev/null)
# Not every shell expands the tilde in DATA=~/videos.
DATA_FOLDER := $(patsubst ~/%,$(HOME)/%,$(DATA))
CLIPS_FOLDER := $(patsubst ~/%,$(HOME)/%,$(CLIPS))

export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1

.PHONY: setup repro test test-all lint verify hashes reference bench

setup: $(VENV)/installed

$(VENV)/installed: setup.py constraints.txt
	$(PYTHON) -m venv $(VENV)
	"$(BIN)/pip" install --quiet --constraint constraints.txt --editable ".[collect,dev,tensorboard]"
	touch $@

repro: setup
	@test -f "$(PARAMS)" || { echo "error: no profile '$(PROFILE)': $(PARAMS) is missing" >&2; exit 1; }
ifdef DATA
	@test -z "$(GENERATES)" || { echo "error: the profile $(PROFILE) generates its own data; DATA goes with another" >&2; exit 1; }
	@test -d "$(DATA_FOLDER)" || { echo "error: DATA=$(DATA) is not a folder" >&2; exit 1; }
	@test -L "data/$(PROFILE)" -o ! -e "data/$(PROFILE)" || { echo "error: data/$(PROFILE) is in the way" >&2; exit 1; }
	@mkdir -p data
	ln -sfn "$$(cd "$(DATA_FOLDER)" && pwd -P)" "data/$(PROFILE)"
endif
	@test -n "$(GENERATES)$(GETS)" -o -d "data/$(PROFILE)" || { echo "error: say where the data is with DATA=" >&2; exit 1; }
	"$(BIN)/bcn-mm" run --params "$(PARAMS)" $(if $(JOBS),--jobs $(JOBS)) $(if $(filter-out 0,$(FRESH)),--fresh) $(ARGS)

# A worker for each core, with one thread each. A file's tests share studies, and so stay with one worker.
PYTEST := OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

# Without the hub or its cache, so that a quick test which needs a model fails on every machine.
test: setup
	HF_HUB_OFFLINE=1 HF_HOME="$(CURDIR)/$(VENV)/no_models" $(PYTEST) -m "not slow" $(ARGS)

test-all: setup
	@cd tests && "$(BIN)/python" -m support.needs
	$(PYTEST) $(ARGS)

verify: setup
	"$(BIN)/bcn-mm" verify

hashes: setup
	cd tests && python -m repeatable.hashed_study $(ARGS)

reference: setup
	cd tests && python -m repository.command_reference

bench: setup
	@for name in svm prototypes calibration backbone features frozen dedup_scale; do echo "== $$name"; python benchmarks/$$name.py || exit 1; done
ifdef DATA
	python benchmarks/loader.py "$(DATA_FOLDER)/kinetics400" "$(DATA_FOLDER)/originals" "$(DATA_FOLDER)/ucf101"
else
	@echo "The loader's benchmark needs real videos: give DATA=FOLDER."
endif
ifdef CLIPS
	@for name in hub_features decoding commands; do echo "== $$name"; python benchmarks/$$name.py "$(CLIPS_FOLDER)" || exit 1; done
else
	@echo "The benchmarks of whole commands need real clips: give CLIPS=FOLDER, which benchmarks/real_clips.py makes."
endif

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
