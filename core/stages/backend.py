"""Calls a project's PEP 517 backend. The project is the current folder; answers go to the file ANSWER.

backend.py static ANSWER                    the requirements that pyproject.toml lists
backend.py dynamic ANSWER PYTHON SETTINGS   those that the backend asks for on top
backend.py build FOLDER PYTHON SETTINGS     builds the wheel into FOLDER
backend.py all FOLDER PYTHON SETTINGS PLAN  asks for requirements and metadata, and then builds

PLAN is a JSON object. The backend's requirements go to the file `asked`. If one is not among those that are `known`,
the run ends with the status 75. The file `metadata` gets as much of METADATA as can be had without the build, which
starts once that file has been removed. `bytecode` is smoke.py's folder, and is null if the build is without torch.
"""

from __future__ import annotations

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyproject_hooks
import tomli

LEGACY_BACKEND = "setuptools.build_meta:__legacy__"
NEEDS_MORE = 75


def read_pyproject() -> dict[str, Any]:
    file = Path("pyproject.toml")
    if not file.exists() and not Path("setup.py").exists():
        sys.exit("the source has neither pyproject.toml nor setup.py; is source.subdir right?")
    try:
        return tomli.loads(file.read_text("utf-8-sig")) if file.exists() else {}
    except tomli.TOMLDecodeError as error:
        sys.exit(f"pyproject.toml: {error}")


def static_requirements(system: dict[str, Any]) -> list[str]:
    requirements = list(system["requires"])
    if system["build-backend"] == LEGACY_BACKEND:
        requirements += ["packaging", "setuptools", "wheel"]
    if Path("CMakeLists.txt").exists() and not shutil.which("cmake"):
        requirements.append("cmake")
    return requirements


def metadata(hooks: pyproject_hooks.BuildBackendHookCaller, project: dict[str, Any], settings: dict[str, Any]) -> str:
    """The hook is optional. If it gives nothing, this gives what [project] fixes, which no backend may change."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            name = hooks.prepare_metadata_for_build_wheel(folder, settings, _allow_fallback=False)
            return Path(folder, name, "METADATA").read_text("utf-8", "replace")
        except (pyproject_hooks.HookMissing, subprocess.CalledProcessError, OSError):
            lines = [f"{key}: {project[key]}" for key in ["name", "version", "requires-python"] if key in project]
            return "\n".join(lines + [f"Requires-Dist: {each}" for each in project.get("dependencies", [])])


def forking_runner(python: str, bytecode: str) -> pyproject_hooks.SubprocessRunner | None:
    """Importing torch is most of what a setup.py does before it compiles."""
    ours, theirs = socket.socketpair()
    with theirs:
        argv = [python, str(Path(__file__).with_name("forks.py")), str(theirs.fileno()), bytecode]
        subprocess.Popen(argv, pass_fds=[theirs.fileno()])
    lines = ours.makefile("rw", encoding="utf-8")

    def run(cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None) -> None:
        print(json.dumps([cmd[1:], cwd or ".", extra_environ or {}]), file=lines, flush=True)
        if lines.readline() != "0\n":
            raise subprocess.CalledProcessError(1, cmd)

    return run if lines.readline() else None


def imports_torch(system: dict[str, Any]) -> bool:
    is_setuptools = system["build-backend"].startswith("setuptools.build_meta") and "backend-path" not in system
    return is_setuptools and Path("setup.py").is_file() and b"torch" in Path("setup.py").read_bytes()


def ask_requirements(hooks: pyproject_hooks.BuildBackendHookCaller, settings: dict[str, Any], answer: str) -> set[str]:
    asked = list(hooks.get_requires_for_build_wheel(settings))
    Path(answer).write_text(json.dumps(asked))
    return set(asked)


def hand_over(text: str, file: Path) -> None:
    (partial := file.with_suffix(".partial")).write_text(text, "utf-8")
    partial.replace(file)
    while file.exists():
        time.sleep(0.005)


def main(action: str, answer: str, python: str = "", settings: str = "{}", plan: str = "{}") -> None:
    pyproject = read_pyproject()
    system = {"requires": [], "build-backend": LEGACY_BACKEND, **pyproject.get("build-system", {})}
    if action == "static":
        Path(answer).write_text(json.dumps(static_requirements(system)))
        return
    config, early = json.loads(settings), json.loads(plan)
    runner = forking_runner(python, early["bytecode"]) if early.get("bytecode") and imports_torch(system) else None
    hooks = pyproject_hooks.BuildBackendHookCaller(
        ".", system["build-backend"], system.get("backend-path"), runner, python_executable=python
    )
    try:
        if action == "dynamic":
            ask_requirements(hooks, config, answer)
            return
        if action == "all":
            if ask_requirements(hooks, config, early["asked"]) - set(early["known"]):
                sys.exit(NEEDS_MORE)
            hand_over(metadata(hooks, pyproject.get("project", {}), config), Path(early["metadata"]))
        hooks.build_wheel(answer, config)
    except subprocess.CalledProcessError:
        sys.exit(1)  # The backend has said why.
    except pyproject_hooks.BackendUnavailable as error:
        sys.exit(f"error: {error}; add it to build.requires")


if __name__ == "__main__":
    main(*sys.argv[1:])
