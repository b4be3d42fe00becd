"""`./dev bench [NAME...]`: cuwheel and the usual way, side by side in one run."""

import contextlib
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bench_builds
import bench_flash
import bench_lean
from kernels import LAUNCHING_LIBRARY, launching, launching_recipe
from kits import outcomes
from plain import TORCH, python_with_torch
from stand_ins import GitHub
from stores import Folder, OnGitHub, pinned_recipe, wheel_for, write_config
from support import CUOBJDUMP, PROGRAM, Cuwheel, make_wheel, published_wheel

ROUNDS = 3


def measure(*commands):
    """The seconds that the commands take one after another, and the most megabytes that one of them holds."""
    start, peak = time.monotonic(), 0
    with tempfile.NamedTemporaryFile("r") as report:
        for command in commands:
            subprocess.run(["time", "-f", "%M", "-o", report.name, *command], stdout=subprocess.DEVNULL, check=True)
            peak = max(peak, int(Path(report.name).read_text()))
    return time.monotonic() - start, peak * 1024 / 1e6


def compare(title, usual, ours):
    """Each side is a function that measures once. They take turns, and the median counts."""
    rounds = [(usual(), ours()) for _ in range(ROUNDS)]
    seconds = [statistics.median(each[side][0] for each in rounds) for side in range(2)]
    print(title)
    for side, name in enumerate(["usual way", "cuwheel"]):
        print(f"  {name:10} {seconds[side]:7.2f} s {max(each[side][1] for each in rounds):7.0f} MB")
    print(f"  cuwheel is {seconds[0] / seconds[1]:.1f} times as fast")


def inspect():
    wheel = published_wheel("nvidia-cublas==13.1.1.3", "manylinux_2_27_x86_64")

    def usual():
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            libraries = [f"{folder}/nvidia/cu13/lib/{name}.so.13" for name in ["libcublas", "libcublasLt"]]
            listings = [[CUOBJDUMP, flag, library] for library in libraries for flag in ["--list-elf", "--list-ptx"]]
            return measure(["unzip", "-q", wheel, "-d", folder], *listings)

    compare(f"inspect {wheel.name}, against unzip and cuobjdump", usual, lambda: measure([PROGRAM, "inspect", wheel]))


def record_of_usual_size(number):
    """What a real build's record has besides its inputs: about 4 kB."""
    digest = f"{number:064}"
    return {
        "environment": [f"some-package-{each}==1.2.3" for each in range(40)],
        "observed": {"torch": {f"library{each}.so": digest for each in range(12)}, "compilers": [digest] * 8},
        "checks": [{"name": f"check {each}", "result": "pass", "detail": digest} for each in range(14)],
    }


def time_plan(cuwheel, store, cells):
    """The CPU seconds and the requests of one run."""
    requests = store.server.requests if store.server else []
    before, asked = resource.getrusage(resource.RUSAGE_CHILDREN), len(requests)
    output = cuwheel("plan", "--store", store.spec, "--json").stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert output.count('"action": "skip"') == cells
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, len(requests) - asked


@contextlib.contextmanager
def published(cells):
    """Gives a function that plans that many cells against the folder (0) or the release (1) that has them all."""
    matrix = {"python": [f"3.{minor}" for minor in range(10, 15)], "torch": [f"2.{minor}.0" for minor in range(10, 15)]}
    matrix["platform"] = ["linux_x86_64", "linux_aarch64", "win_amd64", "win_arm64"]
    with tempfile.TemporaryDirectory() as name, GitHub() as github:
        cuwheel, packages = Cuwheel(Path(name)), [f"pkg{number}" for number in range(cells // 100)]
        for package in packages:
            pinned_recipe(cuwheel, package)
        write_config(cuwheel, packages=packages, matrix=matrix)
        for number, cell in enumerate(cuwheel.plan()):
            wheel_for(cuwheel.out, cell, **record_of_usual_size(number))
        stores = Folder(cuwheel, "wheelhouse"), OnGitHub(cuwheel, "v1", github)
        cuwheel("publish", *stores[0].flags)
        # Filled from behind, since the real one takes only 1,000 files.
        github.releases[1] = {"id": 1, "tag_name": "v1", "draft": False}
        for file in [*cuwheel.out.glob("*.whl"), cuwheel.out / "manifest.json"]:
            github.add_asset(1, file.name, file.read_bytes())
        yield lambda kind: time_plan(cuwheel, stores[kind], cells)


def plan():
    print("plan, with every cell published")
    with published(1000) as small, published(10_000) as large:
        for kind, name in enumerate(["folder", "GitHub stand-in"]):
            rounds = [(small(kind), large(kind)) for _ in range(5)]
            (short, few), (long, many) = (statistics.median_low(side) for side in zip(*rounds, strict=True))
            print(f"  {name:16} 1,000 cells: {short:.3f} s of CPU, {few} requests;", end=" ")
            print(f"10,000 cells: {long:.3f} s, {many} requests, {long / short:.1f} times as much")


def publish():
    print("publish to a folder, where half of the wheels have build tags")
    for count in [1000, 10_000]:
        with tempfile.TemporaryDirectory() as name:
            wheels, store, more = (Path(name, each) for each in ["wheels", "store", "more"])
            for number in range(count // 2):
                for tag in ["", "1-"]:
                    file = f"pkg{number % 20}-1.{number // 20}-{tag}cp312-cp312-linux_x86_64.whl"
                    make_wheel(wheels, file, {"pkg.py": f"# {tag}"})
            make_wheel(more, "pkg0-2.0-cp312-cp312-linux_x86_64.whl")
            shutil.copytree(wheels, store)
            for title, folder in [("at first", wheels), ("again", wheels), ("one more", more)]:
                seconds, peak = measure([PROGRAM, "publish", folder, "--to", f"dir:{store}"])
                print(f"  {count:6,} wheels, {title:8} {seconds:6.2f} s {peak:5.0f} MB")


def launches():
    """The check's cost is that of a build with it, less that of the same build without it."""
    print("the check `launches` of a small package that uses torch, against importing torch")
    with tempfile.TemporaryDirectory() as name:
        cuwheel, archs = Cuwheel(Path(name)), ["8.0", "9.0", "10.0", "12.0"]
        script = "import torch\nfor n in range(1, 101):\n    torch.ones(n, device='cuda').sum()\n    launch(b'plain')"
        library = launching("sm_80 sm_90 sm_100 sm_120", *LAUNCHING_LIBRARY)
        launching_recipe(cuwheel, script, library, archs=";".join(archs), torch=TORCH)
        build = [PROGRAM, "build", "tiny", "--force"]
        assert outcomes(cuwheel.build(*build[2:])["checks"])["launches"] == "pass"
        commands = [build, [*build, "--set", "verify.skip=[launches]"], [python_with_torch(), "-c", "import torch"]]
        cuwheel.env.pop("PYTHONDONTWRITEBYTECODE", None)
        rounds = [
            [bench_builds.cpu_of(*command, cwd=cuwheel.dir, env=cuwheel.env) for command in commands] for _ in range(6)
        ][1:]
        check = statistics.median(whole - rest for whole, rest, _ in rounds) / len(archs)
        importing = statistics.median(each[2] for each in rounds)
        print(f"  {check:.2f} s of CPU for each arch, and {importing:.2f} s for the import;", end=" ")
        print(f"that is {check / importing:.2f} times as much")


BENCHMARKS = {"inspect": inspect, "launches": launches, "plan": plan, "publish": publish}
BENCHMARKS |= bench_builds.BENCHMARKS | bench_flash.BENCHMARKS | bench_lean.BENCHMARKS

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"no benchmark is named {', '.join(sorted(unknown))}; there are: {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
