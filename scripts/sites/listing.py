"""What `objdump -d` says about the system calls of a file, with no help from the planner."""

import os
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

CHUNK = 1 << 24
CONTEXT = 1 << 16  # bytes of listing that are kept on each side of a system call
SITE_PATTERN = r"\t(?:syscall|sysenter|int +\$0x80) *"
SITE = re.compile(SITE_PATTERN.encode() + b"\n")
LINE = re.compile(r"^ *([0-9a-f]+):\t(?:(?:bnd|notrack|lock|rep[nz]*) )*(\S+) *([^ \n]*)", re.M)
BRANCH = re.compile(rb"\n *(\w+):\t(?:bnd )?(?:j[a-z]+|call|xbegin) +(?:0x)?([0-9a-f]+)\b")

NAMES = [f"r{x}x e{x}x {x}x {x}l {x}h" for x in "abcd"]
NAMES += [f"r{x} e{x} {x} {x}l" for x in ("si", "di", "bp", "sp")]
NAMES += [f"r{n} r{n}d r{n}w r{n}b" for n in range(8, 16)]
REGISTER = {f"%{name}": names.split()[0] for names in NAMES for name in names.split()}
WIDE = {f"%{name}" for names in NAMES for name in names.split()[:2]}
# Those that a callee saves, and those that hold no result and so are used only if left alone.
KEPT_BY_CALL = {"rbx", "rbp"} | {f"r{n}" for n in range(8, 16)}
ENDS_FLOW = re.compile(r"jmp|ret|hlt|ud2|int3")
ONLY_READS = re.compile(r"cmp[bwlq]?$|test|push|bt$|j|nop")
WRITES_UNNAMED = re.compile(r"c[lwq]t|cpuid|rdtsc|i?div|mul|cmpxchg|xadd|xchg|lods|stos|scas|movs$")


@dataclass(frozen=True)
class Line:
    address: int
    mnemonic: str
    operands: str


def disassemble(path: Path) -> subprocess.Popen[bytes]:
    command = ["objdump", "--disassemble", "--no-show-raw-insn", "--", str(path)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def shows_a_site(path: Path) -> bool:
    """Much quicker than a Listing."""
    with disassemble(path) as objdump:
        grep = ["grep", "--quiet", "--text", "--perl-regexp", SITE_PATTERN + "$"]
        status = subprocess.run(grep, stdin=objdump.stdout, env={**os.environ, "LC_ALL": "C"})
    return status.returncode != 1 or objdump.returncode != 0


class Listing:
    """The instructions around each system call, and every direct branch to one of them."""

    def __init__(self, path: Path) -> None:
        self.lines: dict[int, Line] = {}
        self.before: dict[int, Line] = {}
        self.sources: dict[int, set[int]] = defaultdict(set)
        branches: list[bytes] = []
        with disassemble(path) as objdump:
            assert objdump.stdout
            text = b""
            while chunk := objdump.stdout.read(CHUNK) + objdump.stdout.readline():
                pairs = BRANCH.findall(b"\n" + chunk)
                branches.append(b" ".join(b" ".join(pair) for pair in pairs))
                text = text[-2 * CONTEXT:] + chunk
                self._keep_context(text)
        if objdump.returncode != 0:
            raise ValueError(f"objdump cannot read {path}")
        paragraphs = {address >> 4 for address in self.lines}
        for packed in branches if self.lines else []:
            words = packed.split()
            for source, target in zip(words[::2], words[1::2]):
                if int(target, 16) >> 4 in paragraphs:
                    self.sources[int(target, 16)].add(int(source, 16))

    def _keep_context(self, text: bytes) -> None:
        spans: list[list[int]] = []
        for site in SITE.finditer(text):
            start, end = max(site.start() - CONTEXT, 0), site.end() + CONTEXT
            if spans and start <= spans[-1][1]:
                spans[-1][1] = end
            else:
                spans.append([start, end])
        for start, end in spans:
            whole_lines = text[text.find(b"\n", start):text.rfind(b"\n", 0, end)]
            found = LINE.findall(whole_lines.decode(errors="replace"))
            run = [Line(int(address, 16), *rest) for address, *rest in found]
            self.lines.update((line.address, line) for line in run)
            self.before.update((line.address, earlier) for earlier, line in zip(run, run[1:]))

    def sites(self) -> list[Line]:
        forms = {("syscall", ""), ("sysenter", ""), ("int", "$0x80")}
        return [line for line in self.lines.values() if (line.mnemonic, line.operands) in forms]

    def is_among_data(self, site: Line) -> bool:
        """Whether bytes that are no instruction, or zeros, come shortly before the site."""
        line: Line | None = site
        for _ in range(64):
            line = self.before.get(line.address) if line else None
            if line and (line.mnemonic in ("(bad)", ".byte") or line.operands == "%al,(%rax)"):
                return True
        return False

    def numbers(self, site: Line) -> set[int] | None:
        """The constants that eax can hold at the site, or None if it can hold anything else."""
        constants: set[int] = set()
        asked = {(site.address, "rax")}
        questions = list(asked)
        while questions:
            address, register = questions.pop()
            ways = self._ways_to(address)
            if ways is None:
                return None
            for line in ways:
                origins = _origins(line, register)
                if origins is None:
                    return None
                constants |= {origin for origin in origins if isinstance(origin, int)}
                new = {(line.address, x) for x in origins if isinstance(x, str)} - asked
                asked |= new
                questions += new
        return constants

    def _ways_to(self, address: int) -> list[Line] | None:
        sources = self.sources.get(address, set())
        if address not in self.before or not sources <= self.lines.keys():
            return None
        ways = [self.lines[source] for source in sources]
        if any(way.mnemonic == "call" for way in ways):
            return None
        if not ENDS_FLOW.match(self.before[address].mnemonic):
            ways.append(self.before[address])
        line = self.lines[address]
        is_padding = re.match(r"nop|cs|data16|xchg%ax,%ax", line.mnemonic + line.operands)
        return ways if ways or is_padding else None


def _origins(line: Line, register: str) -> list[int | str] | None:
    """The constants and registers that the register's value comes from, after the line."""
    source, _, destination = line.operands.rpartition(",")
    if line.mnemonic == "call":
        return [register] if register in KEPT_BY_CALL else None
    if line.mnemonic == "syscall":
        return None if register in ("rax", "rcx", "r11") else [register]
    if WRITES_UNNAMED.match(line.mnemonic) and line.operands != "%ax,%ax":
        if register in ("rax", "rdx") or REGISTER.get(source) == register:
            if line.mnemonic != "xchg" or register in map(REGISTER.get, (source, destination)):
                return None
    if REGISTER.get(destination) != register or ONLY_READS.match(line.mnemonic):
        return [register]
    if line.operands == "%ax,%ax":
        return [register]
    if destination not in WIDE:
        return None
    if line.mnemonic == "xor" and source == destination:
        return [0]
    if line.mnemonic in ("mov", "movabs", "movslq") and source.startswith("$"):
        return [int(source[1:], 16) & 0xFFFFFFFF]
    if line.mnemonic in ("mov", "movslq") and source in WIDE:
        return [REGISTER[source]]
    if line.mnemonic.startswith("cmov") and source in WIDE:
        return [REGISTER[source], register]
    return None
