"""Starts the program that lies in this folder."""

import os
import re
import signal
import sys
from pathlib import Path

import ninja
import uv


def is_for_tools(prefix: Path) -> bool:
    """Whether uvx, `uv tool` or pipx made this environment for cuwheel alone."""
    marks = [prefix / "uv-receipt.toml", prefix / "pipx_metadata.json"]
    is_cached = (prefix.parent.parent / "CACHEDIR.TAG").exists() and re.fullmatch(r"\w+-v\d+", prefix.parent.name)
    return any(mark.exists() for mark in marks) or bool(is_cached)


def choose_python(env: dict[str, str]) -> None:
    """The defaults come from the python3 on PATH, which is never a tool's own."""
    prefix = Path(sys.prefix)
    own, path = (prefix / "bin").resolve(), os.get_exec_path()
    is_on_path = own in [Path(folder).resolve() for folder in path]
    if is_for_tools(prefix):
        path = [folder for folder in path if Path(folder).resolve() != own]
        if Path(env.get("VIRTUAL_ENV", "/")).resolve() == prefix.resolve():
            del env["VIRTUAL_ENV"]
    elif Path(sys.argv[0]).name == "__main__.py" or (Path(sys.argv[0]).parent.resolve() == own and not is_on_path):
        env.setdefault("CUWHEEL_ENV", sys.executable)  # as with pip, the Python that it was called through
        path = [str(prefix / "bin"), *path]
    env["PATH"] = os.pathsep.join(path)


def main() -> None:
    env = dict(os.environ, CUWHEEL_PYTHON=sys.executable, CUWHEEL_UV=uv.find_uv_bin())
    env["CUWHEEL_NINJA"] = os.path.join(ninja.BIN_DIR, "ninja")
    choose_python(env)
    for ignored in [signal.SIGPIPE, signal.SIGXFSZ]:  # by Python, which the program would inherit
        signal.signal(ignored, signal.SIG_DFL)
    program = Path(__file__).with_name("bin") / "cuwheel"
    os.execve(program, [str(program), *sys.argv[1:]], env)
