"""Packages without a plugin, with the real torch, setuptools and CMake."""

import json
import os
import sys
from pathlib import Path

from support import PYTHON, compiles_of, device_code, install_and_run, make_wheel, member, other_python, record_of, run


def path_without(cuwheel, program):
    farm = cuwheel.dir / "farm"
    farm.mkdir()
    for folder in map(Path, cuwheel.env["PATH"].split(":")):
        for entry in folder.glob("*"):
            if not entry.name.startswith(program) and not os.path.lexists(farm / entry.name):
                (farm / entry.name).symlink_to(entry)
    return farm


def test_torch_extension(cuwheel):
    cuwheel.package("torch_extension", torch=None, archs="8.0;9.0+PTX", smoke={"imports": "twice"})
    flags = ["torch_extension", "--set", "name=twice", "--set", "version=0.1", "--jobs", "2"]
    cell = cuwheel.build(*flags, env={"PATH": path_without(cuwheel, "ninja")})
    wheel = Path(cell["wheel"])
    assert wheel.name.startswith("twice-0.1+cu13torch2.13cxx11abiTRUE-")
    assert device_code(member(wheel, ".so")) == {"sm_80": 1, "sm_90": 1, "compute_90": 1}
    assert record_of(wheel)["observed"]["torch"]["version"].startswith("2.13.0")

    # With no ninja on PATH, cuwheel's own ran the compiles.
    assert "[2/2] " in Path(cell["log"]).read_text()

    # Upstream asks for any torch; the wheel leads pip to the minor that it was built for.
    for version in ["2.12.0", "2.13.0", "2.13.1", "2.14.0"]:
        make_wheel(cuwheel.dir / "torches", f"torch-{version}-py3-none-any.whl")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--dry-run", "--report", "-", "--no-index"]
    report = json.loads(run(*pip, "--find-links", cuwheel.dir / "torches", wheel))
    assert {item["metadata"]["name"]: item["metadata"]["version"] for item in report["install"]}["torch"] == "2.13.1"

    assert (
        install_and_run(cuwheel.dir / "user", "pip", wheel, "import torch, twice; print(twice.__name__)") == "twice\n"
    )
    assert cuwheel.build(*flags)["status"] == "cached"
    second = cuwheel.build(*flags, "--python", other_python())
    assert second["compiles"] == {"cuda": {"compiled": 0, "reused": 1}, "host": {"compiled": 1, "reused": 0}}


def test_cmake_project(cuwheel):
    cuwheel.package("cmake_project", archs="8.0;12.0f", smoke={"imports": "thrice"})
    flags = ["--set", "name=thrice", "--set", "version=0.2", "--python", f"{PYTHON},{other_python()}"]
    first, second = cuwheel.json("build", "cmake_project", *flags)["cells"]
    assert device_code(member(first["wheel"], ".so")) == {"sm_80": 1, "sm_120f": 1}
    assert compiles_of(first, second) == {"cuda": {"compiled": 1, "reused": 1}, "host": {"compiled": 2, "reused": 0}}
