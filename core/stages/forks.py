"""forks.py SOCKET BYTECODE imports setuptools and torch once, and then runs each of the backend's hooks in a fork.

The build's own Python runs this, for backend.py. SOCKET is a file descriptor. An empty line says that the imports have
worked. Each request is a line with the JSON list [argv, folder, variables], and its answer is a line with the status.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import runpy
import sys
import warnings


def preload(bytecode: str) -> None:
    """torch.utils.cpp_extension is left to setup.py, which may set the variables that it reads."""
    sharing = runpy.run_path(os.path.join(sys.path.pop(0), "smoke.py"))["sharing_bytecode"]
    gc.disable()
    with sharing(bytecode):
        importlib.import_module("setuptools.build_meta")
        importlib.import_module("torch")
    gc.freeze()
    gc.enable()


def serve(channel: int) -> str | None:
    """Gives the request in each fork, and None when there are no more."""
    with open(channel, "r+b", buffering=0) as lines:
        lines.write(b"\n")
        for request in lines:
            # NumPy has started threads, and knows how to fork with them.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                if (child := os.fork()) == 0:
                    return request.decode()
            lines.write(b"%d\n" % os.waitpid(child, 0)[1])
    return None


def main(channel: str, bytecode: str) -> None:
    try:
        preload(bytecode)
    except Exception:
        return  # The hooks then run as usual, and meet the error themselves if it matters.
    if not (request := serve(int(channel))):
        os._exit(0)
    sys.argv, folder, variables = json.loads(request)
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    os.environ.update(variables)
    os.chdir(folder)
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
