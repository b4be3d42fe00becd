"""`./dev bench [NAME...]`: cuwheel and the usual way, side by side in one run."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import CUOBJDUMP, PROGRAM, published_wheel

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


BENCHMARKS = {"inspect": inspect}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"no benchmark is named {', '.join(sorted(unknown))}; there are: {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
