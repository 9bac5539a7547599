BUN_VERSION := 1.5.0
DENO_VERSION := 2.9.6

# Runtimes that the machine lacks are installed from npm into .tools/.
export PATH := $(CURDIR)/.tools/bun/node_modules/.bin:$(CURDIR)/.tools/deno/node_modules/.bin:$(PATH)
SHELL := /bin/bash

.PHONY: demo start test e2e faults up down lint format bench install bun deno

demo: install
	@exec bun api/cli/main.ts demo

start: install
	@exec bun api/cli/main.ts serve

test: lint deno
	@exec bun run test

e2e: install deno
	@exec bun infra/stack/main.ts e2e $(ARGS)

faults: install deno
	@exec bun test/faults/main.ts $(ARGS)

up: install
	@exec bun infra/stack/main.ts compose-up $(if $(SINK),--sink $(SINK))

down: install
	@exec bun infra/stack/main.ts compose-down

lint: install
	@bun --bun x biome ci --error-on-warnings . && bun --bun x tsc && bun --bun x tsc -p api/dashboard/web

format: install
	@exec bun --bun x biome check --write .

bench: install deno
	@exec bun test/bench/main.ts $(ARGS)

install: bun
	@exec bun install --frozen-lockfile --silent

bun:
	@infra/runtime.sh bun $(BUN_VERSION)

deno:
	@infra/runtime.sh deno $(DENO_VERSION)
