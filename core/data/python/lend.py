"""Lets another environment use this one's packages. It is run by the Python of the user's environment.

lend.py pins FOLDER only|except NAME...   prints constraints that hold uv to what is installed here
lend.py attach SITE TORCH                 makes these packages visible behind those in that site-packages

Each constraint names an empty wheel in FOLDER. So uv needs no index that has the package, and takes no interest in what
it depends on: a vendor's torch is on no index, and often does not meet its own pins.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import site
import sys
import zipfile
from importlib import metadata
from pathlib import Path

MARK = "cuwheel-placeholder"


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed() -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    for each in metadata.distributions():
        if (each.read_text("METADATA") or each.read_text("PKG-INFO") or each.read_text("")) and each.metadata["Name"]:
            found.setdefault(normalized(each.metadata["Name"]), each)
    return found


def placeholder(folder: Path, name: str, version: str) -> Path:
    stem = f"{name.replace('-', '_')}-{version.replace('-', '_')}"
    wheel, partial = folder / f"{stem}-py3-none-any.whl", folder / f"{os.getpid()}.partial"
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
        MARK: "",
    }
    if not wheel.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(partial, "w") as archive:
            for file, text in files.items():
                archive.writestr(zipfile.ZipInfo(f"{stem}.dist-info/{file}"), text)
        partial.replace(wheel)
    return wheel


def pins(folder: str, mode: str, *names: str) -> None:
    for name, each in sorted(installed().items()):
        is_version = re.fullmatch(r"[\d!.]+(\.?(a|b|rc|post|dev)\d*)*(\+[\w.-]+)?", each.version or "")
        if (name in names) == (mode == "only") and is_version and re.fullmatch(r"[a-z0-9-]+", name):
            print(f"{name} @ {placeholder(Path(folder), name, each.version).as_uri()}")


def remove_placeholders(folder: Path) -> None:
    for mark in folder.glob(f"*.dist-info/{MARK}"):
        shutil.rmtree(mark.parent)


def attach(folder: str, torch: str = "") -> None:
    """Through the link, torch's headers have the same path as in any other build, and objects can be reused."""
    remove_placeholders(Path(folder))
    own = [each for each in sys.path if each in [*site.getsitepackages(), site.getusersitepackages()]]
    calls = "".join(f"; site.addsitedir({each!a})" for each in own)
    Path(folder, "zz-cuwheel-lent.pth").write_text(f"import site{calls}\n")
    if torch:
        with contextlib.suppress(FileExistsError):
            Path(folder, "torch").symlink_to(torch)


if __name__ == "__main__":
    del sys.path[0]
    (pins if sys.argv[1] == "pins" else attach)(*sys.argv[2:])
