ARCH ?= arm64
STACK ?= cfnhandlers
LISTEN ?= 127.0.0.1:4599
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

GOLANGCI_LINT := golangci-lint=2.12.2
CONDA_TOOLS := moto=5.1.22 flask flask-cors cfn-lint=1.47.1
# On Python 3.14 the translator refuses some of SAM's types.
SAM_TRANSLATOR := aws-sam-translator=1.108.0 python=3.13
AWS_CLI := awscli=2.36.47

# Lambda needs static binaries. Everything but the race detector builds the
# same way, so that the AWS SDK, which takes minutes, is compiled once for all.
static-with = CGO_ENABLED=0 GOFLAGS='$(strip $(shell go env GOFLAGS) -trimpath $1)'
STATIC = $(call static-with)
# SAM's Go builder takes flags only from the environment.
STATIC_SMALL = $(call static-with,-tags=lambda.norpc -ldflags=-s)

# The conformance tests often wait for a CLI or a quota, so two run for each core.
AT_ONCE = $(shell expr 2 \* $$(getconf _NPROCESSORS_ONLN))
SIDE_BY_SIDE = -p $(AT_ONCE) -parallel $(AT_ONCE)

GIVEN_VARIABLES = $(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))),$(name)))

stop-with = $(if $1,$(error $1))
# A stamp named after the pins makes a changed pin install again.
empty :=
stamp = $1/.has-$(subst $(empty) ,+,$(subst =,-,$2))
LINT_ENV := $(call stamp,.tools/lint,$(GOLANGCI_LINT))
CONDA_ENV := $(call stamp,.tools/conda,$(CONDA_TOOLS))
AWS_ENV := $(call stamp,.tools/aws,$(AWS_CLI))
SAM_ENV := $(call stamp,.tools/sam,$(SAM_TRANSLATOR))
NODE_MODULES := conformance/node_modules/.package-lock.json
EMULATOR := .tools/bin/aws-lambda-rie

.PHONY: help test test-race test-long demo sandbox build sam-build deploy dist lint tools conformance acceptance bench clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

# By default each package's tests collect their few megabytes constantly. lint runs vet.
GO_TEST = GOGC=400 go test -vet=off -timeout 30m

test: need-go ## Run the Go tests in their short form
	$(STATIC) $(GO_TEST) -short ./...

# The detector would also sleep a second as each package's tests exit.
test-race: need-go need-cc ## Run the same with the race detector, which takes three times as long
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(GO_TEST) -race -short ./...

test-long: need-go ## Run the Go tests in full, with every random history and fault
	$(STATIC) $(GO_TEST) ./...

demo: need-go ## Take real templates through the compiled handlers, without AWS
	@$(STATIC) go run ./cmd/sandbox demo

sandbox: need-go ## Serve a simulated account for cdk, the AWS CLI and sam local invoke (LISTEN=127.0.0.1:4599)
	@$(STATIC) go run ./cmd/sandbox serve -listen '$(LISTEN)'

build: need-arch need-go ## Write dist/<handler>.zip (ARCH=arm64 or x86_64)
	@$(STATIC) go run ./internal/dev/release -arch $(ARCH)

# SAM's cache looks only at a function's own folder, and would miss a change in internal/.
sam-build: need-arch need-go need-sam ## Build template.yaml with SAM (ARCH)
	$(STATIC_SMALL) sam build --template-file template.yaml --no-cached --parameter-overrides Architecture=$(ARCH)

deploy: need-arch need-go need-sam ## Deploy or upgrade the provider stack with SAM (ARCH, STACK, template parameters)
	@scripts/deploy.sh '$(STACK)' $(ARCH) $(GIVEN_VARIABLES)

dist: need-arch need-go ## Write the release archives, the npm package and their checksums to dist/ (VERSION, PLATFORMS)
	@$(STATIC) go run ./internal/dev/release -arch $(ARCH) -version '$(VERSION)' $(PLATFORMS)

lint: need-go $(LINT_ENV) ## Run go vet and golangci-lint, and check that the module files are tidy
	go mod tidy -diff
	go -C conformance/rie mod tidy -diff
	$(STATIC) go vet ./...
	$(STATIC) go vet -tags conformance,acceptance ./conformance/... ./acceptance
	$(STATIC) .tools/lint/bin/golangci-lint run ./...

tools: $(LINT_ENV) $(CONDA_ENV) $(SAM_ENV) $(AWS_ENV) $(NODE_MODULES) $(EMULATOR) ## Install what lint, conformance and bench need, inside the checkout

conformance: need-go need-node $(CONDA_ENV) $(SAM_ENV) $(AWS_ENV) $(NODE_MODULES) $(EMULATOR) ## Test against moto, aws-cdk-lib, cfn-lint and AWS's Lambda emulator
	builds=$$(mktemp -d) && trap 'rm -rf "$$builds"' EXIT && \
		CFNH_TEST_BUILDS=$$builds $(STATIC) go test -tags conformance -count=1 $(SIDE_BY_SIDE) -timeout 30m ./conformance/...

# Only the command line may say where to test, never a variable that happens to be in the environment.
ACCOUNT =
REGIONS =
CLUSTER =
CLEAN =
# The tests keep their own time, since go test's timeout would end them without a clean-up.
acceptance: need-arch need-go ## Run the handlers' stories in a real AWS account (ACCOUNT=<id> REGIONS=a,b; CLUSTER, ONLY, CLEAN)
	@$(STATIC) go test -tags acceptance -count=1 -timeout 0 -parallel 8 -v -run '$(ONLY)' ./acceptance \
		-args -account '$(ACCOUNT)' -regions '$(REGIONS)' -cluster '$(CLUSTER)' -clean '$(CLEAN)' -arch $(ARCH)

bench: need-go need-node $(NODE_MODULES) ## Measure the handlers against CDK's and their targets, on Linux (ONLY=start)
	@$(STATIC) go run ./conformance/bench $(ONLY)

clean: ## Remove build output, but not the installed tools
	rm -rf dist .aws-sam

need-arch:
	$(if $(filter-out 1,$(words $(ARCH)))$(filter-out arm64 x86_64,$(ARCH)),$(error ARCH must be arm64 or x86_64, not "$(ARCH)"))@:

need-%:
	$(call stop-with,$(shell scripts/need.sh $*))@:

# Conda's scripts work only in a prefix given by its absolute path.
conda-create = rm -rf $(@D) && micromamba create --yes --quiet --prefix '$(CURDIR)/$(@D)' --override-channels --channel conda-forge $1 && touch $@

$(LINT_ENV):
	$(call stop-with,$(shell scripts/need.sh micromamba))$(call conda-create,$(GOLANGCI_LINT))

$(CONDA_ENV):
	$(call stop-with,$(shell scripts/need.sh micromamba))$(call conda-create,$(CONDA_TOOLS))

$(AWS_ENV):
	$(call stop-with,$(shell scripts/need.sh micromamba))$(call conda-create,$(AWS_CLI))

$(SAM_ENV):
	$(call stop-with,$(shell scripts/need.sh micromamba))$(call conda-create,$(SAM_TRANSLATOR))

$(NODE_MODULES): conformance/package.json conformance/package-lock.json | need-node need-npm
	cd conformance && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

$(EMULATOR): conformance/rie/go.mod | need-go
	$(STATIC) GOBIN='$(CURDIR)/$(@D)' go -C conformance/rie install tool
	@touch $@
