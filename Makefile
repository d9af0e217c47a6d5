# Tools live in .tools, pinned, and are installed when first needed.
GOLANGCI_LINT := v2.15.0
LINT := .tools/golangci-lint-$(GOLANGCI_LINT)/golangci-lint
NPM := .tools/npm/package.json

.PHONY: build test lint bench docs tools

build:
	CGO_ENABLED=0 go build -trimpath -o andon ./cmd/andon

test: lint tools
	go run ./test/run -race -timeout 30m ./...

lint: $(LINT)
	go vet ./...
	$(LINT) run ./...
	go mod tidy -diff

bench: tools
	go run ./test/bench

docs:
	go run ./test/gendocs
	go test ./internal/flow -run OperatorsPage -update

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
