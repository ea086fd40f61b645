"""What is traced."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from place import SCRIPTS, Place, Skipped, need

PEERS = ("fstrace", "fspy", "strace")
FAN_OUT = 10
FILES_PER_DIRECTORY = 100
MODULES = (
    "argparse, asyncio, csv, dataclasses, decimal, email.mime.multipart, http.server, json, "
    "logging.handlers, multiprocessing.pool, pydoc, sqlite3, tarfile, unittest.mock, "
    "urllib.request, xml.dom.minidom, zipfile"
)


@dataclass(frozen=True)
class Job:
    """A command. With `cli`, the rig runs the CLI after the tracer's words, in its place."""

    command: tuple[str, ...] = ()
    cli: bool = False
    before: Callable[[], object] = lambda: None
    slack: float = 0.0  # the share of its calls that may differ from run to run


@dataclass(frozen=True)
class Workload:
    title: str
    job: Callable[[Place], Job]
    tracers: tuple[str, ...] = PEERS
    repeats: int = 1  # rounds are multiplied by this, where one is too short to tell


def plant_tree(root: Path) -> None:
    """100,000 small files in 1,000 directories, three levels down."""
    for number in range(FAN_OUT**3):
        directory = root.joinpath(*(f"folder-{digit}" for digit in f"{number:03}"))
        directory.mkdir(parents=True)
        for index in range(FILES_PER_DIRECTORY):
            serial = number * FILES_PER_DIRECTORY + index
            (directory / f"module_{serial * 2654435761 % 2**32:x}.txt").write_text(f"{index}\n")


def tree(place: Place) -> str:
    return str(place.kept("tree", plant_tree))


def git_status(place: Place) -> Job:
    git = (need("git"), "--work-tree", tree(place), "--git-dir")

    def commit(repository: Path) -> None:
        author = ("-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0")
        for step in (("init", "-q"), ("add", "-A"), (*author, "commit", "-qm", "Add the tree")):
            subprocess.run([*git, repository, *step], check=True)

    return Job((*git, str(place.kept("repository", commit)), "status", "--short"), slack=0.001)


def go_walk(place: Place) -> Job:
    def build(directory: Path) -> None:
        command = [need("go"), "build", "-o", str(directory), str(SCRIPTS / "bench/walk.go")]
        subprocess.run(command, env={**os.environ, "CGO_ENABLED": "0"}, check=True)

    return Job((str(place.kept("go", build) / "walk"), tree(place)))


def make_project(place: Place) -> Job:
    """Without optimisation, so that a round is short and the tracer's share of it large."""

    def copy(directory: Path) -> None:
        unwanted = shutil.ignore_patterns(".git", "build")
        shutil.copytree(SCRIPTS.parent, directory, ignore=unwanted, dirs_exist_ok=True)

    project = place.kept("project", copy)
    return Job(
        (need("make"), "-s", "-j2", "-C", str(project), "CFLAGS=-O0"),
        before=lambda: shutil.rmtree(project / "build", ignore_errors=True),
        slack=0.01,
    )


def python_imports(_: Place) -> Job:
    return Job((need("/usr/bin/python3"), "-I", "-c", f"import {MODULES}"))


def cli(place: Place, before: Callable[[], object] = lambda: None) -> Job:
    if not place.cli:
        raise Skipped("no --cli was given")
    return Job(cli=True, before=before, slack=0.1)


def cli_without_plans(place: Place) -> Job:
    return cli(place, lambda: shutil.rmtree(place.store, ignore_errors=True))


def synthetic(name: str, count: int) -> Callable[[Place], Job]:
    return lambda place: Job((place.work, name, str(count)))


WORKLOADS = {
    "loop": Workload("stat and open loop", synthetic("loop", 100_000)),
    "du": Workload("du over 100,000 files", lambda place: Job((need("du"), "-s", tree(place)))),
    "exec": Workload("300 execs of true", synthetic("exec", 300)),
    "python": Workload("Python imports", python_imports, repeats=3),
    "go": Workload("static Go tree walk", go_walk),
    "cli": Workload("claude -p against the mock", cli, repeats=3),
    "make": Workload("make -j2 of this project", make_project),
    "git": Workload("git status over 100,000 files", git_status),
    "threads": Workload("two threads that stat", synthetic("threads", 150_000)),
    "cold": Workload("claude -p with no cached plan", cli_without_plans, ("fstrace",)),
    "true": Workload(
        "true", lambda _: Job((need("true"),)), ("fstrace", "daemon", "plain-strace"), repeats=5
    ),
    "untabled": Workload("read, write and futex", synthetic("untabled", 500_000), ("fstrace",)),
}
