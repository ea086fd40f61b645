"""The benchmark's directory: the programs under test, and inputs that are made once and kept."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

SCRIPTS = Path(__file__).resolve().parent.parent


class Skipped(Exception):
    """This machine lacks something that a measurement needs."""


class Failed(Exception):
    """A run does not count."""


def need(program: str) -> str:
    path = shutil.which(program)
    if not path:
        raise Skipped(f"{program} is not installed")
    return path


@dataclass(frozen=True)
class Place:
    root: Path
    cli: Path | None
    vp: str | None

    @property
    def fstrace(self) -> str:
        return str(self.root / "bin/fstrace")

    @property
    def stopwatch(self) -> str:
        return str(self.root / "bench/stopwatch")

    @property
    def work(self) -> str:
        return str(self.root / "bench/work")

    @property
    def store(self) -> Path:
        return self.root / "store"

    def install(self, build: Path) -> None:
        """Copies the programs, so that a rebuild does not change them under a measurement."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.root.lstat().st_uid != os.geteuid():
            raise SystemExit(f"bench: {self.root} belongs to another user")
        for part in ("bin", "lib", "bench"):
            shutil.copytree(build / part, self.root / part, dirs_exist_ok=True)

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """The input of this name, which `make` creates if no earlier run finished it."""
        path = self.root / "inputs" / name
        finished = path.with_name(f"{name}.finished")
        if not finished.exists():
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir(parents=True)
            make(path)
            os.sync()
            finished.touch()
        return path

    def ask(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.fstrace, *arguments], capture_output=True, text=True)
