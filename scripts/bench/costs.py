"""Costs other than a subject's time: memory, and what the watchdog takes and how soon it tells."""

import os
import re
import subprocess
import time
from collections import Counter
from statistics import median

from place import Failed, Place, need
from ratios import Effort, spread
from tracers import TRACERS, expected_calls, sample, time_job
from workloads import Job

MANY_CALLS = 10_000_000
IDLE_SECONDS = 8  # longer than the default --stall, after which the watchdog looks at every thread
STALL_SECONDS = 0.5


def private_kib(command: list[str]) -> int:
    output = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.search(r"^Private_Dirty:\s*(\d+)", output, re.MULTILINE)
    if not found:
        raise Failed(f"{command[0]} did not show its memory")
    return int(found[1])


def shim_memory(place: Place, effort: Effort) -> None:
    """the shim's private memory"""
    rollup = "/proc/self/smaps_rollup"
    for command in (
        [need("cat"), rollup],
        [need("/usr/bin/python3"), "-c", f"import ssl, sqlite3; print(open('{rollup}').read())"],
    ):
        added = [
            private_kib([place.fstrace, "-q", "--", *command]) - private_kib(command)
            for _ in range(effort.rounds)
        ]
        print(f"  {os.path.basename(command[0]):13}{spread(added, 0)} KiB added")


def collector_memory(place: Place, _: Effort) -> None:
    """the collector's peak memory over 10 million calls on a few paths"""
    turns = MANY_CALLS // 2
    start_up = expected_calls(place, Job((place.work, "loop", "0")))
    expected = start_up + Counter(newfstatat=turns, openat=turns)
    result = sample(place, "fstrace", Job((place.work, "loop", str(turns))), lambda: expected)
    print(f"  {result.peak_kib / 1024:.1f} MiB resident, shared memory included")
    print(f"  {result.calls:,} calls, {result.trace_bytes / result.calls:.1f} bytes each")


def watchdog_idle(place: Place, _: Effort) -> None:
    """fstrace's share of a core while 200 threads sleep"""

    def cpu(work: str, seconds: int) -> float:
        return time_job(place, TRACERS["fstrace"], Job((place.work, work, str(seconds)))).cpu

    start_up = median(cpu("idle", 0) for _ in range(3))
    for work, title in (("idle", "all asleep"), ("tick", "one wakes ten times a second")):
        share = (cpu(work, IDLE_SECONDS) - start_up) / IDLE_SECONDS
        print(f"  {title:30}{share:.2%} over {IDLE_SECONDS} s")


def report_delay(place: Place, script: str) -> float:
    fifo = place.root / "fifo"
    fifo.unlink(missing_ok=True)
    os.mkfifo(fifo)
    options = ["-q", "--stall", f"{STALL_SECONDS}s", "--timeout", "10s"]
    subject = ["sh", "-c", script, str(fifo)]
    command = [place.fstrace, *options, "--", *subject]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        assert run.stderr
        run.stderr.readline()
        blocked = time.monotonic()
        if not any("BLOCKED" in line for line in run.stderr):
            raise Failed("the stall was not reported")
        delay = time.monotonic() - blocked - STALL_SECONDS
        fifo.write_text("\n")
        run.stderr.read()
    return delay


def watchdog_latency(place: Place, effort: Effort) -> None:
    """from the end of --stall to the report"""
    for title, script in (
        ("open, which is hooked", 'echo ready >&2; read line <"$0"'),
        ("read, which is not", 'exec <>"$0"; echo ready >&2; read line'),
    ):
        delays = [report_delay(place, script) * 1000 for _ in range(effort.rounds)]
        print(f"  {title:30}{spread(delays, 0)} ms")
