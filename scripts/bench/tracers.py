"""One timed run of a job under a tracer, and the proof that fstrace saw all of it."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterator, Sequence

from place import SCRIPTS, Failed, Place, Skipped, need
from workloads import Job

POLL_SECONDS = 0.005
START_SECONDS = 10
# The shim's own loading, and the calls of fstrace's launcher, are the only surplus allowed.
SURPLUS_CALLS = 16


@dataclass(frozen=True)
class Sample:
    wall: float
    cpu: float
    peak_kib: int
    calls: int = 0
    trace_bytes: int = 0


@dataclass(frozen=True)
class Tracer:
    """`words` surrounds the stopwatch's words with what runs a command under the tracer."""

    words: Callable[[Place, list[str]], list[str]]
    ours: bool = False
    whole: bool = True  # false where part of the tracer runs outside the stopwatch


def strace(place: Place, *options: str) -> list[str]:
    return [need("strace"), "-f", "-o", str(place.root / "strace.log"), *options]


def file_strace(place: Place, *options: str) -> list[str]:
    return strace(place, "--seccomp-bpf", "-e", "trace=%file", *options)


def fstrace(*options: str) -> Callable[[Place, list[str]], list[str]]:
    def words(place: Place, stopwatch: list[str]) -> list[str]:
        return ["env", f"FSTRACE_DIR={place.store}", *stopwatch, place.fstrace, *options, "--"]

    return words


def through_daemon(place: Place, stopwatch: list[str]) -> list[str]:
    return fstrace("--socket", socket_of(place))(place, stopwatch)


def fspy(place: Place, stopwatch: list[str]) -> list[str]:
    if not place.vp:
        raise Skipped("vp, from the npm package vite-plus, is not installed; see --vp")
    runner = str(shutil.copy(SCRIPTS / "bench/under_fspy.py", place.root))
    python = shutil.which("/usr/bin/python3") or sys.executable
    return [python, runner, need("node"), place.vp, str(place.root / "fspy"), *stopwatch]


TRACERS = {
    "untraced": Tracer(lambda _, stopwatch: stopwatch),
    "fstrace": Tracer(fstrace(), ours=True),
    "ptrace": Tracer(fstrace("--engine", "ptrace"), ours=True),
    "daemon": Tracer(through_daemon, ours=True, whole=False),
    "fspy": Tracer(fspy, whole=False),
    "strace": Tracer(lambda place, stopwatch: [*stopwatch, *file_strace(place)]),
    "plain-strace": Tracer(lambda place, stopwatch: [*stopwatch, *strace(place)]),
}


def socket_of(place: Place) -> str:
    return str(place.root / "daemon.sock")


def live_runs(place: Place) -> int | None:
    answer = place.ask("status", "--json", "--socket", socket_of(place))
    return len(json.loads(answer.stdout)["runs"]) if answer.returncode < 2 else None


def await_idle_daemon(place: Place) -> None:
    deadline = time.monotonic() + START_SECONDS
    while live_runs(place) != 0:
        if time.monotonic() > deadline:
            raise Failed("the daemon did not come to rest")
        time.sleep(POLL_SECONDS)


@contextmanager
def daemon(place: Place) -> Iterator[None]:
    command = [place.fstrace, "daemon", "--socket", socket_of(place)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            await_idle_daemon(place)
            yield
            await_idle_daemon(place)
        finally:
            process.terminate()


def execute(place: Place, words: Sequence[str], job: Job) -> str:
    """Runs the job after `words` and returns its stderr."""
    command = [*words, *job.command]
    if job.cli:
        command = [str(SCRIPTS / "rig/claude-rig"), str(place.cli), *words, ":::"]
    job.before()
    return subprocess.run(
        command,
        cwd=place.root,
        env={**os.environ, "RIG_DIR": str(place.root / "rig")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ).stderr


def time_job(place: Place, tracer: Tracer, job: Job, statuses: Sequence[int] = (0,)) -> Sample:
    result = place.root / "stopwatch.out"
    result.unlink(missing_ok=True)
    errors = execute(place, tracer.words(place, [place.stopwatch, str(result)]), job)
    if not result.exists():
        raise Failed(f"it did not start: {errors.strip()[-400:]}")
    wall, cpu, peak_kib, status = result.read_text().split()
    code = os.waitstatus_to_exitcode(int(status))
    if code not in statuses:
        raise Failed(f"exit status {code}: {errors.strip()[-400:]}")
    return Sample(float(wall), float(cpu), int(peak_kib))


def expected_calls(place: Place, job: Job) -> Counter[str]:
    """How often strace sees each call that takes a path. Kept, since it is slow to find out."""

    def count(directory: Path) -> None:
        counting = Tracer(lambda _, stopwatch: [*stopwatch, *file_strace(place, "-c")])
        time_job(place, counting, job)
        shutil.move(place.root / "strace.log", directory / "counts")

    program = place.cli if job.cli and place.cli else Path(job.command[0])
    identity = repr((job.command, str(program), program.stat().st_mtime))
    table = place.kept(f"calls-{hashlib.sha256(identity.encode()).hexdigest()[:16]}", count)
    rows = (line.split() for line in (table / "counts").read_text().splitlines())
    calls = Counter({row[-1]: int(row[3]) for row in rows if row[3:] and row[3].isdigit()})
    del calls["total"], calls["getcwd"]
    return calls


def recorded_calls(place: Place) -> Counter[str]:
    calls: Counter[bytes] = Counter()
    with subprocess.Popen([place.fstrace, "log", "--json"], stdout=subprocess.PIPE) as log:
        assert log.stdout
        while text := log.stdout.read(1 << 22) + log.stdout.readline():
            calls.update(re.findall(rb'"syscall":"(\w+)"', text))
    return Counter({name.decode(): count for name, count in calls.items()})


def prove_trace(place: Place, expected: Counter[str], slack: float) -> int:
    """Returns the number of accesses in the newest trace, if it is all that it should be."""
    answer = place.ask("hang", "--json")
    if answer.returncode > 1:
        raise Failed(f"the trace cannot be read: {answer.stderr.strip()}")
    coverage = json.loads(answer.stdout)
    if not coverage["complete"]:
        raise Failed(f"the trace is incomplete: {coverage['gaps'][:3]}")
    recorded = recorded_calls(place)
    wanted = expected.total()
    found = sum(recorded[name] for name in expected)
    if not wanted * (1 - slack) <= found <= wanted * (1 + slack) + SURPLUS_CALLS:
        raise Failed(f"the trace has {found:,} calls where strace saw {wanted:,}")
    return recorded.total()


def stored_traces(place: Place) -> list[Path]:
    return list(place.store.glob("*.fst*"))


def sample(place: Place, name: str, job: Job, expected: Callable[[], Counter[str]]) -> Sample:
    tracer = TRACERS[name]
    if not tracer.ours:
        return time_job(place, tracer, job)
    wanted = expected()
    for trace in stored_traces(place):
        trace.unlink()
    with daemon(place) if name == "daemon" else nullcontext():
        timed = time_job(place, tracer, job)
    size = sum(trace.stat().st_size for trace in stored_traces(place))
    return replace(timed, calls=prove_trace(place, wanted, job.slack), trace_bytes=size)
