"""Imports a staged package as its environment will: trial.py DIST-INFO.

A wheel's build record names the modules. Without one, they are its top-level packages. Its extension modules are then
loaded too, since a package may hide a failed import.
"""

from __future__ import annotations

import csv
import ctypes
import importlib
import importlib.util
import json
import os
import re
import site
import sys
import sysconfig
import warnings
from pathlib import Path

STRAYS = {"test", "tests", "docs", "examples", "benchmarks", "build", "scripts", "setup"}
NO_DRIVER = "libcuda.so.1: cannot open"


def modules_of(info: Path, files: list[str]) -> list[str]:
    record = info / "cuwheel.json"
    if record.exists():
        names = [check["name"] for check in json.loads(record.read_text("utf-8")).get("checks", [])]
        if modules := [name.split()[1] for name in names if name.startswith("import ")]:
            return modules
    packages = {file[: -len("/__init__.py")] for file in files if re.fullmatch(r"([a-zA-Z]\w*/)+__init__\.py", file)}
    tops = {each.replace("/", ".") for each in packages if not packages & set(map(str, Path(each).parents))}
    tops |= {file[:-3] for file in files if re.fullmatch(r"[a-zA-Z]\w*\.py", file)}
    own = info.name.split("-")[0].lower()
    return [top for top in tops if top.lower() == own] or sorted(top for top in tops if top.split(".")[0] not in STRAYS)


def load_extensions(folder: Path, files: list[str]) -> None:
    """One that lacks a library may be for another back end, unless all do."""
    extensions = [file for file in files if re.search(r"(^|/)(?!lib)\w+(\.[\w-]+)?\.so$", file)]
    errors = []
    for file in extensions:
        try:
            ctypes.CDLL(str(folder / file), os.RTLD_NOW)
        except OSError as error:
            if "undefined symbol" in str(error):
                raise
            errors.append(error)
    if errors and len(errors) == len(extensions):
        raise errors[0]
    for each in errors:
        print(f"warning: {each}")


def main(info: Path) -> None:
    own = sysconfig.get_path("platlib")
    sys.path[:] = [str(info.parent) if each == own else each for each in sys.path[1:]]
    site.addsitedir(str(info.parent))
    files = [row[0] for row in csv.reader((info / "RECORD").read_text("utf-8").splitlines()) if row]
    try:
        if importlib.util.find_spec("torch"):
            importlib.import_module("torch")
        for module in modules_of(info, files):
            importlib.import_module(module)
        load_extensions(info.parent, files)
    except (ImportError, OSError) as error:
        if NO_DRIVER not in str(error):
            raise
        print(f"skipped the import of {info.stem}, which needs NVIDIA's driver")


if __name__ == "__main__":
    sys.tracebacklimit = 3
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
