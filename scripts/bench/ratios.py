"""Interleaved rounds of one workload under several tracers, as ratios to the untraced run."""

from dataclasses import dataclass, field
from statistics import median
from typing import Callable, Sequence

from place import Failed, Place, Skipped
from tracers import TRACERS, Sample, expected_calls, sample
from workloads import Job

HEADING = f"  {'':13}{'wall ratio (least-most)':26}{'CPU ratio':>10}{'rounds':>8}"


@dataclass(frozen=True)
class Effort:
    rounds: int
    patience: float  # seconds after which something slow is not repeated


@dataclass
class Series:
    """A tracer's samples. Each belongs to the round of the same index."""

    samples: list[Sample] = field(default_factory=list)
    trouble: Exception | None = None

    def goes_on(self, effort: Effort) -> bool:
        return not self.trouble and sum(each.wall for each in self.samples) < effort.patience


def spread(values: Sequence[float], digits: int = 2) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def measure(place: Place, job: Job, names: Sequence[str], effort: Effort) -> dict[str, Series]:
    def once(name: str) -> Sample:
        return sample(place, name, job, lambda: expected_calls(place, job))

    def attempt(name: str, keep: Callable[[Sample], object]) -> None:
        try:
            keep(once(name))
        except (Failed, Skipped) as trouble:
            series[name].trouble = trouble

    series = {name: Series() for name in ("untraced", *names)}
    # Warms the page cache and, with fstrace, the cache of plans.
    once("fstrace" if any(TRACERS[name].ours for name in names) else "untraced")
    for number in range(effort.rounds):
        going = [name for name in names if series[name].goes_on(effort)]
        if not going:
            break
        order = ["untraced", *going]
        first = number % len(order)
        for name in order[first:] + order[:first]:
            attempt(name, series[name].samples.append)
        if series["untraced"].trouble:
            raise series["untraced"].trouble
    return series


def describe(name: str, samples: Sequence[Sample], untraced: Sequence[Sample]) -> str:
    pairs = list(zip(samples, untraced))
    wall = spread([traced.wall / plain.wall for traced, plain in pairs])
    cpu = median(traced.cpu / max(plain.cpu, 1e-6) for traced, plain in pairs)
    line = f"  {name:13}{wall:26}{f'{cpu:.2f}' if TRACERS[name].whole else '-':>10}{len(pairs):8}"
    last = samples[-1]
    if last.calls:
        line += f"   {last.calls:,} calls, {last.trace_bytes / last.calls:.1f} bytes each"
    return line


def compare(place: Place, job: Job, names: Sequence[str], effort: Effort) -> bool:
    """Prints a line for each tracer. False if a run did not count."""
    series = measure(place, job, names, effort)
    untraced = series.pop("untraced").samples
    print(f"  {'untraced':13}{spread([each.wall * 1000 for each in untraced], 1)} ms")
    for name, result in series.items():
        if result.trouble:
            print(f"  {name:13}{type(result.trouble).__name__.upper()}: {result.trouble}")
        else:
            print(describe(name, result.samples, untraced))
    return not any(isinstance(result.trouble, Failed) for result in series.values())
