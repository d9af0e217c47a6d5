# Tools live in .tools, pinned, and are installed when first needed.
GOLANGCI_LINT := v2.15.0
GOVULNCHECK := v1.10.0
LINT := .tools/golangci-lint-$(GOLANGCI_LINT)/golangci-lint
NPM := .tools/npm/package.json

export CGO_ENABLED = 0

.PHONY: build test test-all lint vuln bench docs tools release release-check

build:
	go build -trimpath -o andon ./cmd/andon

test: lint tools
	go run ./test/run

# Every script on every forge, and every fault on every route.
test-all: lint tools
	go run ./test/run all

lint: $(LINT)
	go vet ./...
	$(LINT) run --build-tags release ./...
	go mod tidy -diff

vuln:
	go run golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK) ./...

bench: tools
	go run ./test/bench

docs:
	go run ./test/gendocs
	go test ./internal/flow -run OperatorsPage -update

# make release VERSION=v1.2.3 REPOSITORY=owner/repo builds dist/ and publishes nothing.
# The date passes over the release's own commit, so that its tag builds the same bytes.
GITHUB_SERVER_URL ?= https://github.com
source_date = $(shell TZ=UTC git log -1 --date=$(1) --format=%cd -- . ':!action/release.txt')
release: export SOURCE_DATE = $(call source_date,format-local:%Y-%m-%dT%H:%M:%SZ)
release: export SOURCE_DATE_EPOCH = $(call source_date,unix)
release:
	@printf '%s\n' "$$VERSION $$REPOSITORY" | grep -Eqx 'v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)? [A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+' || \
		{ echo 'usage: make release VERSION=v1.2.3 REPOSITORY=owner/repo' >&2; exit 2; }
	PATH="$(CURDIR)/.tools/bin:$$PATH" goreleaser release --snapshot --clean --timeout 2h
	bash action/install.sh describe "$(GITHUB_SERVER_URL)/$$REPOSITORY/releases/download/$$VERSION" dist/checksums.txt >dist/release.txt

release-check: tools
	CI=true go test -count=1 -tags release -run '^TestRelease' ./test/e2e

tools: $(NPM)

$(LINT):
	GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT)

# Without npm, the suites that need these packages are skipped by name. Claude
# Code's install script, the only one that is run, puts its program in place.
$(NPM): test/tools/package.json
	@mkdir -p $(@D)
	if command -v npm >/dev/null; then \
		cp $< $@ && npm install --prefix $(@D) --loglevel=error --ignore-scripts --no-audit --no-fund --no-package-lock && \
		node $(@D)/node_modules/@anthropic-ai/claude-code/install.cjs || { rm $@; exit 1; }; \
	fi
