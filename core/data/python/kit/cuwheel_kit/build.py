"""From a cell's source to a raw wheel, or to one shard of its objects."""

from __future__ import annotations

import argparse
import fnmatch
import json
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

from . import checks, system, toolchain
from .cell import Cell, Json
from .packages import Environment, Installer, name_of
from .system import BAD_INPUT, HERE, IS_WINDOWS, Failure, say

BUILD_ITSELF = 10**9  # bytes, for Python with torch loaded
STAND_INS = {"nvcc": "nvcc"} | ({} if IS_WINDOWS else {"kit-gcc": "gcc", "kit-g++": "gxx"})


def write_stand_ins(work: Path) -> Path:
    """As a wheel, for whose scripts uv makes real programs on Windows too."""
    wheel, info = work / "cuwheel_compiler-0-py3-none-any.whl", "cuwheel_compiler-0.dist-info"
    scripts = "".join(f"{name} = cuwheel_compiler:{function}\n" for name, function in STAND_INS.items())
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("cuwheel_compiler.py", (HERE / "compiler.py").read_bytes())
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: cuwheel-compiler\nVersion: 0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{scripts}")
        archive.writestr(f"{info}/RECORD", "")
    return wheel


def count_jobs(costs: Json, flags: argparse.Namespace) -> int:
    """Each nvcc compiles one arch at a time, so the largest file says how many fit."""
    largest = max([costs["job_memory"], *(each["memory"] for each in costs["estimates"])])
    fitting = ((flags.memory or system.free_memory()) - BUILD_ITSELF) // max(largest, 1)
    return int(max(1, min(flags.jobs or system.cores(), fitting)))


def slice_of(files: list[str], costs: Json, shard: tuple[int, int]) -> list[str]:
    """The longest file first, each to the shard that has least."""
    known = [each for each in costs["estimates"] if each["seconds"]]
    usual = sum(each["seconds"] for each in known) / len(known) if known else 1

    def seconds(file: str) -> float:
        return float(next((each["seconds"] for each in known if fnmatch.fnmatchcase(file, each["files"])), usual))

    slices: list[list[str]] = [[] for _ in range(shard[1])]
    for file in sorted(set(files), key=lambda file: (-seconds(file), file)):
        min(slices, key=lambda each: sum(map(seconds, each))).append(file)
    return slices[shard[0] - 1]


class Build:
    def __init__(self, cell: Cell, work: Path, flags: argparse.Namespace) -> None:
        self.cell, self.work, self.source, self.compile = cell, work, work / "src", cell.spec["compile"]
        if not re.fullmatch(r"[\w/\\:.~+-]+", str(work), re.ASCII):
            raise Failure(f"torch can't run a compiler in {work}; choose a plainer folder with --work", BAD_INPUT)
        self.jobs = count_jobs(self.compile["costs"], flags)
        self.installer = Installer(cell, work, flags.torch_index)
        self.cuda = toolchain.find_cuda(cell, flags.cuda, self.installer) if cell.uses_cuda else None
        self.host = toolchain.find_host(cell, self.cuda, work)
        self.archs = self.archs_to_compile()
        say("installing the build requirements")
        pins = (HERE / "tools.txt").read_text().splitlines()
        self.tools = self.installer.create("tools", ["ninja", "pyproject-hooks", "tomli"], pins)
        self.installer.add_wheel(self.tools, write_stand_ins(work))
        self.requirements: list[str] = list(self.compile["requirements"])
        self.env: Environment = self.installer.create("env", [])
        (work / "startup").mkdir()
        shutil.copyfile(HERE / "startup.py", work / "startup/sitecustomize.py")
        shutil.copyfile(HERE / "show.py", work / "startup/cuwheel_gpus.py")

    def shown_toolkit(self, cuda: toolchain.Cuda) -> Path:
        """Links to all of it but nvcc, for builds that run $CUDA_HOME/bin/nvcc. Links take privileges on Windows."""
        home = cuda.home if IS_WINDOWS else self.work / "toolkit"
        if not home.exists():
            (home / "bin").mkdir(parents=True)
            shutil.copy(self.tools.programs / "nvcc", home / "bin")
            for entry in [*cuda.home.iterdir(), *cuda.home.glob("bin/*")]:
                if entry not in (cuda.nvcc, cuda.nvcc.parent):
                    (home / entry.relative_to(cuda.home)).symlink_to(entry)
        return home

    def archs_to_compile(self) -> list[tuple[int, str, bool]]:
        known = re.findall(r"'sm_(\d+[af]?)'", system.answer([self.cuda.nvcc, "--help"])) if self.cuda else []
        archs = []
        for arch in self.cell.kit["archs"]:
            suffix = "f" if arch["prefers_family"] and f"{arch['sm']}f" in known else arch["suffix"]
            if self.cuda and f"{arch['sm']}{suffix}" not in known:
                raise Failure(f"nvcc {self.cuda.version} can't build for sm_{arch['sm']}{suffix}", BAD_INPUT)
            archs.append((arch["sm"], suffix, arch["is_ptx"]))
        return archs

    def unpack(self) -> None:
        system.remove(self.source)
        with tarfile.open(self.cell.dir / "source.tar", encoding="utf-8") as archive:
            archive.extraction_filter = lambda member, _: member  # cuwheel has checked the tree
            archive.extractall(system.long_path(self.source))

    def compilers(self) -> Json:
        return {"host": self.host.identity()} | ({"nvcc": self.cuda.identity()} if self.cuda else {})

    def write_settings(self, only: list[str] | None) -> Path:
        # Every driver for CUDA 13 reads the stronger compression; early ones for CUDA 12 do not.
        compress = "--compress-mode=size" if self.cuda and self.cuda.is_at_least(13) else "-Xfatbin=-compress-all"
        asked = "\n".join(self.compile["variables"])
        settings = {
            "nvcc": self.cuda and str(self.cuda.nvcc),
            "cc": self.host.cc,
            "cxx": self.host.cxx,
            "identity": json.dumps([self.compilers(), self.compile["variables"], self.host.variables.get("_CL_")]),
            "archs": self.archs if self.cell.spec["device_code"] != "per_file" else [],
            "nvcc_flags": [compress] if self.compile["compress"] else [],
            "lineinfo": self.compile["lineinfo"] or bool(re.search(r"FLAGS=.*-(lineinfo|generate-line-info)", asked)),
            "debug": self.compile["debug"] or bool(re.search(r"(?m)FLAGS=(.* )?-g( |$)", asked)),
            "libdir": self.env.libdir,
            "folders": [*([str(self.cuda.home)] if self.cuda else []), str(self.work)],
            "source": str(self.source),
            "objects": str(self.cell.dir.parent / "objects"),
            "notes": str(self.work / "notes"),
            "slice": only,
        }
        (self.cell.dir.parent / "objects").mkdir(exist_ok=True)
        system.remove(self.work / "notes")
        (self.work / "notes").mkdir()
        (self.work / "settings.json").write_text(json.dumps(settings))
        return self.work / "settings.json"

    def variables(self, only: list[str] | None) -> system.Variables:
        places = {"cuda_home": self.cuda and self.cuda.home, "site_packages": self.env.site, "source": self.source}
        filled = [
            re.sub(r"\$\{(cuda_home|site_packages|source)}", lambda found: str(places[found[1]]), each)
            for each in self.cell.kit["variables"]
        ]
        variables = self.host.variables | system.parse_variables(filled)
        variables |= dict.fromkeys(["MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"], str(self.jobs))
        variables |= {"CUWHEEL_KIT": str(self.write_settings(only)), "GIT_CEILING_DIRECTORIES": str(self.work)}
        if not IS_WINDOWS:
            variables |= {"CC": str(self.tools.programs / "kit-gcc"), "CXX": str(self.tools.programs / "kit-g++")}
        if self.cuda:
            home = self.shown_toolkit(self.cuda)
            nvcc = self.tools.programs / "nvcc.exe" if IS_WINDOWS else home / "bin/nvcc"
            variables |= dict.fromkeys(["CUDA_HOME", "CUDA_PATH"], str(home))
            variables |= dict.fromkeys(["CUDACXX", "PYTORCH_NVCC"], str(nvcc))
            system.prepend(variables, "PATH", home / "bin")
            if not IS_WINDOWS:  # for -lcuda on a machine without a driver
                system.prepend(variables, "LIBRARY_PATH", self.cuda.home / "lib64/stubs")
        system.prepend(variables, "PATH", self.env.programs, self.tools.programs)
        system.prepend(variables, "PYTHONPATH", self.work / "startup")
        return variables

    def backend(self, action: str, answer: Path, only: list[str] | None = None) -> bool:
        """With `only`, all other files get empty objects, and so the build is bound to fail at some point."""
        settings = json.dumps(self.compile["config_settings"] or {})
        with open(self.work / "pass.log", "wb") as log:
            done = subprocess.run(
                [self.tools.python, "-I", HERE / "backend.py", action, answer, self.env.python, settings],
                cwd=self.source / (self.compile["subdir"] or ""),
                env=self.variables(only),
                stdin=subprocess.DEVNULL,
                stdout=None if only is None else log,
                stderr=None if only is None else log,
            )
        if done.returncode and only is None:
            raise Failure("upstream's build failed")
        return done.returncode == 0

    def install_requirements(self) -> None:
        """Upstream's pin of torch gives way to the cell's, and ninja is at hand."""
        for action in ["static", "dynamic"]:
            self.backend(action, self.work / "requires.json")
            self.requirements += json.loads((self.work / "requires.json").read_text())
            wanted = self.installer.with_torch(each for each in self.requirements if each != "ninja")
            # torch's own dependencies follow its build, which may be another than the one that cuwheel could see.
            named = {name_of(each) for each in wanted} - {"torch"}
            self.installer.add(self.env, wanted, [each for each in self.compile["resolved"] if name_of(each) in named])
            if action == "static":
                self.check_torch()

    def check_torch(self) -> None:
        self.torch = self.env.torch() if self.cell.target["torch"] else None
        cuda, wanted = self.torch and self.torch["cuda"], self.cell.target["cuda"]
        if self.torch and self.cell.uses_cuda and str(cuda).split(".")[0] != wanted.split(".")[0]:
            raise Failure(
                f"the index's torch {self.torch['version']} is built for {f'CUDA {cuda}' if cuda else 'the CPU'}, but "
                f"the cell is for CUDA {wanted}; name an index with the right build in --torch-index"
            )

    def noted(self, kind: str) -> list[str]:
        return [file.read_text("utf-8") for file in (self.work / "notes").glob(f"{kind}*")]

    def report(self) -> int:
        compiled, reused = len(self.noted("compiled")), len(self.noted("reused"))
        say(f"CUDA files: {compiled} compiled, {reused} reused")
        return compiled + reused

    def compile_shard(self, shard: tuple[int, int]) -> None:
        """A first pass only lists the files."""
        has_ended = self.backend("build", self.work / "tmp", [])
        files = self.noted("passed-over")
        mine = slice_of(files, self.compile["costs"], shard)
        say(f"shard {shard[0]}/{shard[1]} has {len(mine)} of {len(set(files))} CUDA files")
        if mine:
            self.unpack()
            self.backend("build", self.work / "tmp", mine)
            self.report()
        missing = set(mine) - {*self.noted("compiled"), *self.noted("reused")}
        if missing or not (files or has_ended):
            say((self.work / "pass.log").read_text("utf-8", "replace"))
            raise Failure(f"upstream's build failed{' at ' + min(missing) if missing else ''}")

    def make_wheel(self) -> tuple[Path, Json]:
        folder = self.work / "built"
        folder.mkdir()
        say(f"compiling {self.jobs} at once")
        self.backend("build", folder)
        wheels, cuda_files = list(folder.iterdir()), self.report()
        if len(wheels) != 1:
            raise Failure(f"upstream's build left {len(wheels)} files instead of one wheel")
        if self.archs and not cuda_files:
            raise Failure("no CUDA file went through the kit's nvcc; upstream's build may have fetched a built wheel")
        observed = {"python": self.env.version, "compilers": self.compilers(), "torch": self.torch}
        environment = [f"{name}=={version}" for name, version in sorted(self.env.packages.items())]
        return wheels[0], {"observed": observed, "environment": environment, "cuda_files": cuda_files}


def run(cell: Cell, work: Path, flags: argparse.Namespace) -> None:
    if not flags.shard:
        cell.clear_results()
    build = Build(cell, work, flags)
    build.unpack()
    build.install_requirements()
    if flags.shard:
        build.compile_shard(flags.shard)
        return
    wheel, facts = build.make_wheel()
    if not flags.keep_work:  # the tests must not reach it
        system.remove(build.source)
    checks.test_wheel(cell, work, flags, wheel, checks.install(cell, build.installer, wheel), facts)
