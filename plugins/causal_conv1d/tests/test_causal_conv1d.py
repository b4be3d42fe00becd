"""The plugin, on the real sdist."""

import re
import shutil
from pathlib import Path

import pytest
from equivalence import differences, machine_code, trace
from kits import outcomes, run_kit
from plain import TORCH, plain_wheel, python_with_torch
from support import (
    PYTHON,
    compiles_of,
    device_code,
    install_and_run,
    member,
    other_python,
    record_of,
    without_toolkits,
)

IMPORT = "import torch, causal_conv1d_cuda, causal_conv1d; print(causal_conv1d_cuda.causal_conv1d_fwd.__name__)"


# Its message is put together by streams, and crosses from the extension's C++ into torch's.
CALL = """
import torch, causal_conv1d
try:
    causal_conv1d.causal_conv1d_fn(torch.ones(1, 8, 8), torch.ones(8, 2))
except RuntimeError as error:
    print(str(error).split(",")[0])
"""


def test_dispatch_and_kernels_agree_after_trimming(cuwheel):
    tree = cuwheel.source("causal-conv1d", "--set", "options={dtypes: [fp32, bf16], weight_dtypes: [bf16]}")
    kernels = "".join(file.read_text() for file in tree.glob("csrc/*.cu"))
    assert set(re.findall(r"^template void \w+<(.*)>\(", kernels, re.MULTILINE)) == {
        "float, at::BFloat16",
        "at::BFloat16, at::BFloat16",
    }
    pieces = sorted(file.name for file in tree.glob("csrc/*_bwd*.cu"))
    assert pieces == [f"causal_conv1d_bwd.{each}.cu" for each in ["at_BFloat16", "float"]]
    assert re.findall(r'"csrc/(\w+_bwd.*?)",', (tree / "setup.py").read_text()) == pieces
    dispatcher = (tree / "csrc/causal_conv1d.cpp").read_text()
    assert re.findall(r"using input_t = (.*);", dispatcher) == ["at::BFloat16", "float"]
    assert re.findall(r"using weight_t = (.*);", dispatcher) == ["at::BFloat16"]
    assert re.findall(r"without (\w+); .* '(\w+)'", dispatcher) == [
        ("fp16", "dtypes"),
        ("fp16", "weight_dtypes"),
        ("fp32", "weight_dtypes"),
    ]


@pytest.mark.upstream
@pytest.mark.parametrize(
    ("torch", "archs", "expected"),
    [("2.13.0", "9.0", {"sm_90": 5}), ("2.14.1", "8.0+PTX", {"sm_80": 5, "compute_80": 5})],
)
def test_real_build(cuwheel, torch, archs, expected):
    flags = ["causal-conv1d", "--torch", torch, "--archs", archs]
    first, second = cuwheel.json("build", *flags, "--python", f"{PYTHON},{other_python()}")["cells"]
    assert device_code(member(first["wheel"], ".so")) == expected
    reused = {file["name"] for file in first["files"] + second["files"] if file["kind"] == "cuda" and file["reused"]}
    assert (len(reused), sum(compiles_of(first, second)["cuda"].values())) == (5, 10)
    for installer in ["pip", "uv"]:
        said = install_and_run(
            cuwheel.dir / installer, installer, first["wheel"], IMPORT, requirements=[f"torch=={torch}"]
        )
        assert said == "causal_conv1d_fwd\n"
    assert cuwheel.build(*flags)["status"] == "cached"


@pytest.mark.upstream
def test_trimmed_build(cuwheel):
    wheel = cuwheel.build("causal-conv1d", "--archs", "9.0", "--set", "options={dtypes: bf16, weight_dtypes: fp32}")[
        "wheel"
    ]
    assert "TRUE.trimmed-" in wheel
    assert record_of(wheel)["left_out"] == [
        "dtypes: fp16",
        "dtypes: fp32",
        "weight_dtypes: bf16",
        "weight_dtypes: fp16",
    ]
    assert b"built without fp16; change the recipe's option 'dtypes'" in member(wheel, ".so")


@pytest.mark.upstream
def test_manylinux_on_a_machine_without_cuda(cuwheel):
    wheel = cuwheel.build("causal-conv1d", "--archs", "9.0", "--set", "manylinux=2_28", **without_toolkits())["wheel"]
    assert "-manylinux_2_28_" in wheel and "grafted" not in record_of(wheel)
    assert device_code(member(wheel, ".so")) == {"sm_90": 5}
    assert install_and_run(cuwheel.dir / "env", "pip", wheel, CALL) == "Expected x.is_cuda() to be true\n"


@pytest.mark.upstream
def test_cross_build(cuwheel):
    flags = ["causal-conv1d", "--platform", "linux_aarch64", "--torch", "2.13.0", "--archs", "9.0", "--memory", "8GB"]
    for python, compiled in [(PYTHON, 5), (other_python(), 0)]:
        cell = cuwheel.build(*flags, "--python", python)
        assert cell["compiles"]["cuda"] == {"compiled": compiled, "reused": 5 - compiled}
        assert device_code(member(cell["wheel"], "aarch64-linux-gnu.so")) == {"sm_90": 5}
        checks = outcomes(cell["checks"])
        assert checks["symbols"] == "pass"
        assert checks["import causal_conv1d"] == ("pass" if shutil.which("qemu-aarch64") else "skipped")


@pytest.mark.upstream
def test_kit_whole_and_in_shards(cuwheel):
    wheels = []
    for name, shards in [("whole", []), ("shards", ["1/2", "2/2"])]:
        kit = cuwheel.dir / name
        cuwheel("kit", "causal-conv1d", "--torch", "2.13.0", "--archs", "9.0", "--out", kit)
        for shard in shards:
            run_kit(kit, "--shard", shard, "--memory", "8GB")
        assert f"CUDA files: {0 if shards else 5} compiled" in run_kit(kit, "--memory", "8GB")
        cell = cuwheel.cell("finish", kit, "--out", cuwheel.dir / f"{name}-wheels")
        assert outcomes(cell["checks"])["import causal_conv1d"] == "pass"
        wheels.append(cell["wheel"])
    assert device_code(member(wheels[0], ".so")) == {"sm_90": 5}
    assert machine_code(wheels[0]) == machine_code(wheels[1])
    assert install_and_run(cuwheel.dir / "env", "pip", wheels[1], CALL) == "Expected x.is_cuda() to be true\n"


@pytest.mark.upstream
def test_it_equals_the_plain_build(cuwheel):
    cell = cuwheel.build("causal-conv1d", "--torch", TORCH, "--archs", "9.0", "--memory", "8GB")
    assert outcomes(cell["checks"])["launches"] == "pass"
    plain, calls = plain_wheel(cuwheel, "causal-conv1d"), Path(__file__).with_name("calls.py")
    assert differences(cuwheel, python_with_torch(), cell["wheel"], plain, calls) == []
    assert set(machine_code(cell["wheel"])) == set(machine_code(plain))
    on_a100 = trace(cuwheel, python_with_torch(), cell["wheel"], calls, "A100")
    assert all("no kernel image" in case[-1]["error"] for case in on_a100.values())
