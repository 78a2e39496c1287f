export CGO_ENABLED = 0
TOOLS = $(CURDIR)/.tools
export PATH := $(PATH):$(TOOLS)/bin:$(TOOLS)/servers/bin

WEB = engine/report/web
JAEGER = github.com/jaegertracing/jaeger/cmd/all-in-one

.PHONY: baum baum-cluster install demo test test-concurrency fuzz test-servers test-arm64 cross lint libraries generate race dist cluster-demo

# Without a debugger's tables, as a release is. A panic still names its lines.
baum baum-cluster:
	go build -ldflags='-s -w' -o $@ ./cmd/$@

install:
	go install -ldflags='-s -w' ./cmd/baum

demo: baum
	./baum run pipelines/japanese-vowels

test:
	go test ./...

# The race detector, on the packages that share state between goroutines. It needs cgo, which baum itself does not.
CONCURRENT = ./plugins/parallel ./plugins/memory ./plugins/disk ./plugins/em ./stages/command/serve ./engine ./engine/cache ./engine/host ./engine/cluster
test-concurrency:
	CGO_ENABLED=1 go test -race $(CONCURRENT)

# Runs every Fuzz target of the module, for a few seconds each.
FUZZTIME = 5s
fuzz:
	grep -rEo --include='*_test.go' --exclude-dir='.?*' '^func Fuzz[A-Za-z0-9_]*' . | sed 's/:func / /' | while read -r file target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s "$$(dirname "$$file")" || exit; \
	done

# Tests against the real Jaeger, Temporal, an S3 server, Python, R, Chromium and Neovim. The last two must be in PATH.
test-servers: $(TOOLS)/servers $(TOOLS)/clients $(TOOLS)/bin/jaeger-all-in-one
	go test -tags servers -timeout 30m -run '^TestServer' ./cmd/baum

test-arm64:
	GOARCH=arm64 go test -exec qemu-aarch64 -timeout 30m ./plugins/... ./stages/... ./schema/...

cross:
	GOOS=darwin GOARCH=arm64 go build -trimpath ./...
	GOOS=windows GOARCH=amd64 go build -trimpath ./...

lint: $(WEB)/node_modules
	golangci-lint run
	cd plugins/kernel/generator && golangci-lint run
	actionlint examples/github-actions/baum.yml
	shellcheck .ci/run pipelines/race/run pipelines/race/install examples/cluster/demo
	ruff check pipelines/race
	mypy --config-file pipelines/race/mypy.ini --cache-dir $(TOOLS)/mypy pipelines/race
	cd $(WEB) && npx tsc && npx oxlint --deny-warnings ./*.js

# Renews the libraries that the report embeds, to the versions in package.json.
libraries: $(WEB)/node_modules
	cp $</d3/dist/d3.min.js $(WEB)/libraries/d3.min.js
	cp $</d3/LICENSE $(WEB)/libraries/d3.LICENSE
	cp $</@observablehq/plot/dist/plot.umd.min.js $(WEB)/libraries/plot.min.js
	cp $</@observablehq/plot/LICENSE $(WEB)/libraries/plot.LICENSE

$(WEB)/node_modules: $(WEB)/package.json
	cd $(WEB) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund && touch node_modules

generate:
	go generate ./...
	go run ./cmd/baum docs --markdown > docs/reference.md

# Installs the peers with micromamba. It takes most of an hour; run nothing beside it. A part that misses its target fails
# the whole, after the others have run. RECORDINGS and TREEBANK name public data, for the contests that need it.
race:
	$(MAKE) --keep-going --jobs=1 race-optimum race-race race-commands race-shapes race-scaling race-starts race-statistics race-serving \
		$(if $(RECORDINGS),race-speech)

race-%: baum
	pipelines/race/run $* --baum ./baum $(FLAGS)

race-optimum: FLAGS = --peers
race-commands: FLAGS = $(if $(TREEBANK),--treebank $(TREEBANK))
race-speech: FLAGS = --recordings $(RECORDINGS)

# Each awkward shape beside its well-tuned neighbour, and the engine's own costs.
race-shapes:
	go test -p 1 -run '^$$' -cpu 1 -benchtime 0.3s -bench 'Passes|EStep' ./stages/hmm ./stages/density
	go test -p 1 -run '^$$' -bench . ./stages/network ./stages/predict ./cmd/baum

dist: $(TOOLS)/bin/goreleaser
	goreleaser release --snapshot --clean

$(TOOLS)/bin/goreleaser:
	GOBIN=$(TOOLS)/bin go install github.com/goreleaser/goreleaser/v2@v2.17.0

$(TOOLS)/clients:
	micromamba create -y -q -p $@ -c conda-forge pandas pyarrow-core r-base

$(TOOLS)/servers:
	micromamba create -y -q -p $@ -c conda-forge temporalio-cli seaweedfs

# conda-forge's Jaeger is older than its OTLP receiver, so this builds one. Its module does not allow go install.
$(TOOLS)/bin/jaeger-all-in-one:
	mkdir -p $(TOOLS)/jaeger && cd $(TOOLS)/jaeger && rm -f go.mod && go mod init jaeger && \
	go get -tool $(JAEGER)@v1.75.0 && go build -o $@ $(JAEGER)

cluster-demo: baum-cluster $(TOOLS)/servers
	examples/cluster/demo
