# make demo    decode the bundled slice of human chr20
# make test    run ruff, mypy and pytest
# make batch   IN=genomes OUT=results [MODEL=name, file or train]: a BED and a bedGraph for each FASTA
# make wheel   build the source package, and a wheel that installs without a compiler, in dist/
# make models  DATA=folder: train the shipped models again
# make bench   DATA=folder: time and memory beside other tools
# make accuracy, make scale, make test-bounds, make test-lowest: see docs/architecture.md

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CPGFIND ?= $(BIN)/cpgfind
MODEL ?=
IN ?= genomes
OUT ?= results

KERNELS := $(wildcard cpgfind/_[a-z]*.py cpgfind/*/_[a-z]*.py)
COPY_TREE := tar -c --exclude='*.so' --exclude='*.c' .ci benchmarks cpgfind docs models tests \
	pyproject.toml README.md CHANGELOG.md LICENSE Makefile
INSTALLED := $(VENV)/installed
DEVELOPING := $(VENV)/developing
# A cpgfind that the caller names needs no setting up.
READY := $(if $(filter file,$(origin CPGFIND)),$(INSTALLED))

.PHONY: demo test test-bounds test-lowest wheel batch models bench accuracy scale data clean FORCE
.DELETE_ON_ERROR:

demo: $(READY)
	$(CPGFIND) decode tests/data/chr20_slice.fa.gz

$(INSTALLED): pyproject.toml $(KERNELS) $(wildcard cpgfind/*/*.pxd)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(DEVELOPING): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(INSTALLED)

# In this order, and never side by side, so that the kernels are compiled once.
.PHONY: tools
tools: $(DEVELOPING)
	@$(MAKE) --no-print-directory --silent $(INSTALLED)

test: tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# The kernels use pointers, which only AddressSanitizer can check. It gets a copy of the tree.
test-bounds: tools
	rm -rf build/bounds
	mkdir -p build/bounds
	$(COPY_TREE) | tar -x -C build/bounds
	CFLAGS='-fsanitize=address -g' $(BIN)/pip install --quiet --no-deps \
		--target build/bounds/site ./build/bounds
	rm -r build/bounds/cpgfind
	cd build/bounds && PYTHONPATH=$$PWD/site PYTHONMALLOC=malloc \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=2000 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(abspath $(BIN))/pytest

# Each `name>=version` of pyproject.toml becomes `name==version`. This gets a copy of the tree too.
test-lowest:
	rm -rf build/lowest
	mkdir -p build/lowest
	$(COPY_TREE) | tar -x -C build/lowest
	grep -oE '[a-z][a-z0-9.]+>=[0-9.]+' pyproject.toml | grep -v setuptools | sed 's/>=/==/' > build/lowest/pins
	cd build/lowest && $(PYTHON) -m venv .venv \
		&& PIP_CONSTRAINT=$$PWD/pins .venv/bin/pip install --quiet --editable '.[dev]' && .venv/bin/pytest

# Python's limited API gives one wheel for 3.11 and every later version. auditwheel then marks it
# with the oldest C library that it can run on.
wheel:
	rm -rf build/wheel dist
	$(PYTHON) -m venv build/wheel
	build/wheel/bin/pip install --quiet build auditwheel patchelf
	printf '[bdist_wheel]\npy_limited_api = cp311\n' > build/wheel/tag.cfg
	CPPFLAGS=-DPy_LIMITED_API=0x030B0000 SETUPTOOLS_EXT_SUFFIX=.abi3.so DIST_EXTRA_CONFIG=$$PWD/build/wheel/tag.cfg \
		build/wheel/bin/python -m build --quiet --outdir build/wheel/dist
	PATH="$$PWD/build/wheel/bin:$$PATH" auditwheel repair --strip -w dist build/wheel/dist/*.whl
	cp build/wheel/dist/*.tar.gz dist

data:
	@test -d "$(DATA)" || { echo 'set DATA to the folder that holds chr20.fa.gz' >&2; exit 2; }

# chr22 is kept for testing.
labels = $(foreach name,$(1),--labels "$(DATA)/$(name).bed")
HUMAN = "$(DATA)/chr20.fa.gz" "$(DATA)/hg38/chr19.fa.gz" $(call labels,chr20.blood_unmethylated \
	chr20.adipose_unmethylated chr20.capseq hg38/chr19.adipose_unmethylated hg38/chr19.capseq)
MOUSE = "$(DATA)/mm9/chr17.fa.gz" $(call labels,mm9/chr17.capseq)
TRAIN = $(CPGFIND) train --from-scratch --unlabelled skip

models: data $(READY)
	$(TRAIN) $(HUMAN) $(MOUSE) --name mammal -o models/mammal.yaml \
		--description 'The default: three classes, from human chr19 and chr20 and mouse chr17'
	$(TRAIN) $(HUMAN) --name human-order4 -o models/human-order4.yaml \
		--description 'Three classes, from human chr19 and chr20 alone'
	$(TRAIN) $(HUMAN) --order 1 --name human -o models/human.yaml \
		--description 'The classic 8 states, from human chr19 and chr20'

bench accuracy: data tools
	$(BIN)/python -m compileall -q cpgfind
	$(BIN)/python -m benchmarks.$(subst bench,speed,$@) "$(DATA)" $(OPTIONS)

scale: tools
	$(BIN)/python -m benchmarks.scale

clean:
	rm -rf $(VENV) build dist *.egg-info $(KERNELS:.py=.c) $(KERNELS:.py=.*.so)

# Batch runs. cpgfind publishes an output only when it is whole, so a failed job leaves nothing new.

ENDINGS := $(foreach kind,fa fasta fna fas FA FASTA gb gbk gbff embl,$(addprefix .$(kind),.gz .bgz .bz2 .xz .zst) .$(kind)) .2bit
stem = $(firstword $(foreach e,$(ENDINGS),$(patsubst %$(e),%,$(filter %$(e),$(notdir $(1))))))

ifneq ($(filter batch,$(MAKECMDGOALS)),)
GENOMES := $(sort $(foreach ending,$(ENDINGS),$(wildcard $(IN)/*$(ending))))
STEMS := $(foreach genome,$(GENOMES),$(call stem,$(genome)))
ifeq ($(GENOMES),)
$(error no FASTA file in $(IN); set IN to the folder that holds them)
endif
ifneq ($(shell ls '$(IN)' | grep -E '[] :;$$%*?=()"'\''\#&|<>`[].*\.(fa|fna|FA|gb|embl|2bit)'),)
$(error make cannot handle a space or a shell character in a file name; rename the file in $(IN))
endif
ifneq ($(words $(STEMS)),$(words $(sort $(STEMS))))
$(error two files in $(IN) differ only in their ending, and would share their results)
endif

# MODEL=train gives each genome a model of its own. With no MODEL none is named, so that cpgfind
# can refuse a genome that its default does not suit.
model_option = $(if $(MODEL),-m '$(or $(call own_model,$(1)),$(MODEL))')
ifeq ($(MODEL),)
MODEL_CONTENT = echo default && $(CPGFIND) models mammal
else ifeq ($(MODEL),train)
MODEL_CONTENT = echo train
own_model = $(OUT)/$(1).yaml
else
MODEL_CONTENT = if test -f '$(MODEL)'; then cat '$(MODEL)'; else $(CPGFIND) models '$(MODEL)'; fi
endif

# This changes only when the model's content does, whatever its name or its date.
$(OUT)/.model: FORCE $(READY)
	@mkdir -p $(OUT)
	@{ $(MODEL_CONTENT); } > $@.new || { rm $@.new; exit 1; }
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

define GENOME_RULES
$(OUT)/$(2).bed: $(1) $(OUT)/.model $(call own_model,$(2))
	@rm -f $$@
	$(CPGFIND) decode --quiet $(call model_option,$(2)) $$< -o $$@
$(OUT)/$(2).bedGraph: $(1) $(OUT)/.model $(call own_model,$(2))
	@rm -f $$@
	$(CPGFIND) posterior --quiet $(call model_option,$(2)) $$< -o $$@
ifeq ($(MODEL),train)
$(OUT)/$(2).yaml: $(1) | $(OUT)/.model
	@rm -f $(OUT)/$(2).bed $(OUT)/$(2).bedGraph
	$(CPGFIND) train $$< -o $$@
endif
batch: $(OUT)/$(2).bed $(OUT)/$(2).bedGraph
endef
$(foreach genome,$(GENOMES),$(eval $(call GENOME_RULES,$(genome),$(call stem,$(genome)))))
endif
