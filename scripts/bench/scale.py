"""How the engines and the readers grow with the number of calls."""

import os
from collections import Counter
from statistics import median
from typing import Callable, Sequence

from place import Place, need
from ratios import Effort
from tracers import TRACERS, Sample, expected_calls, sample, stored_traces, time_job
from workloads import Job, tree

# With the programs looked up beforehand, every pass makes the same calls.
PASSES = 'hash du grep; for _ in $1; do du -s "$2"; grep -rl absent "$2"; done; :'
SIZES = {"small": 0, "1m": 1_000_000, "10m": 10_000_000}
ENGINES = ("ptrace", "daemon")
INDISPENSABLE = ("untraced", "fstrace")
SHORT_SECONDS = 2


def passes(count: int, directory: str) -> Job:
    return Job((need("sh"), "-c", PASSES, "sh", "pass " * count, directory))


def sized_job(place: Place, calls: int) -> tuple[Job, Counter[str]]:
    """Passes over the tree, or over one of its leaves, and the calls that strace would see."""
    if calls == 0:
        job = passes(3, f"{tree(place)}/folder-0/folder-0/folder-0")
        return job, expected_calls(place, job)
    start_up = expected_calls(place, passes(0, tree(place)))
    each = expected_calls(place, passes(1, tree(place))) - start_up
    count = round(calls / each.total())
    return passes(count, tree(place)), start_up + Counter({k: n * count for k, n in each.items()})


def readers(place: Place) -> dict[str, tuple[str, ...]]:
    trace = str(min(stored_traces(place), key=lambda path: len(path.name)))
    output = str(place.root / "export")
    return {
        "log": ("log", trace),
        "log --json": ("log", "--json", trace),
        "report": ("report", trace),
        "why": ("why", "/**/folder-0/module_0.txt", trace),
        "check": ("check", trace, "--deny", "write:/**/*.txt"),
        "diff": ("diff", trace, trace),
        "hang": ("hang", trace),
        "export --html": ("export", "--html", "-o", output, trace),
        "export --perfetto": ("export", "--perfetto", "-o", output, trace),
    }


class Ladder:
    """Times things on inputs of rising size, and leaves out what would take too long."""

    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.seconds_a_call: dict[str, float] = {}

    def climb(self, name: str, calls: int, run: Callable[[], Sample], base: float = 0) -> float:
        forecast = self.seconds_a_call.get(name, 0) * calls
        if forecast > 4 * self.effort.patience and name not in INDISPENSABLE:
            print(f"  {name:19}SKIPPED: it would take {forecast:.0f} s; see --patience")
            return forecast
        samples = [run()]
        while len(samples) < self.effort.rounds and samples[0].wall * len(samples) < SHORT_SECONDS:
            samples.append(run())
        wall = median(each.wall for each in samples)
        if calls >= SIZES["1m"] // 2:
            self.seconds_a_call[name] = wall / calls
        is_whole = name not in TRACERS or TRACERS[name].whole
        peak = f"{max(each.peak_kib for each in samples) / 1024:.1f} MiB" if is_whole else "-"
        print(
            f"  {name:19}{wall:9.3f} s{wall / (base or wall):8.2f}x"
            f"{wall / calls * 1e9:10.0f} ns a call{peak:>12}{len(samples):4} rounds"
        )
        return wall


def time_job_and_readers(
    place: Place, ladder: Ladder, job: Job, expected: Counter[str], engines: Sequence[str]
) -> None:
    calls = expected.total()
    os.sync()  # an earlier export may still be on its way to the disk
    base = ladder.climb("untraced", calls, lambda: time_job(place, TRACERS["untraced"], job))
    # The last leaves the trace that is read.
    for name in [each for each in ENGINES if each in engines] + ["fstrace"]:
        ladder.climb(name, calls, lambda: sample(place, name, job, lambda: expected), base)
    for name, arguments in readers(place).items():
        reader = Job((place.fstrace, *arguments))
        ladder.climb(name, calls, lambda: time_job(place, TRACERS["untraced"], reader), base)
    (place.root / "export").unlink(missing_ok=True)


def time_size(place: Place, ladder: Ladder, size: str, engines: Sequence[str]) -> None:
    job, expected = sized_job(place, SIZES[size])
    print(f"  du and grep -r, {expected.total():,} calls with a path; ratios are to untraced")
    if SIZES[size]:
        time_job(place, TRACERS["untraced"], passes(1, tree(place)))  # warms the page cache
    time_job_and_readers(place, ladder, job, expected, engines)


def many_paths(place: Place, effort: Effort) -> None:
    """readers on 10 million calls over a million paths"""
    calls = SIZES["10m"]
    expected = expected_calls(place, Job((place.work, "paths", "0"))) + Counter(newfstatat=calls)
    job = Job((place.work, "paths", str(calls)))
    time_job_and_readers(place, Ladder(effort), job, expected, ())
