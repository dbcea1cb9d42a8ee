.PHONY: demo test lint bench check-install test-live

# The demo shop takes whatever password it is started with.
demo: export SHOP_PASSWORD ?= demo-harbour-7421
demo:
	@scripts/install-deps run
	cargo run --locked -p gantry-demo -- $(if $(MODEL),"$$MODEL")

test:
	@scripts/install-deps test
	cargo test --locked --workspace --all-features

lint:
	@scripts/install-deps lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	cargo clippy --locked -p gantry-runtime --no-default-features -- -D warnings
	RUSTDOCFLAGS=-Dwarnings cargo doc --locked --workspace --all-features --no-deps --lib
	scripts/lint-js
	scripts/lint-python
	git grep -lE '^#!.*[/ ](ba)?sh$$' | xargs shellcheck
	git ls-files '*.sh' | xargs -r shellcheck
	PATH="$$PATH:target/conda/bin" actionlint

BUILD_BENCH = cargo build --locked --release -p gantry-bench --example gantry-bench -p gantry-cli --bin gantry --features gantry-bench/desktop

# All topics, or some: make bench TOPICS="browser cost"
bench:
	@scripts/install-deps bench
ifneq ($(filter otlp,$(or $(TOPICS),otlp)),)
	$(BUILD_BENCH) --features gantry-cli/otlp
	mv target/release/gantry target/release/gantry-otlp
endif
	$(BUILD_BENCH)
	target/release/examples/gantry-bench $(TOPICS)

check-install:
	@scripts/install-deps install
	scripts/check-install

test-live:
	scripts/test-live
