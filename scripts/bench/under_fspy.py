"""under_fspy.py NODE VP DIRECTORY CMD...

Runs CMD as a task of vite-plus, which traces it with fspy. The task's project is made in DIRECTORY.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

CONFIG = 'export default { run: { tasks: { t: { command: "sh ./task.sh" } } } };\n'


def main(node: str, vp: str, directory: str, *command: str) -> None:
    project = Path(directory)
    # A cached result would be replayed, not run.
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    (project / "package.json").write_text('{"name": "bench", "private": true}\n')
    (project / "vite.config.mjs").write_text(CONFIG)

    # A task gets few of its caller's variables, and starts in the project.
    variables = [f"{name}={value}" for name, value in os.environ.items() if name.isidentifier()]
    steps = (["export", *variables], ["cd", os.getcwd()], ["exec", *command])
    (project / "task.sh").write_text("".join(shlex.join(step) + "\n" for step in steps))

    os.environ["PATH"] = f"{Path(node).parent}:{os.environ['PATH']}"
    os.chdir(project)
    os.execv(node, [node, vp, "run", "t"])


if __name__ == "__main__":
    main(*sys.argv[1:])
