GO ?= go
PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

.PHONY: build install dist prove-install test lint soak bench clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags "-X $$($(GO) list -m)/internal/version.stamped=$(VERSION)" -o bin/ ./cmd/capture

install: build
	packaging/install.sh bin/capture '$(DESTDIR)$(PREFIX)'

dist:
	packaging/dist.sh '$(VERSION)' dist $(PLATFORMS)

prove-install:
	packaging/prove.sh

test:
	$(GO) test ./...

lint:
	$(GO) vet ./...
	golangci-lint run ./...
	shellcheck .ci/run $$(git ls-files '*.sh')
	cd internal/view/html && npm ci --silent --ignore-scripts --no-audit --no-fund && npm run --silent lint

soak:
	$(GO) test -tags soak -run Soak -count 1 -timeout 20m -v ./e2e
	GOFLAGS=-race GORACE='halt_on_error=1 atexit_sleep_ms=0' $(GO) test -count 1 -timeout 40m ./...

bench:
	$(GO) run ./bench

clean:
	rm -rf bin dist
