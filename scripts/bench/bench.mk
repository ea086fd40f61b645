# `make bench BENCH='loop du --rounds 15'`; BENCH=--help lists what can be picked.
BENCH_TOOLS := $(BUILD)/bench/stopwatch $(BUILD)/bench/work

bench: all $(BENCH_TOOLS)
	python3 -B scripts/bench --build $(BUILD) $(BENCH)

$(BENCH_TOOLS): $(BUILD)/bench/%: scripts/bench/%.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -pthread -o $@ $<

.PHONY: bench
