"""The benchmarks that build real upstreams. Both sides get the same patched source, arches and kernels."""

import contextlib
import hashlib
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from support import CUOBJDUMP, PYTHON, UV, Cuwheel, find_python, member, run, write

TORCH = "2.13.0"
TOOLS = [f"torch=={TORCH}", "pip", "setuptools", "wheel", "packaging", "ninja", "psutil"]
CORES = len(os.sched_getaffinity(0))
COMMON_ARCHS = "8.0;9.0;10.0;12.0"
NO_DOWNLOADS = {f"{prefix}_FORCE_BUILD": "TRUE" for prefix in ["MAMBA", "CAUSAL_CONV1D", "FLASH_ATTENTION"]}


@dataclass
class Result:
    seconds: float
    cpu: float
    peak: list
    wheels: list

    def show(self, name):
        size = f"{self.wheels[0].stat().st_size / 1e6:6.1f} MB wheel" if self.wheels else ""
        memory = "{:5.2f} GB ({:.2f} anonymous)".format(*(each / 1e9 for each in self.peak))
        print(f"  {name:44} {self.seconds:6.0f} s {self.cpu:6.0f} s of CPU {memory} {size}", flush=True)
        return self


def clocks():
    """Seconds on the wall, and of CPU in the children that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), usage.ru_utime + usage.ru_stime


def since(start):
    return [now - then for now, then in zip(clocks(), start, strict=True)]


def memory_below(root):
    """The resident sets of a process and its descendants, added up; and the part of that which no file backs."""
    children, resident, of_files = {}, 0, 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            parent = Path("/proc", pid, "stat").read_text().rsplit(")", 1)[1].split()[1]
            children.setdefault(int(parent), []).append(int(pid))
    family = [root]
    for pid in family:
        family += children.get(pid, [])
        with contextlib.suppress(OSError):
            pages = Path(f"/proc/{pid}/statm").read_text().split()
            resident += int(pages[1])
            of_files += int(pages[2])
    return [count * os.sysconf("SC_PAGESIZE") for count in [resident, resident - of_files]]


def peak_of(process, log):
    peak = [0, 0]
    while process.poll() is None:
        peak = list(map(max, peak, memory_below(process.pid)))
        time.sleep(0.25)
    assert process.returncode == 0, log.read_text()[-5000:]
    return peak


@contextlib.contextmanager
def cold():
    """A state with no objects, wheels, environments or learned costs. Downloads and uv's cache stay warm."""
    with tempfile.TemporaryDirectory() as folder:
        cuwheel = Cuwheel(Path(folder))
        (cuwheel.home / "envs").unlink()
        cuwheel.share("downloads")
        yield cuwheel


def download(cuwheel, recipe, pythons=(PYTHON,)):
    """Fills uv's cache with torch and the package's dependencies, so that neither side waits for the network."""
    project = cuwheel.source(recipe) / "pyproject.toml"
    wanted = ["-r", project] if project.exists() and "dependencies" in project.read_text() else []
    for minor in pythons:
        with tempfile.TemporaryDirectory(dir=cuwheel.dir) as venv:
            run(UV, "venv", "--python", find_python(minor), venv)
            run(UV, "pip", "install", "--python", venv, *TOOLS, *wanted)


def ours(cuwheel, *flags):
    start, log, report = clocks(), cuwheel.dir / "log", cuwheel.dir / "report.json"
    with log.open("w") as errors, report.open("w") as out:
        peak = peak_of(cuwheel.start("build", *flags, "--torch", TORCH, "--json", stdout=out, stderr=errors), log)
    spent, cuwheel.cells = since(start), json.loads(report.read_text())["cells"]
    if keep := os.environ.get("CUWHEEL_BENCH_REPORTS"):
        write(Path(keep, f"{cuwheel.dir.name}.json"), report.read_bytes())
    return Result(*spent, peak, [Path(cell["wheel"]) for cell in cuwheel.cells if cell["wheel"]])


def usual(cuwheel, recipe, archs, jobs, pythons=(PYTHON,), ccache=False):
    """`pip wheel` in one folder, with an environment for each Python. `archs` of None keeps upstream's list."""
    tree = cuwheel.source(recipe, "--torch", TORCH, "--archs", archs or "9.0")
    folder = Path(tempfile.mkdtemp(dir=cuwheel.dir))
    env = (
        cuwheel.env
        | NO_DOWNLOADS
        | {"MAX_JOBS": str(jobs), "TORCH_NO_COMPILER_WRAPPER": "1", "MAMBA_KEEP_CUDA_BUILD": "TRUE"}
    )
    if archs:  # with no list of its own, setup.py leaves the choice to torch
        write(
            tree / "setup.py",
            re.sub(r'cc_flag\.append\("(-gencode|arch=.*)"\)', "pass", (tree / "setup.py").read_text()).encode(),
        )
        env["TORCH_CUDA_ARCH_LIST"] = archs
    if ccache:
        (folder / "ccache/bin").mkdir(parents=True)
        for name in ["c++", "g++"]:
            (folder / "ccache/bin" / name).symlink_to(shutil.which("ccache"))
        env |= {"CCACHE_DIR": str(folder / "ccache"), "PYTORCH_NVCC": "ccache nvcc"}
    start, peak = clocks(), [0, 0]
    for minor in pythons:
        venv, log = folder / minor, folder / "log"
        run(UV, "venv", "--python", find_python(minor), venv)
        run(UV, "pip", "install", "--python", venv, *TOOLS)
        argv = [venv / "bin/pip", "wheel", "--no-build-isolation", "--no-deps", "--no-index", "-w", folder, tree]
        with log.open("w") as out:
            path = f"{venv}/bin:{folder}/ccache/bin:{env['PATH']}"
            peak = max(peak, peak_of(subprocess.Popen(argv, env=env | {"PATH": path}, stdout=out, stderr=out), log))
    return Result(*since(start), peak, sorted(folder.glob("*.whl")))


def machine_code(wheel):
    """The digests of all the kernels' .text sections, with their counts. Names differ with the source's folder."""
    digests = Counter()
    with tempfile.TemporaryDirectory() as folder:
        run(CUOBJDUMP, "--extract-elf", "all", write(Path(folder, "library"), member(wheel, ".so")), cwd=folder)
        for cubin in Path(folder).glob("*.cubin"):
            content, sections = cubin.read_bytes(), run("readelf", "--wide", "--sections", cubin)
            for offset, size in re.findall(r"\] \.text\.\S+ +PROGBITS +\w+ (\w+) (\w+)", sections):
                digests[hashlib.sha256(content[int(offset, 16) :][: int(size, 16)]).digest()] += 1
    return digests


def conclude(plain, faster):
    theirs, own = machine_code(plain.wheels[0]), machine_code(faster.wheels[0])
    print(f"  cuwheel is {plain.seconds / faster.seconds:.2f} times as fast;", end=" ")
    print(f"{(theirs & own).total()} of {theirs.total()} kernels have the same machine code", flush=True)
    assert theirs and theirs == own


def pythons():
    minors = ["3.10", "3.11", "3.12", "3.13"]
    print("mamba-ssm for 9.0 and four Pythons")
    with cold() as cuwheel:
        download(cuwheel, "mamba-ssm", minors)
        faster = ours(cuwheel, "mamba-ssm", "--archs", "9.0", "--python", ",".join(minors)).show("cuwheel")
        conclude(usual(cuwheel, "mamba-ssm", "9.0", CORES, minors, ccache=True).show("pip wheel with ccache"), faster)


def memory():
    print("flash-attn-train for 9.0, within 7 GB")
    with cold() as cuwheel:
        cuwheel.env["FLASH_ATTN_CUDA_ARCHS"] = "90"
        download(cuwheel, "flash-attn-train")
        plain = usual(cuwheel, "flash-attn-train", "9.0", 1, ccache=True).show("pip wheel with ccache, MAX_JOBS=1")
        conclude(
            plain, ours(cuwheel, "flash-attn-train", "--archs", "9.0", "--memory", "7GB").show("cuwheel --memory 7GB")
        )


def one_cell():
    print("mamba-ssm for 9.0, with nothing to reuse")
    with cold() as cuwheel:
        download(cuwheel, "mamba-ssm")
        faster = ours(cuwheel, "mamba-ssm", "--archs", "9.0").show("cuwheel")
        plain = [
            usual(cuwheel, "mamba-ssm", "9.0", jobs).show(f"pip wheel, MAX_JOBS={jobs}") for jobs in [CORES, CORES + 2]
        ]
        conclude(min(plain, key=lambda result: result.seconds), faster)


def shards():
    print(f"mamba-ssm for {COMMON_ARCHS} in four shards, each with a state of its own")
    with cold() as final:
        download(final, "mamba-ssm")
        results = []
        for number in range(1, 5):
            with cold() as cuwheel:
                results.append(ours(cuwheel, "mamba-ssm", "--archs", COMMON_ARCHS, "--shard", f"{number}/4"))
                results[-1].show(f"shard {number}, {len(cuwheel.cells[0]['slice'])} files")
                cuwheel("cache", "export", final.dir / f"{number}.tar")
        final("cache", "import", *final.dir.glob("*.tar"))
        ours(final, "mamba-ssm", "--archs", COMMON_ARCHS).show("the final build")
        wall, cpu = [result.seconds for result in results], [result.cpu for result in results]
        print(f"  the slowest takes {max(wall) / statistics.mean(wall):.2f} times the mean", end=" ")
        print(f"({max(cpu) / statistics.mean(cpu):.2f} in CPU time);", end=" ")
        print(f"the final build compiled {final.cells[0]['compiles']['cuda']['compiled']} CUDA files", flush=True)


def dropping():
    print("what dropping arches and kernels gains by itself: causal-conv1d, all by cuwheel")
    trim = ["--set", "options={dtypes: bf16, weight_dtypes: bf16}"]
    for name, flags in [
        (COMMON_ARCHS, ["--archs", COMMON_ARCHS]),
        ("9.0 alone", ["--archs", "9.0"]),
        ("9.0, and bf16 alone", ["--archs", "9.0", *trim]),
    ]:
        with cold() as cuwheel:
            download(cuwheel, "causal-conv1d")
            ours(cuwheel, "causal-conv1d", *flags).show(name)


BENCHMARKS = {each.__name__.replace("_", "-"): each for each in [pythons, memory, one_cell, shards, dropping]}
