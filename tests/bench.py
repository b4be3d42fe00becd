"""`./dev bench [NAME...]`: cuwheel and the usual way, side by side in one run."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stand_ins import GitHub
from stores import Folder, OnGitHub, pinned_recipe, wheel_for, write_config
from support import CUOBJDUMP, PROGRAM, Cuwheel, published_wheel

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
    """The median CPU seconds of five runs, and the requests of one."""
    seconds = []
    for _ in range(5):
        before, requests = (
            resource.getrusage(resource.RUSAGE_CHILDREN),
            len(store.server.requests if store.server else []),
        )
        output = cuwheel("plan", "--store", store.spec, "--json").stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert output.count('"action": "skip"') == cells
        seconds.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(seconds), len(store.server.requests) - requests if store.server else 0


def plan():
    matrix = {"python": [f"3.{minor}" for minor in range(10, 15)], "torch": [f"2.{minor}.0" for minor in range(10, 15)]}
    matrix["platform"] = ["linux_x86_64", "linux_aarch64", "win_amd64", "win_arm64"]
    results = {}
    for cells in [1000, 10_000]:
        with tempfile.TemporaryDirectory() as name, GitHub() as github:
            cuwheel, packages = Cuwheel(Path(name)), [f"pkg{number}" for number in range(cells // 100)]
            for package in packages:
                pinned_recipe(cuwheel, package)
            write_config(cuwheel, packages=packages, matrix=matrix)
            for number, cell in enumerate(cuwheel.plan()):
                wheel_for(cuwheel.out, cell, **record_of_usual_size(number))
            folder, release = Folder(cuwheel, "wheelhouse"), OnGitHub(cuwheel, "v1", github)
            cuwheel("publish", *folder.flags)
            # Filled from behind, since the real one takes only 1,000 files.
            github.releases[1] = {"id": 1, "tag_name": "v1", "draft": False}
            for file in [*cuwheel.out.glob("*.whl"), cuwheel.out / "manifest.json"]:
                github.add_asset(1, file.name, file.read_bytes())
            results[cells] = [time_plan(cuwheel, store, cells) for store in [folder, release]]
    print("plan, with every cell published")
    for (small, few), (large, many), name in zip(*results.values(), ["folder", "GitHub stand-in"], strict=True):
        print(f"  {name:16} 1,000 cells: {small:.3f} s of CPU, {few} requests;", end=" ")
        print(f"10,000 cells: {large:.3f} s, {many} requests, {large / small:.1f} times as much")


BENCHMARKS = {"inspect": inspect, "plan": plan}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"no benchmark is named {', '.join(sorted(unknown))}; there are: {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
