GO ?= go

.PHONY: build test lint bench clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./cmd/capture

test:
	$(GO) test ./...

lint:
	$(GO) vet ./...
	golangci-lint run ./...
	shellcheck .ci/run $$(git ls-files '*.sh')

bench:
	$(GO) run ./bench

clean:
	rm -rf bin dist
