#!/usr/bin/env python3
"""Checks the planner against `objdump -d`. Usage: audit.py SHOW_PLAN FILE_OR_DIRECTORY...

Prints each finding, then the counts. The status is 1 if a site is false, missed or bypassed.
"""

import mmap
import os
import re
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from listing import Line, Listing, shows_a_site

CALLS = (Path(__file__).parents[2] / "include/calls.def").read_text()
ROWS = re.findall(r"^CALL\(\w+, *(\d+), *(-?\d+),", CALLS, re.M)
EXIT = 60  # never hooked; see call_needs_hook
TABLE_64 = {int(number) for number, _ in ROWS if int(number) < 512} - {EXIT}
TABLE_32 = {int(number) for _, number in ROWS}
PT_LOAD, PF_X, PLAN_UNSOUND = 1, 1, 1
JUMP_LENGTH = 5

FALSE = "FAULT: hooked, but no syscall"
MISSED = "FAULT: not hooked, but may make a call of the table"
BYPASSED = "FAULT: a branch enters the patch or passes it by"


@dataclass
class Plan:
    hooks: dict[int, range] = field(default_factory=dict)  # the overwritten bytes, by site
    evicted: set[int] = field(default_factory=set)
    unhooked: set[int] = field(default_factory=set)
    unsound: bool = False


def make_plan(show_plan: str, path: Path) -> Plan:
    plan = Plan()
    output = subprocess.run([show_plan, path], stdout=subprocess.PIPE, check=True).stdout
    for word, *values in map(bytes.split, output.splitlines()):
        if word == b"hook":
            start = int(values[1], 16)
            plan.hooks[int(values[0], 16)] = range(start, start + JUMP_LENGTH)
        elif word == b"evicted":
            plan.evicted.add(int(values[0], 16))
        elif word == b"unhooked":
            plan.unhooked.add(int(values[0], 16))
        elif word == b"plan":
            plan.unsound = bool(int(values[1]) & PLAN_UNSOUND)
    return plan


def is_x86_64(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        header = file.read(64)
    return len(header) == 64 and header[:5] == b"\x7fELF\x02" and header[18:20] == b"\x3e\x00"


def elf_files(roots: list[str]) -> Iterator[Path]:
    seen = set()
    for root in (Path(root).resolve(strict=True) for root in roots):
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            if path.is_symlink() or not path.is_file():
                continue
            identity = (path.stat().st_dev, path.stat().st_ino)
            if identity not in seen and is_x86_64(path):
                seen.add(identity)
                yield path


def may_hold_a_site(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        table, count = struct.unpack_from("<32xQ16xH", data)
        for index in range(count):
            kind, flags, offset, size = struct.unpack_from("<IIQ16xQ", data, table + 56 * index)
            is_code = kind == PT_LOAD and flags & PF_X
            if is_code and data.find(b"\x0f\x05", offset, offset + size) >= 0:
                return True
    return False


def judge_hook(listing: Listing, site: int, plan: Plan) -> str:
    jump = plan.hooks[site]
    if site not in listing.lines or listing.lines[site].mnemonic != "syscall":
        return FALSE
    if jump.start - JUMP_LENGTH in plan.evicted:
        guarded = range(jump.start - JUMP_LENGTH + 1, jump.stop)
        kind = "hooked, through moved instructions"
    elif site not in jump and jump.start in listing.lines and not is_padding(listing, jump.start):
        guarded, kind = range(jump.start + 1, site + 1), "hooked, with the syscall intact"
    elif site in jump:
        guarded, kind = jump[1:], "hooked, overwriting the syscall"
    else:
        guarded, kind = jump, "hooked, through padding"
    return BYPASSED if any(listing.sources.get(address) for address in guarded) else kind


def is_padding(listing: Listing, address: int) -> bool:
    return listing.lines[address].mnemonic.startswith(("nop", "cs", "data16", "int3"))


def judge_other(listing: Listing, site: Line, plan: Plan) -> str:
    if site.address in plan.unhooked:
        return "left to ptrace"
    numbers = listing.numbers(site)
    table = TABLE_64 if site.mnemonic == "syscall" else TABLE_32
    if numbers and not numbers & table:
        return "not hooked: outside the table"
    return "not hooked: data" if not numbers and listing.is_among_data(site) else MISSED


def audit(show_plan: str, path: Path, counts: Counter[str]) -> None:
    plan = make_plan(show_plan, path)
    counts["files"] += 1
    counts["files with an unsound plan"] += plan.unsound
    if not (plan.hooks or plan.unsound or may_hold_a_site(path)):
        return
    counts["files disassembled"] += 1
    if not (plan.hooks or plan.unsound or shows_a_site(path)):
        return
    listing = Listing(path)
    findings = {site: judge_hook(listing, site, plan) for site in plan.hooks}
    for site in listing.sites():
        if site.address not in findings:
            findings[site.address] = judge_other(listing, site, plan)
    findings |= {site: FALSE for site in plan.unhooked - findings.keys()}
    for address, finding in findings.items():
        counts[finding] += 1
        if finding in (FALSE, MISSED, BYPASSED, "left to ptrace"):
            print(f"{path} {address:#x}: {finding}", flush=True)


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    counts = Counter({FALSE: 0, MISSED: 0, BYPASSED: 0})
    for path in elf_files(sys.argv[2:]):
        audit(sys.argv[1], path, counts)
    for name, count in sorted(counts.items()):
        print(f"{count:8}  {name}")
    return int(counts[FALSE] + counts[MISSED] + counts[BYPASSED] > 0)


if __name__ == "__main__":
    sys.exit(main())
