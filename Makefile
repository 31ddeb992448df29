PYTHON ?= python3.14
# gensim and KenLM do not build on 3.14, so they run in an environment of their own.
PEER_PYTHON ?= python3.12
PEER_VENV ?= .venv-peers
CLIENT_VENV ?= .venv-clients
VENV ?= .venv
EXTRAS ?= test
PORT ?= 8000

BIN := $(VENV)/bin
INSTALL ?= $(BIN)/pip install
INSTALLED := $(VENV)/.installed-$(EXTRAS)

.PHONY: install demo test peers clients lint constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

demo: install
	$(BIN)/firth demo --port $(PORT)

test: install
	$(BIN)/pytest

peers:
	uv venv --quiet --allow-existing --python $(PEER_PYTHON) $(PEER_VENV)
	uv pip install --quiet --python $(PEER_VENV) --constraint benchmarks/peers/constraints.txt \
		$(or $(PEERS),--requirement benchmarks/peers/requirements.in)

clients:
	uv venv --quiet --allow-existing --python $(PYTHON) $(CLIENT_VENV)
	uv pip install --quiet --python $(CLIENT_VENV) --requirement tests/service/clients/requirements.txt
	cp tests/service/clients/package.json $(CLIENT_VENV)
	npm install --prefix $(CLIENT_VENV) --silent --no-package-lock --no-audit --no-fund --ignore-scripts

lint:
	$(MAKE) install EXTRAS=lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

constraints:
	uv pip compile --quiet --universal --upgrade --all-extras --python-version 3.14 --no-header \
		--no-annotate pyproject.toml --output-file constraints.txt
	uv pip compile --quiet --universal --upgrade --python-version 3.12 --no-header \
		--no-annotate benchmarks/peers/requirements.in --output-file benchmarks/peers/constraints.txt
