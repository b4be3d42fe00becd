"""Lets another environment use this one's packages. It is run by the Python of the user's environment.

lend.py pins FOLDER only|except NAME...   prints constraints that hold uv to what is installed here
lend.py attach SITE TORCH                 makes these packages visible behind those in that site-packages

Each constraint names an empty wheel in FOLDER. So uv needs no index that has the package, and takes no interest in what
it depends on: a vendor's torch is on no index, and often does not meet its own pins.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import site
import sys
import zipfile
from importlib import metadata
from pathlib import Path

MARK = "cuwheel-placeholder"
VERSION = r"(?i)v?(\d+!)?\d+(\.\d+)*([-_.]?(a|b|c|rc|alpha|beta|pre|post|rev|dev)[-_.]?\d*|-\d+)*(\+[\w.-]+)?"


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed() -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    for each in metadata.distributions():
        if (each.read_text("METADATA") or each.read_text("PKG-INFO") or each.read_text("")) and each.metadata["Name"]:
            found.setdefault(normalized(each.metadata["Name"]), each)
    return found


def placeholder(folder: Path, name: str, package: metadata.Distribution) -> Path:
    """It keeps what the package's extras need, which may be missing."""
    version = package.version if re.fullmatch(VERSION, package.version or "") else "0"
    version = re.sub(r"^([^+]*\d)-(?=\d)", r"\1.post", version).replace("-", ".")
    stem, lines = (
        f"{name.replace('-', '_')}-{version}",
        ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"],
    )
    lines += [f"Provides-Extra: {each}" for each in package.metadata.get_all("Provides-Extra") or []]
    lines += [f"Requires-Dist: {each}" for each in package.requires or [] if is_for_extra(each)]
    files = {
        "METADATA": "\n".join([*lines, ""]),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
        MARK: "",
    }
    wheel = folder / hashlib.sha256(files["METADATA"].encode()).hexdigest()[:16] / f"{stem}-py3-none-any.whl"
    if not wheel.exists():
        wheel.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(partial := wheel.with_name(f"{os.getpid()}.partial"), "w") as archive:
            for file, text in files.items():
                archive.writestr(zipfile.ZipInfo(f"{stem}.dist-info/{file}"), text)
        partial.replace(wheel)
    return wheel


def is_for_extra(requirement: str) -> bool:
    return bool(re.search(r";.*\bextra\b", requirement))


def pins(folder: str, mode: str, *names: str) -> None:
    """Packages that are to be replaced are held to what the others ask of them."""
    for name, each in sorted(installed().items()):
        if (name in names) != (mode == "only") or not re.fullmatch(r"[a-z0-9-]+", name):
            continue
        print(f"{name} @ {placeholder(Path(folder), name, each).as_uri()}")
        for requirement in (each.requires or []) if mode == "except" else []:
            pin = re.fullmatch(r"([\w.-]+) *(?:\[.*?\])? *(\(?[<>=!~].*)", requirement)
            if pin and normalized(pin[1]) in names and not is_for_extra(requirement):
                print(f"{pin[1]}{pin[2]}  # as {name} requires")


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
