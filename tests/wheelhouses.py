"""Packages that need each other, and their releases."""

import json
import shutil
import tarfile

from support import PURE, ROOT, make_wheel, member, sha256, write


def write_source(folder, name, version="1.0", code="", dependencies=(), imports=(), asks_for=()):
    """`imports` are imported by its build, and `asks_for` is what its backend asks to be installed for that."""
    shutil.copytree(ROOT / "tests/packages/named", folder, dirs_exist_ok=True)
    facts = {"name": name, "version": version, "dependencies": dependencies, "imports": imports, "asks_for": asks_for}
    write(folder / "facts.json", json.dumps(facts))
    write(folder / "code.py", code)
    return folder


def add_package(cuwheel, name, version="1.0", recipe=None, **facts):
    write_source(cuwheel.dir / name, name, version, **facts)
    keys = {"name": name, "version": version, "source": {"path": f"../{name}"}, "smoke": {"imports": name}}
    return cuwheel.recipe(name, **PURE | keys | (recipe or {}))


def public_index(cuwheel, *decoys):
    """A folder in place of the index, with someone else's wheels of these names."""
    folder = cuwheel.dir.with_name(f"{cuwheel.dir.name}-public-index")
    folder.mkdir(exist_ok=True)
    for name in decoys:
        make_wheel(folder, f"{name}-99-py3-none-any.whl", {f"{name}.py": "raise SystemExit('the decoy')"})
    cuwheel.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}
    cuwheel.env = {name: value for name, value in cuwheel.env.items() if not name.startswith(("UV_DEF", "UV_INDEX"))}
    return folder


def release(index, name, version, write_files=write_source, **facts):
    """Puts an sdist there, and gives its digest."""
    stem = f"{name.replace('-', '_')}-{version}"
    with tarfile.open(index / f"{stem}.tar.gz", "w:gz") as sdist:
        sdist.add(write_files(index.with_name(f"{index.name}-{stem}"), name, version, **facts), stem)
    return sha256(index / f"{stem}.tar.gz")


def built_against(wheel):
    found = {}
    exec(member(wheel, ".py").split(b"\n")[1], found)
    return found["BUILT_AGAINST"]
