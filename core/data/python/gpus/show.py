"""Tells upstream's build of the cell's GPUs, which $CUWHEEL_GPUS lists as in "80=A100,90=H100".

As sitecustomize.py, this changes what torch.cuda answers. It also stands in for nvidia-smi and __nvcc_device_query.
Only the compute capabilities are facts; the other figures are plausible ones.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any

MEBIBYTES = 81920
CUDA = os.environ.get("CUWHEEL_GPUS_CUDA", "13.0")
DRIVER = "580.65.06" if int(CUDA.split(".")[0]) >= 13 else "575.57.08"
GPUS = [
    SimpleNamespace(
        name=f"NVIDIA {name}",
        major=int(number) // 10,
        minor=int(number) % 10,
        total_memory=MEBIBYTES << 20,
        multi_processor_count=108,
        warp_size=32,
    )
    for number, name in (each.split("=") for each in os.environ.get("CUWHEEL_GPUS", "").split(",") if each)
]


def change_torch(cuda: Any) -> None:
    def properties(device: Any = None) -> SimpleNamespace:
        number = str(device).rpartition(":")[2]
        return GPUS[int(number) if number.isdigit() else 0]

    cuda.is_available = lambda: True
    cuda.init = lambda: None
    cuda.device_count = lambda: len(GPUS)
    cuda.current_device = lambda: 0
    cuda.get_device_properties = properties
    cuda.get_device_name = lambda device=None: properties(device).name
    cuda.get_device_capability = lambda device=None: (properties(device).major, properties(device).minor)
    cuda.is_bf16_supported = lambda including_emulation=True: GPUS[0].major >= 8


class AfterTorch:
    """torch itself is imported as on a machine without a GPU."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path, target) if name == "torch" else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_change(torch: ModuleType) -> None:
            execute(torch)
            if hasattr(torch, "cuda"):
                change_torch(torch.cuda)

        spec.loader.exec_module = execute_and_change
        found: ModuleSpec = spec
        return found


def query(index: int, field: str, has_units: bool) -> str:
    gpu, unit = GPUS[index], " MiB" if has_units else ""
    answers: dict[str, str] = {
        "index": str(index),
        "count": str(len(GPUS)),
        "name": gpu.name,
        "gpu_name": gpu.name,
        "compute_cap": f"{gpu.major}.{gpu.minor}",
        "driver_version": DRIVER,
        "memory.total": f"{MEBIBYTES}{unit}",
        "memory.free": f"{MEBIBYTES}{unit}",
        "memory.used": f"0{unit}",
    }
    return answers.get(field, "[N/A]")


def nvidia_smi(words: list[str]) -> None:
    words = [part for word in words for part in word.split("=", 1)]
    values = dict(zip(words, words[1:]))  # noqa: B905, RUF007, since it must run on Python 3.8
    chosen = values.get("-i", values.get("--id"))
    indexes = [index for index in range(len(GPUS)) if chosen is None or str(index) in chosen.split(",")]
    if "--query-gpu" in values:
        fields, style = values["--query-gpu"].replace(" ", "").split(","), values.get("--format", "")
        if "noheader" not in style:
            print(", ".join(fields))
        for index in indexes:
            print(", ".join(query(index, field, "nounits" not in style) for field in fields))
        return
    if not {"-L", "--list-gpus"} & set(words):
        print(f"| NVIDIA-SMI {DRIVER}    Driver Version: {DRIVER}    CUDA Version: {CUDA} |")
    for index in indexes:
        print(f"GPU {index}: {GPUS[index].name} (UUID: GPU-00000000-0000-0000-0000-{index:012})")


if __name__ != "__main__":
    if GPUS:
        sys.meta_path.insert(0, AfterTorch)
elif os.path.basename(sys.argv[0]) == "nvidia-smi":
    nvidia_smi(sys.argv[1:])
else:
    print(",".join(f"{gpu.major}{gpu.minor}" for gpu in GPUS))
