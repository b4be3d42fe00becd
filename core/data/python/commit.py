"""Moves staged packages into the environment whose Python runs this.

commit.py begin              ends what a killed run left, and names a new folder for uv to install into, as a prefix
commit.py end STAGE WHEELS   tests the staged packages, and takes them in. WHEELS is JSON: for each package that was
                             asked for, where its wheel is published, as {name: {"url", "sha256"} or null}

Nothing outside the stage changes until the packages have been imported. One rename then puts the stage in front of the
environment, so that Python sees whole packages while their files are linked into place, and after a kill.
"""

from __future__ import annotations

import csv
import fcntl
import filecmp
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from typing import Any

from lend import installed, normalized, remove_placeholders

SITE = Path(sysconfig.get_path("platlib"))
PREFIX = ".cuwheel-stage-"
SWITCH = SITE / "00-cuwheel-stage.pth"
PLAN = "plan.json"
TRIAL = Path(__file__).with_name("trial.py")


def is_true(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


def begin() -> None:
    is_managed = sys.prefix == sys.base_prefix and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    if is_managed and not is_true("PIP_BREAK_SYSTEM_PACKAGES") and not is_true("UV_BREAK_SYSTEM_PACKAGES"):
        sys.exit(f"{sys.executable} belongs to the system; activate a virtual environment, or pass --env")
    if not os.access(SITE, os.W_OK):
        sys.exit(f"{SITE} can't be written to; activate a virtual environment, or pass --env")
    lock()
    for stage in SITE.glob(f"{PREFIX}*"):
        # If files are missing, pip has since removed or replaced the staged packages.
        if is_live(stage) and all(os.path.exists(file) for file, _ in json.loads((stage / PLAN).read_text())["links"]):
            finish(stage)
        shutil.rmtree(stage, ignore_errors=True)
    SWITCH.unlink(missing_ok=True)
    print(SITE / f"{PREFIX}{os.urandom(4).hex()}")


def is_live(stage: Path) -> bool:
    return SWITCH.exists() and stage.name in SWITCH.read_text()


def lock() -> None:
    """A killed cuwheel leaves this script running."""
    fcntl.flock(os.open(SITE, os.O_RDONLY), fcntl.LOCK_EX)


def files_of(package: metadata.Distribution) -> set[Path]:
    rows = csv.reader((package.read_text("RECORD") or "").splitlines())
    return {Path(os.path.normpath(str(package.locate_file(row[0])))) for row in rows if row}


def replaced_files(names: list[str], asked: list[str]) -> set[Path]:
    """Without those that another package has too."""
    files: set[Path] = set()
    present = installed()
    for name in present.keys() & names:
        old = present.pop(name)
        if name not in asked:
            sys.exit(f"the installed {name} would have to be replaced")
        is_here = Path(str(old.locate_file(""))).resolve() == SITE.resolve()
        is_condas = (old.read_text("INSTALLER") or "").strip() == "conda"
        if (is_here and (is_condas or not files_of(old))) or any(SITE.glob(f"{old.metadata['Name']}.egg-link")):
            sys.exit(f"{name} was not installed from a wheel; remove it first, with the tool that installed it")
        if is_here:
            files |= files_of(old)
    return files.difference(*map(files_of, present.values())) if files else files


def place_of(file: Path, stage: Path, staged: Path) -> Path:
    if staged in file.parents:
        return SITE / file.relative_to(staged)
    return Path(sysconfig.get_path("data"), file.relative_to(stage))


def describe(info: Path, stage: Path, origin: dict[str, str] | None) -> None:
    """Gives the files their final paths, and the wheel its lasting address."""
    url, record = info / "direct_url.json", info / "RECORD"
    url.unlink(missing_ok=True)
    if origin:
        hashes = {"hash": f"sha256={origin['sha256']}", "hashes": {"sha256": origin["sha256"]}}
        url.write_text(json.dumps({"url": origin["url"], "archive_info": hashes}))
    rows = [row for row in csv.reader(record.read_text("utf-8").splitlines()) if row and info.parent / row[0] != url]
    for row in rows:
        row[0] = os.path.relpath(place_of(Path(os.path.normpath(info.parent / row[0])), stage, info.parent), SITE)
    record.unlink()  # it may be a link into uv's cache
    with record.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows([*rows, [f"{info.name}/{url.name}", "", ""]] if origin else rows)


def mend_scripts(folder: Path) -> None:
    """In an environment that can be moved, a script names its Python by the way from its own place."""
    way = os.fsencode(f"'{os.path.relpath(Path(sys.executable).parent, folder)}/")
    for script in folder.glob("*"):
        if script.is_file() and script.stat().st_nlink == 1 and way in (text := script.read_bytes())[:1000]:
            script.write_bytes(text.replace(way, b"'", 1))


def check_place(file: Path, place: Path, old: set[Path]) -> None:
    if os.path.lexists(place) and place not in old and not filecmp.cmp(file, place, shallow=False):
        sys.exit(f"{place} would be overwritten, and is not part of a package that is being replaced")
    folder = next(each for each in place.parents if each.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        sys.exit(f"{folder} can't be written to")


def fill_in(staged: Path, site: Path, old: set[Path]) -> list[Path]:
    """Makes the stage look as the environment will, since libraries find each other by relative paths."""
    links = []
    for entry in site.iterdir():
        twin = staged / entry.name
        if twin.is_dir() and entry.is_dir():
            fill_in(twin, entry, old)
        elif not twin.exists() and not is_unwanted(entry.name) and stays(entry, old):
            twin.symlink_to(entry)
            links.append(twin)
    return links


def stays(path: Path, old: set[Path]) -> bool:
    if not path.is_dir() or not old:
        return path not in old
    return any(stays(entry, old) for entry in path.iterdir() if entry.name != "__pycache__")


def is_unwanted(name: str) -> bool:
    return name == "__pycache__" or name.endswith(".pth") or name.startswith(PREFIX)


def finish(stage: Path) -> None:
    """May be repeated."""
    plan = json.loads((stage / PLAN).read_text())
    for file, place in plan["links"]:
        Path(place).parent.mkdir(parents=True, exist_ok=True)
        if os.path.exists(place) and os.path.samefile(file, place):
            continue
        partial = Path(f"{place}.cuwheel-partial")
        partial.unlink(missing_ok=True)
        try:
            os.link(file, partial)
        except OSError:
            shutil.copy2(file, partial)
        partial.replace(place)
    for path in map(Path, plan["replaced"]):
        for bytecode in path.parent.glob(f"__pycache__/{path.stem}.*.pyc") if path.suffix == ".py" else []:
            bytecode.unlink()
    for path in map(Path, plan["obsolete"]):
        path.unlink(missing_ok=True)
        for folder in [path.parent / "__pycache__", *path.parents]:
            if SITE in folder.parents and folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
    SWITCH.unlink()


def end(stage: Path, wheels: dict[str, Any]) -> None:
    parent = os.getppid()
    staged = min(stage.glob("lib*/*/site-packages/*.dist-info")).parent
    mend_scripts(stage / "bin")
    remove_placeholders(staged)
    new = {info: metadata.PathDistribution(info) for info in sorted(staged.glob("*.dist-info"))}
    names = {info: normalized(package.metadata["Name"]) for info, package in new.items()}
    old = replaced_files(list(names.values()), list(wheels))
    for info, name in names.items():
        describe(info, stage, wheels.get(name))
    files = [
        file for file in sorted(stage.rglob("*")) if file.is_file() and file not in [stage / ".lock", staged / ".lock"]
    ]
    places = {file: place_of(file, stage, staged) for file in files}
    for file, place in places.items():
        check_place(file, place, old)
    links = fill_in(staged, SITE, old)
    for info in [info for info, name in names.items() if name in wheels]:
        if subprocess.run([sys.executable, "-B", TRIAL, info], cwd=stage, stdout=sys.stderr, check=False).returncode:
            sys.exit(f"{names[info]} does not import in this environment")
    if os.getppid() != parent:
        sys.exit("cuwheel was stopped")
    for link in links:
        link.unlink()
    plan = {"links": list(places.items()), "replaced": sorted(old), "obsolete": sorted(old - set(places.values()))}
    (stage / PLAN).write_text(json.dumps(plan, default=str))
    (stage / "switch").write_text(f"import sys; sys.path.insert(0, {str(staged)!a})\n")
    (stage / "switch").replace(SWITCH)
    finish(stage)
    print(*(f"{names[info]}=={package.version}" for info, package in new.items()), sep="\n")


if __name__ == "__main__":
    del sys.path[0]
    if sys.argv[1] == "begin":
        begin()
    else:
        lock()
        try:
            end(Path(sys.argv[2]), json.loads(sys.argv[3]))
        finally:
            if not is_live(Path(sys.argv[2])):
                shutil.rmtree(sys.argv[2], ignore_errors=True)
