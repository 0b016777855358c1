# Unless one is named: the Python of .venv, or else the first that will do.
PYTHON ?= $(shell for each in .venv/bin/python python3 python3.13 python3.12 python3.11; do \
  $$each scripts/prepare_venv.py --check 2> /dev/null && echo $$each && exit; done; echo python3)
PINS ?= --constraint constraints.txt
BIN := .venv/bin
TOOLS := $(addprefix .venv/tools/bin/,docker-compose grpcurl kubectl minio)

.PHONY: demo test bench lint stack-test install-test setup models tools stubs constraints always

demo: build/wordnet.txt | setup
	$(BIN)/coablate run examples/demo/study.yaml --out build/demo

# The tests start hundreds of processes, which may be forbidden to keep their own bytecode.
# Many wait for a server, so it takes three of pytest's processes to keep two cores busy.
test: .venv/installed-dev .venv/installed-browser .venv/installed-latex setup tools
	$(BIN)/coablate setup --language-model cross-encoder/ms-marco-MiniLM-L6-v2 > /dev/null
	$(BIN)/python -m compileall -q src services orchestration
	PATH="$(CURDIR)/.venv/tools/bin:$$PATH" $(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

BENCHMARKS ?= calibration planted planted_routes recipe explain evidence engines transformer measures kernel text near_misses names patterns study stages growth scale reading tables report views attributes planning grid load replicas faults

bench: .venv/installed-dev setup tools
	@test -d data || { echo 'Link the real data as `data`: see docs/development.md.' >&2; exit 2; }
	rm -rf build/bench
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name build/bench/$$name || exit; done

lint: .venv/installed-dev .venv/tools/bin/docker-compose .venv/tools/bin/kubectl
	$(BIN)/buf lint protos
	$(BIN)/python scripts/stubs.py --check
	$(BIN)/python scripts/compatibility.py
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/hadolint Dockerfile
	.venv/tools/bin/docker-compose --profile tools config --quiet
	.venv/tools/bin/docker-compose -f docker-compose.yml -f deploy/compose.gpu.yml config --quiet
	.venv/tools/bin/kubectl kustomize deploy/kubernetes/with-minio > /dev/null

stack-test: .venv/tools/bin/docker-compose .venv/tools/bin/grpcurl build/wordnet.txt
	$(BIN)/python -m scripts.stack_test build/stack-test

install-test: .venv/installed-dev build/wordnet.txt
	$(BIN)/python -m scripts.check_install

setup: models .venv/installed

# It needs little, so `make --jobs 2` fetches the models while the rest is installed.
models: .venv/installed-core
	$(BIN)/coablate setup

tools: $(TOOLS)

stubs: .venv/installed-dev
	$(BIN)/python scripts/stubs.py

constraints: .venv/installed-dev
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip | sed 's/+cpu$$//' > constraints.txt

# The file changes only when .venv is made anew, as it is for another Python.
.venv/pyvenv.cfg: always
	@PINS='$(PINS)' $(PYTHON) scripts/prepare_venv.py

.venv/installed-core: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/pip install --quiet $(PINS) --editable . pooch
	touch $@

.venv/installed: .venv/installed-core
	$(BIN)/pip install --quiet $(PINS) --editable '.[lemmatizer,parser,filter,trainer,evaluator,flows]'
	touch $@

# Apart, because the demo does not need Stanza, which brings torch.
.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet $(PINS) --editable '.[all,dev]'
	touch $@

# For the report's tests: the Chromium on PATH, or Debian's, or Playwright's own.
.venv/installed-browser: | .venv/installed-dev
	command -v chromium || { [ "$$(id -u)" = 0 ] && apt-get update -qq && \
	  apt-get install -y -qq chromium > /dev/null; } || $(BIN)/playwright install chromium
	touch $@

# For the test that compiles a report's tables and methods. Without LaTeX, that test fails.
.venv/installed-latex: | .venv/installed-browser
	if kpsewhich booktabs.sty > /dev/null 2>&1 || { [ "$$(id -u)" = 0 ] && apt-get update -qq && \
	  apt-get install -y -qq --no-install-recommends texlive-latex-recommended > /dev/null; }; \
	then touch $@; else echo 'One test needs TeX Live, with booktabs. Install it.' >&2; fi

$(TOOLS): | .venv/installed-core
	$(BIN)/python scripts/install_tool.py $@

build/wordnet.txt: examples/demo/build_corpus.py | setup
	$(BIN)/python $< $@
