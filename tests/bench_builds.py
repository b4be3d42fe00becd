"""The benchmarks that build real upstreams. Both sides get the same patched source, arches and kernels."""

import contextlib
import itertools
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
from dataclasses import dataclass, replace
from pathlib import Path

from equivalence import machine_code
from support import PYTHON, UV, Cuwheel, find_python, run, write

TORCH = "2.13.0"
TORCHES = ["2.11.0", TORCH, "2.16.0"]
PYTHONS = ["3.10", "3.11", "3.12", "3.13"]
TOOLS = ["pip", "setuptools", "wheel", "packaging", "ninja", "psutil"]
CORES = len(os.sched_getaffinity(0))
COMMON_ARCHS = "8.0;9.0;10.0;12.0"
FOR_PIP = {
    "TORCH_CUDA_ARCH_LIST": "9.0",
    "FLASH_ATTN_CUDA_ARCHS": "90",
    "TORCH_NO_COMPILER_WRAPPER": "1",
    "PYTORCH_NVCC": "ccache nvcc",
}
SCRATCH = tempfile.TemporaryDirectory()


@dataclass
class Result:
    seconds: float
    cpu: float
    peak: list
    sizes: list  # of each wheel
    kernels: list  # the same

    def show(self, name):
        size = f"{self.sizes[0] / 1e6:6.1f} MB wheel" if self.sizes else ""
        memory = "{:5.2f} GB ({:.2f} anonymous)".format(*(each / 1e9 for each in self.peak))
        print(f"  {name:52} {self.seconds:6.0f} s {self.cpu:6.0f} s of CPU {memory} {size}", flush=True)
        return self


def clocks():
    """Seconds on the wall, and of CPU in the children that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), usage.ru_utime + usage.ru_stime


def since(start):
    return [now - then for now, then in zip(clocks(), start, strict=True)]


def cpu_of(*command, **options):
    start = clocks()
    run(*command, **options)
    return since(start)[1]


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


def download(cuwheel, recipe, pythons=(PYTHON,), torches=(TORCH,)):
    """Fills uv's cache with torch and the package's dependencies, so that neither side waits for the network."""
    project = cuwheel.source(recipe) / "pyproject.toml"
    wanted = ["-r", project] if project.exists() and "dependencies" in project.read_text() else []
    for minor, torch in itertools.product(pythons, torches):
        with tempfile.TemporaryDirectory(dir=cuwheel.dir) as venv:
            run(UV, "venv", "--python", find_python(minor), venv)
            run(UV, "pip", "install", "--python", venv, f"torch=={torch}", *TOOLS, *wanted)


def ours(cuwheel, *flags, torch=TORCH):
    start, log, report = clocks(), cuwheel.dir / "log", cuwheel.dir / "report.json"
    flags += () if "--memory" in flags else ("--memory", "16GB")
    with log.open("w") as errors, report.open("w") as out:
        peak = peak_of(cuwheel.start("build", *flags, "--torch", torch, "--json", stdout=out, stderr=errors), log)
    spent, cuwheel.cells = since(start), json.loads(report.read_text())["cells"]
    if keep := os.environ.get("CUWHEEL_BENCH_REPORTS"):
        write(Path(keep, f"cuwheel-{flags[0]}-{time.time():.0f}.json"), report.read_bytes())
    return Result(*spent, peak, *describe(Path(cell["wheel"]) for cell in cuwheel.cells if cell["wheel"]))


def pip_wheel(recipe, torch, jobs):
    """For 9.0, in a new environment. ccache can't bring objects from another, since torch's headers lie in each."""
    with cold() as cuwheel:
        download(cuwheel, recipe, torches=[torch])
        tree = cuwheel.source(recipe, "--torch", torch, "--archs", "9.0", "--set", "build.split_files=false")
        spec = json.loads(Path(f"{tree}.spec.json").read_text())
        folder, venv, log = cuwheel.dir, cuwheel.dir / "venv", cuwheel.dir / "log"
        tree /= spec["compile"]["subdir"]
        if spec["device_code"] == "all":  # with no arch list of its own, it leaves the choice to torch
            setup = (tree / "setup.py").read_text()
            write(tree / "setup.py", re.sub(r'cc_flag\.append\("(-gencode|arch=.*)"\)', "pass", setup).encode())
        # These also turn off upstream's downloads.
        knobs = dict(each.split("=", 1) for each in spec["compile"]["plugin_variables"])
        assert any(name.endswith("_FORCE_BUILD") for name in knobs)
        (folder / "bin").mkdir()
        for name in ["c++", "g++"]:
            (folder / "bin" / name).symlink_to(shutil.which("ccache"))
        env = cuwheel.env | knobs | FOR_PIP | {"MAX_JOBS": str(jobs), "CCACHE_DIR": str(folder / "ccache")}
        env["PATH"] = f"{venv}/bin:{folder}/bin:{env['PATH']}"
        argv = [venv / "bin/pip", "wheel", "--no-build-isolation", "--no-deps", "--no-index", "-w", folder, tree]
        start = clocks()
        run(UV, "venv", "--python", find_python(PYTHON), venv)
        run(UV, "pip", "install", "--python", venv, f"torch=={torch}", *TOOLS)
        with log.open("w") as out:
            peak = peak_of(subprocess.Popen(argv, env=env, stdout=out, stderr=out), log)
        spent = since(start)
        return Result(*spent, peak, *describe(folder.glob("*.whl")))


def usual(recipe, torch=TORCH, jobs=CORES):
    """Each build is made once, and serves all the benchmarks that need it."""
    saved = Path(os.environ.get("CUWHEEL_BENCH_REPORTS", SCRATCH.name), f"pip-{Path(recipe).stem}-{torch}-{jobs}.json")
    if not saved.exists():
        write(saved, json.dumps(vars(pip_wheel(recipe, torch, jobs))))
    return Result(**json.loads(saved.read_text())).show(f"pip wheel, torch {torch}, MAX_JOBS={jobs}")


def describe(wheels):
    wheels = list(wheels)
    return [wheel.stat().st_size for wheel in wheels], [machine_code(wheel) for wheel in wheels]


def compare_kernels(theirs, own):
    same = (Counter(theirs) & Counter(own)).total()
    print(f"  {same} of {sum(theirs.values())} kernels have the same machine code", flush=True)
    assert theirs and theirs == own


def conclude(plain, faster):
    """`plain` has a result for each of cuwheel's wheels."""
    seconds = sum(each.seconds for each in plain)
    print(f"  cuwheel is {seconds / faster.seconds:.2f} times as fast as pip wheel's {seconds:.0f} s")
    for theirs, own in zip(plain, faster.kernels, strict=True):
        compare_kernels(theirs.kernels[0], own)


def cuda_files(cuwheel):
    return [file for cell in cuwheel.cells for file in cell["files"] if file["kind"] == "cuda" and not file["reused"]]


def count_files(cuwheel):
    seconds = [file["cpu_seconds"] for file in cuda_files(cuwheel)]
    print(f"  it compiled {len(seconds)} CUDA files; the longest took {max(seconds, default=0):.0f} s", flush=True)


def rerun(cuwheel, *flags):
    """The first may have to ask the index whether the build requirements are still current."""
    seconds = []
    for _ in range(4):
        start = clocks()
        cuwheel("build", *flags, "--torch", TORCH)
        seconds.append(since(start)[0])
    print(f"  an unchanged rerun takes {seconds[0]:.2f} s, and then {statistics.median(seconds[1:]):.2f} s")


@contextlib.contextmanager
def undone(cuwheel):
    """Afterwards the state and the output have no file that they did not have before."""
    before = set(cuwheel.dir.rglob("*"))
    yield
    for path in sorted(set(cuwheel.dir.rglob("*")) - before, reverse=True):
        path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()


def matrix():
    """pip's time for one cell counts for each, since it can reuse nothing."""
    print("mamba-ssm for 9.0: one cell with nothing to reuse, and from there four Pythons or three by three cells")
    flags, others = ["mamba-ssm", "--archs", "9.0"], [minor for minor in PYTHONS if minor != PYTHON][:3]
    three = [PYTHON, *others[-2:]]
    with cold() as cuwheel:
        download(cuwheel, "mamba-ssm", others[:1])
        download(cuwheel, "mamba-ssm", three, TORCHES)
        first = ours(cuwheel, *flags).show("cuwheel, one cell")
        count_files(cuwheel)
        rerun(cuwheel, *flags)
        with undone(cuwheel):
            pythons = ours(cuwheel, *flags, "--python", ",".join(others)).show("cuwheel, three more Pythons")
            count_files(cuwheel)
        cells = ours(cuwheel, *flags, "--python", ",".join(three), torch=",".join(TORCHES)).show(
            "cuwheel, eight more cells"
        )
        count_files(cuwheel)
    plain = usual("mamba-ssm")
    conclude([plain], first)
    conclude(
        [plain] * 4, replace(first, seconds=first.seconds + pythons.seconds, kernels=first.kernels + pythons.kernels)
    )
    conclude([plain] * 9, replace(cells, seconds=first.seconds + cells.seconds))


def one_torch_after_another(recipe):
    print(f"{recipe} for 9.0 with nothing to reuse, and then for two more torch versions")
    results = {}
    with cold() as cuwheel:
        download(cuwheel, recipe, torches=TORCHES)
        for torch in sorted(TORCHES, key=lambda each: each != TORCH):
            results[torch] = ours(cuwheel, recipe, "--archs", "9.0", torch=torch).show(f"cuwheel, torch {torch}")
            count_files(cuwheel)
            print(f"  that is {results[torch].cpu / results[TORCH].cpu:.1%} of the first's CPU time")
        rerun(cuwheel, recipe, "--archs", "9.0")
    for torch, result in results.items():
        conclude([usual(recipe, torch)], result)


def long_file():
    one_torch_after_another("causal-conv1d")


def next_torch():
    one_torch_after_another("flash-attn-train")


def memory():
    print("flash-attn-train for 9.0, within 7 GB")
    with cold() as cuwheel:
        download(cuwheel, "flash-attn-train")
        faster = ours(cuwheel, "flash-attn-train", "--archs", "9.0", "--memory", "7GB").show("cuwheel --memory 7GB")
    conclude([usual("flash-attn-train", jobs=1)], faster)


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


def disk():
    print(f"the disk that torch {TORCH} takes for {len(PYTHONS)} Pythons, in environments and uv's cache")
    for flags in [[], ["--save-disk"]]:
        with cold() as cuwheel:
            cuwheel.pure_package(torch=TORCH)
            cuwheel.env["UV_CACHE_DIR"], sizes = str(cuwheel.dir / "uv"), []
            with cuwheel.start("build", "tiny", "--python", ",".join(PYTHONS), *flags) as build:
                while build.poll() is None:
                    usage = subprocess.run(["du", "-sB1", cuwheel.dir], capture_output=True, check=False)
                    sizes.append(int(usage.stdout.split()[0]))
                    time.sleep(3)
                assert build.returncode == 0, build.stderr.read()
            print(f"  {' '.join(['build', *flags]):18} {max(sizes) / 1e9:.1f} GB at most", flush=True)


BENCHMARKS = {
    each.__name__.replace("_", "-"): each for each in [matrix, long_file, next_torch, memory, shards, dropping, disk]
}
