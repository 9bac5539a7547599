BUN_VERSION := 1.5.0
DENO_VERSION := 2.9.6

# Runtimes that the machine lacks are installed from npm into .tools/.
export PATH := $(CURDIR)/.tools/bun/node_modules/.bin:$(CURDIR)/.tools/deno/node_modules/.bin:$(PATH)
SHELL := /bin/bash

.PHONY: demo start test lint format bench install bun deno

demo: install
	@exec bun api/cli/main.ts demo

start: install
	@exec bun api/cli/main.ts serve

test: lint deno
	@exec bun run test

lint: install
	@bun --bun x biome ci --error-on-warnings . && bun --bun x tsc

format: install
	@exec bun --bun x biome check --write .

bench: install
	@exec bun test/bench/main.ts $(ARGS)

install: bun
	@exec bun install --frozen-lockfile --silent

bun:
	@$(call need,bun,$(BUN_VERSION))

deno:
	@$(call need,deno,$(DENO_VERSION))

# Keeps a runtime on the PATH that is at least version $(2), and installs that version otherwise.
define need
have=$$($(1) -v 2>/dev/null | tr -dc '0-9.'); \
if [ "$$(printf '%s\n' $(2) "$${have:-0}" | sort -V | head -1)" != $(2) ]; then \
	echo "Installing $(1) $(2) into .tools/"; \
	mkdir -p .tools/$(1) && npm install --silent --prefix .tools/$(1) $(1)@$(2); \
fi
endef
