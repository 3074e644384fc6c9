.DEFAULT_GOAL := help
.PHONY: help run build test lint bench chaos chaos-pairs chaos-full-rate chaos-mutants topology test-latest-servers test-install dist docs clean

# Tools and servers that do not come from apt are shared by all checkouts.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/flashsale
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := $(CACHE)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
LATEST_SERVERS := $(CACHE)/latest-servers

# The linter runs vet. Packages keep Go's default of one a core: with more, their clusters starve each other into timeouts.
GO_TEST := go test -vet=off -count=1 -timeout 40m
CHAOS := $(GO_TEST) -timeout 2h -tags chaos -v ./e2e/chaos -faults '.*'

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-20s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: ## Install the servers, build, and run a cluster with a demo sale; ARGS go to `flashsale up`
	@scripts/install run
	@$(MAKE) --no-print-directory build
	@exec bin/flashsale up --demo $(ARGS)

build: ## Build bin/flashsale
	@scripts/install build
	go build -o bin/flashsale ./cmd/flashsale

test: ## Run all tests but the long fault, topology and benchmark ones; GOFLAGS=-race adds the race detector
	@scripts/install test
	go build -o bin/test/flashsale ./cmd/flashsale
	FLASHSALE_E2E_BINARY="$(CURDIR)/bin/test/flashsale" $(GO_TEST) $(ARGS) ./...

lint: ## Check the Go, Lua, shell and browser code, and the deployment files
	@scripts/install lint
	@$(MAKE) --no-print-directory "$(GOLANGCI_LINT)"
	"$(GOLANGCI_LINT)" run
	luacheck --quiet .
	git grep -lE --untracked '^#!.*\b(ba)?sh$$' -- ':!*.go' ':!*.md' | xargs shellcheck
	npm --prefix web run --silent lint
	scripts/check-deploy

bench: ## Measure the figures of docs/benchmarks.md beside the last release, on an idle machine; ARGS picks measures and flags
	@scripts/install bench
	@$(MAKE) --no-print-directory build
	go build -o bin/bench ./bench
	@exec bin/bench $(ARGS)

chaos: ## Sell under each fault with five seeds, and check the promises; ARGS: -faults REGEXP -seed N -seeds N -rigs N -write
	@scripts/install run
	$(CHAOS) -run TestEachFaultAlone -seeds 5 -rigs 4 -resume-within 10s $(ARGS)

chaos-pairs: ## The same under every pair of faults in which Redis loses data, and a sample of the others
	@scripts/install run
	$(CHAOS) -run 'TestPairsWithALossOfRedis|TestASampleOfOtherPairs' -seeds 5 -rigs 6 $(ARGS)

chaos-full-rate: ## The same under a few faults, with as many claims as the cluster can answer
	@scripts/install run
	$(CHAOS) -run TestAtFullRate $(ARGS)

chaos-mutants: ## Show that the fault runs catch a build with a safeguard taken out
	@scripts/install run
	$(CHAOS) -run TestCheckerCatchesMutants $(ARGS)

topology: ## Lose members of replicated servers mid-sale, and run with TLS everywhere
	@scripts/install run
	$(GO_TEST) -tags topology -v $(ARGS) ./e2e/topology

test-latest-servers: $(LATEST_SERVERS)/bin/mysqldump ## Run the end-to-end tests on conda-forge's MySQL and RabbitMQ 4
	@scripts/install test
	FLASHSALE_PREFIX="$(LATEST_SERVERS)" $(GO_TEST) $(ARGS) ./internal/connect ./internal/core/ledger ./internal/core/queue ./e2e
	FLASHSALE_PREFIX="$(LATEST_SERVERS)" $(GO_TEST) -run TestRestoringABackup ./e2e/deploy

test-install: ## Install the last commit from an archive and by go install, and sell an item with each
	@scripts/install run
	$(GO_TEST) -tags install -v $(ARGS) ./e2e/install

dist: ## Write archives and checksums to dist/; VERSION and PLATFORMS (OS/ARCH…) are optional
	@scripts/install build
	scripts/dist $(PLATFORMS)

docs: ## Regenerate docs/flags.md
	go test ./cmd/flashsale -run TestFlagReferenceIsCurrent -update

clean: ## Remove what was built; the data in .flashsale stays
	rm -rf bin dist

$(GOLANGCI_LINT):
	GOBIN="$(@D)" go install -race=false github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(LATEST_SERVERS)/bin/mysqldump:
	@command -v micromamba >/dev/null || { echo "This target needs micromamba on the PATH." >&2; exit 1; }
	micromamba create --yes --quiet --prefix "$(LATEST_SERVERS)" --override-channels --channel conda-forge \
		'mysql-server>=8' 'mysql-client>=8' 'rabbitmq-server>=4'
