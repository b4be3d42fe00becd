"""Kernels that are compiled once for every torch, and files that are compiled in pieces."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import pytest
from equivalence import machine_code
from samples import OLDER_TORCH, offer_older_torch, small_torch, torch_headers
from support import (
    NVCC,
    PYTHON,
    ROOT,
    compiled,
    compiles_of,
    edit,
    other_python,
    run,
    sha256,
    toolkit_of,
    write,
)

# All that the stand-ins offer.
KERNELS = """
    #include <ATen/cuda/Atomic.cuh>
    #include <ATen/cuda/CUDAGeneratorImpl.h>
    #include <ATen/cuda/detail/UnpackRaw.cuh>
    #include <c10/cuda/CUDAException.h>
    #include <c10/util/complex.h>

    using Complex = c10::complex<float>;

    template <class T> __global__ void narrow(T *x, float *y) { x[0] = y[0]; y[1] = x[1] * y[2] + y[3] / x[2]; }
    template __global__ void narrow(at::Half *, float *);
    template __global__ void narrow(at::BFloat16 *, float *);

    __global__ void products(Complex *z, float *y) {
        gpuAtomicAdd(z, z[1] * std::conj(z[2]) - y[0] * z[3] + z[4] * 2 + (y[1] + z[5]) - y[2]);
    }

    __global__ void random(at::PhiloxCudaState state, uint64_t *out) {
        auto pair = at::cuda::philox::unpack(state);
        *out = std::get<0>(pair) ^ 3 * std::get<1>(pair);
    }

    extern "C" const char *fail() {
        static std::string said;
        try { C10_CUDA_CHECK(cudaErrorInvalidValue); } catch (const std::exception &error) { said = error.what(); }
        return said.c_str();
    }
"""
STEPS = """
    import glob, importlib.util, os, subprocess
    [torch] = importlib.util.find_spec("torch").submodule_search_locations
    standard = "-std=c++17" if "2.11" in open(torch + "/version.py").read() else "-std=c++20"
    flags = [standard, "--expt-relaxed-constexpr", "-Xcompiler", "-fPIC", "-I", torch + "/include"]
    for source in sorted(glob.glob("*.cu")):
        subprocess.run(["nvcc", *flags, "-c", source, "-o", source + ".o"], check=True)
    libraries = ["-L", torch + "/lib", "-lc10", "-lc10_cuda"]
    subprocess.run(["nvcc", "-shared", *sorted(glob.glob("*.o")), *libraries, "-o", "out/libtiny.so"], check=True)
"""
THROWS = """
    import ctypes, sysconfig
    fail = ctypes.CDLL(sysconfig.get_path("platlib") + "/libtiny.so").fail
    fail.restype = ctypes.c_char_p
    assert b"CUDA error: " in fail() and b"at kernel.cu:" in fail(), fail()
"""


def package(cuwheel, **keys):
    source = cuwheel.package(steps=STEPS, **{"torch": "2.13.0", "build": {"share_kernels": True}} | keys)
    write(source / "kernel.cu", KERNELS)
    return source


def verdict(cell):
    return [f"{each['result']}: {each['detail']}" for each in cell["checks"] if each["name"] == "shared-kernels"]


@pytest.mark.slow
@pytest.mark.long
def test_the_cells_of_a_run_preprocess_a_file_once_unless_a_python_changes_it(cuwheel):
    """The compiler notes each source that it preprocesses for a list of its headers."""
    diary, kernel = cuwheel.dir / "diary", "__global__ void {}(int *x) {{ *x = VALUE; }}\n"
    script = f'#!/bin/sh\ncase "$*" in *preprocessed*/passes/*) echo "$*" >>{diary};; esac\nexec g++ "$@"\n'
    (compiler := write(cuwheel.dir / "cc/g++", script)).chmod(0o755)
    source = package(cuwheel)
    generate = """
        import sys
        open("made.h", "w").write(f"#define VALUE {sys.version_info[1]}")
        open(f"only{sys.version_info[1]}.h", "w")
    """
    write(source / "steps.py", textwrap.dedent(generate) + (source / "steps.py").read_text())
    write(source / "kernel.cu", "#define VALUE 1\n" + kernel.format("same"))
    write(source / "made.cu", '#include "made.h"\n' + kernel.format("made"))
    asks = f'#if __has_include("only{PYTHON[2:]}.h")\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n'
    write(source / "asks.cu", asks + kernel.format("asks"))
    cells = cuwheel.json("build", "tiny", "--python", f"{PYTHON},{other_python()}", env={"CXX": compiler})["cells"]
    first, second = (machine_code(cell["wheel"]) for cell in cells)
    assert len(set(first) & set(second)) == 1 and len(first) == len(second) == 3
    times = [diary.read_text().count(f" {name}.cu ") for name in ["kernel", "made", "asks"]]
    assert times[0] and times[1:] == [2 * times[0]] * 2


HALF = "#include <c10/util/Half.h>\n"
# Each of these compiles with the stand-ins, and would then mean something else.
BRANCHES = {
    "device.cu": HALF + "#if __CUDA_ARCH__ && defined C10_WARP_SIZE\nusing Lanes = int;\n#endif\n",
    "header.cu": HALF + "#include <own.h>\n",
    "namespace.cu": HALF + "using namespace at;\n",
}


@pytest.mark.slow
@pytest.mark.long
def test_errors_cross_to_the_real_torch_and_a_file_that_needs_more_or_differs_gets_its_headers(cuwheel):
    source = package(cuwheel, smoke={"scripts": [str(write(cuwheel.dir / "throws.py", THROWS))]})
    write(source / "macros.cu", "#include <c10/macros/Macros.h>\n")
    write(source / "sum.cu", "#include <c10/util/complex.h>\nvoid sum(c10::complex<float> *x) { x[0] = x[1] / x[2]; }")
    edit(source / "steps.py", '"-I", torch', '"-isystem", "own", "-I", torch')
    write(source / "own/own.h", "\n#ifndef C10_HOST_DEVICE\nint plain;\n#endif\n")
    for name, code in BRANCHES.items():
        write(source / name, code)
    [said] = verdict(cuwheel.build("tiny"))
    assert re.findall(r"(\w+\.cu (?!may mean).*?), so it is compiled for this torch alone", said) == [
        "macros.cu reads c10/macros/Macros.h",
        "sum.cu needs more than the stand-ins have",
    ]
    places = re.findall(r"(\w+\.cu) may mean something else with torch's own headers, at (\S+),", said)
    assert places == [("device.cu", "device.cu:3"), ("header.cu", "own/own.h:3"), ("namespace.cu", "namespace.cu:2")]
    assert "kernel.cu" not in said


@pytest.mark.slow
@pytest.mark.long
def test_one_compile_gives_the_machine_code_of_each_torchs_own(cuwheel):
    package(cuwheel, archs="7.5;9.0")
    offer_older_torch(cuwheel)
    flags = ["build", "tiny", "--torch", f"{OLDER_TORCH},2.13.0"]
    shared = cuwheel.json(*flags)["cells"]
    plain = cuwheel.json(*flags, "--set", "build.share_kernels=false", "--out", "plain")["cells"]
    assert [compiles_of(*cells)["cuda"]["compiled"] for cells in [shared, plain]] == [1, 2]
    for ours, theirs in zip(shared, plain, strict=True):
        assert verdict(ours)[0].startswith("pass") and not verdict(theirs)
        assert machine_code(ours["wheel"]) == machine_code(theirs["wheel"])
        assert sum(machine_code(ours["wheel"]).values()) == 8


@pytest.mark.parametrize(
    ("header", "old", "new", "words"),
    [
        ("PhiloxCudaStateRaw.cuh", "uint64_t offset_intragraph_ =", "uint32_t offset_intragraph_ =", "another layout"),
        ("UnpackRaw.cuh", "+ arg.offset_intragraph_", "+ 4 * arg.offset_intragraph_", "another meaning"),
    ],
)
def test_the_bridge_refuses_a_torch_that_has_changed(cuwheel, header, old, new, words):
    include = torch_headers(cuwheel, "2.13.0")
    changed = write(cuwheel.dir / "changed/ATen/cuda/detail" / header, b"")
    edit(Path(shutil.copy(include / "ATen/cuda/detail" / header, changed)), old, new)
    folders = [f"-I{each}" for each in [cuwheel.dir / "changed", include, toolkit_of(NVCC) / "include"]]
    with pytest.raises(AssertionError, match=words):
        run("g++", "-std=c++20", "-O2", *folders, "-c", ROOT / "launcher/torch/bridge.cpp", "-o", "/dev/null")


def test_a_torch_that_does_not_fit_gets_a_full_compile_and_the_reason(cuwheel):
    cuwheel.package(torch=small_torch(cuwheel, "1.96.0"), build={"share_kernels": True})
    cell = cuwheel.build("tiny")
    assert re.match("skipped: .* torch 1.96.0, which does not fit .*: c10/cuda/CUDAException.h", verdict(cell)[0])
    assert compiled(cell) == ["kernel.cu"] and "stand-ins/include" not in Path(cell["log"]).read_text()


SPLITS = r"""
    HOOK(trim) { return *host->split_file(job, "kernel.cu", "^template \\w+ \\w+<([^,>]*)") ? 0 : -1; }
"""
TEMPLATES = """
    template <class T, int N> __global__ void scale(T *x) { *x *= N; }
    template <class T, int N> void launch(T *x) { scale<T, N><<<1, 1>>>(x); }
    namespace other {}
    template void launch<float, 2>(float *);
    template void launch<unsigned int, 2>(unsigned *); // with a remark
    template void launch<float, 3>(float *);
"""


def splitting_package(cuwheel):
    cuwheel.plugin("demo", SPLITS, ".trim = trim, .flags = CW_SHARES_KERNELS", include=ROOT / "core/include")
    return write(cuwheel.package(plugin="demo") / "kernel.cu", TEMPLATES)


@pytest.mark.slow
def test_pieces_give_the_same_kernels_and_the_same_bytes_for_any_jobs(cuwheel):
    source = splitting_package(cuwheel)
    cell, whole = cuwheel.build("tiny"), cuwheel.build("tiny", "--set", "build.split_files=false", "--out", "whole")
    assert (compiled(cell), compiled(whole)) == (["kernel.float.cu", "kernel.unsigned_int.cu"], ["kernel.cu"])
    assert machine_code(cell["wheel"]) == machine_code(whole["wheel"])
    again = cuwheel.build("tiny", "--recompile", "--jobs", "1", "--out", "again")
    assert len(compiled(again)) == 2 and sha256(again["wheel"]) == sha256(cell["wheel"])
    write(source, source.read_text() + "template void launch<char, 2>(char *);\n")
    assert compiled(cuwheel.build("tiny")) == ["kernel.char.cu"]


def test_files_that_cannot_be_split(cuwheel):
    source = splitting_package(cuwheel)
    for text, words in [
        (TEMPLATES.replace("3>(", "3>(\n    "), "kernel.cu:7: this instantiation goes on in the next line"),
        ("int plain;\n", "kernel.cu has no instantiation that matches"),
    ]:
        write(source, text)
        assert words in cuwheel.cell("source", "tiny", status=1)["error"]
    write(source, "template void launch<float, 2>(float *);\r\ntemplate void launch<float, 3>(float *);")
    assert [file.name for file in cuwheel.source("tiny").glob("*.cu")] == ["kernel.cu"]


@pytest.mark.parametrize(("setting", "jobs"), [({}, 1), ({"share_kernels": False}, 2)])
def test_cells_that_share_kernels_share_a_job(cuwheel, setting, jobs):
    splitting_package(cuwheel)
    estimates = [{"files": "*.cu", "time": "100s", "memory": "1GB"}]
    cuwheel.recipe(plugin="demo", torch=True, build={"estimates": estimates} | setting)
    matrix = {"python": [PYTHON, "3.14"], "torch": ["2.11.0", "2.13.0"]}
    write(cuwheel.dir / "cuwheel.yaml", json.dumps({"packages": ["tiny"], "matrix": matrix}))
    builds = cuwheel.json("ci", "jobs")["build"]
    assert [len(job["cells"].split(",")) for job in builds] == [4 // jobs] * jobs
    assert sum(bool(cell["seconds"]) for cell in cuwheel.plan()) == jobs
