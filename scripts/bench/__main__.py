"""Measures what fstrace costs, beside strace and fspy. Exits with 1 if a run did not count."""

import argparse
import io
import os
import platform
import re
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Callable

import costs
import ratios
import scale
from place import Failed, Place, Skipped
from ratios import Effort
from tracers import TRACERS
from workloads import WORKLOADS

COSTS = {
    "shim": costs.shim_memory,
    "collector": costs.collector_memory,
    "idle": costs.watchdog_idle,
    "latency": costs.watchdog_latency,
    "paths": scale.many_paths,
}
TITLES = {
    **{name: workload.title for name, workload in WORKLOADS.items()},
    **{name: str(cost.__doc__) for name, cost in COSTS.items()},
    **{name: "engines and readers on a trace of this size" for name in scale.SIZES},
}


def one_of(known: list[str], word: str) -> str:
    if word not in known:
        raise argparse.ArgumentTypeError(f"{word} is not one of {', '.join(known)}")
    return word


def tracer_list(text: str) -> list[str]:
    return [one_of([name for name in TRACERS if name != "untraced"], w) for w in text.split(",")]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench",
        description=__doc__,
        epilog="items:\n" + "\n".join(f"  {name:11}{title}" for name, title in TITLES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("items", nargs="*", type=partial(one_of, list(TITLES)), help="what to measure (all)")
    add("--tracers", type=tracer_list, help=f"some of {','.join(list(TRACERS)[1:])}")
    add("--rounds", type=positive, default=7, help="for each workload and tracer (7)")
    add("--patience", type=positive, default=10, help="seconds after which rounds stop (10)")
    add("--cli", type=Path, help="a Claude Code binary from npm; its rig needs root")
    add("--vp", default="vp", help="the vp of vite-plus, which brings fspy (from PATH)")
    add("--build", type=Path, default="build", help="where make left the programs (build)")
    add("--dir", type=Path, default=f"/var/tmp/fstrace-bench-{os.geteuid()}", help="for inputs")
    return parser.parse_intermixed_args()


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f}"
    )


def time_workload(place: Place, name: str, tracers: list[str] | None, effort: Effort) -> None:
    workload = WORKLOADS[name]
    job = workload.job(place)
    print(ratios.HEADING)
    effort = Effort(effort.rounds * workload.repeats, effort.patience)
    if not ratios.compare(place, job, tracers or workload.tracers, effort):
        raise Failed("not every run counts")


def counts(measurement: Callable[[], None]) -> bool:
    try:
        measurement()
    except (Skipped, Failed) as trouble:
        print(f"  {type(trouble).__name__.upper()}: {trouble}")
        return isinstance(trouble, Skipped)
    return True


def main() -> int:
    options = parse_options()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    vp = shutil.which(options.vp)
    cli = options.cli and options.cli.resolve()
    if cli and not cli.is_file():
        raise SystemExit(f"bench: {cli} is not a file")
    place = Place(options.dir.absolute(), cli, vp and os.path.realpath(vp))
    place.install(options.build)
    os.environ["FSTRACE_DIR"] = str(place.store)
    # The make that is measured must not take orders from the one that started this.
    for name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BUILD"):
        os.environ.pop(name, None)

    effort = Effort(options.rounds, options.patience)
    ladder = scale.Ladder(effort)
    engines = options.tracers or scale.ENGINES
    print(describe_machine())
    failed = False
    for name in options.items or TITLES:
        print(f"\n{name}: {TITLES[name]}")
        if name in WORKLOADS:
            measurement = partial(time_workload, place, name, options.tracers, effort)
        elif name in COSTS:
            measurement = partial(COSTS[name], place, effort)
        else:
            measurement = partial(scale.time_size, place, ladder, name, engines)
        failed |= not counts(measurement)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
