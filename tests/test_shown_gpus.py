"""Upstream's build is told of the cell's GPUs, and gets the C++ that its torch needs."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import device_code, make_wheel, member, write

ASKS = """
    import json, subprocess, tempfile, torch
    def said(line):
        return subprocess.run(line, shell=True, stdout=subprocess.PIPE, text=True).stdout
    cuda = torch.cuda
    answers = [cuda.is_available() and [cuda.get_device_capability(i) for i in range(cuda.device_count())]]
    answers.append(said("nvidia-smi --query-gpu=compute_cap,name --format=csv,noheader"))
    answers.append(said("__nvcc_device_query"))
    answers.append(said("cp probe.c $TMPDIR; cd $TMPDIR; gcc probe.c -I$CUDA_HOME/include -o probe && ./probe"))
    json.dump(answers, open("out/answers", "w"))
    subprocess.run("nvcc -std=c++11 -arch=native -Xcompiler -fPIC -shared kernel.cu -o out/libtiny.so".split())
"""
PROBE = """
    #include <stdio.h>
    #include <cuda_runtime_api.h>
    int main(void) { struct cudaDeviceProp p; cudaGetDeviceProperties(&p, 1); printf("%d", p.major); }
"""
SEES_NONE = "import torch; assert not torch.cuda.is_available()"


def small_torch(cuwheel, version):
    """The corpus and test_the_real_torch_and_cmake have the real one."""
    files = {"torch/__init__.py": "from . import cuda", "torch/cuda.py": "def is_available(): return False"}
    files |= {"torch/version.py": f"__version__ = '{version}'\ncuda = '13.0'\n", "torch/include/torch.h": ""}
    make_wheel(cuwheel.dir / "links", f"torch-{version}-py3-none-any.whl", files)
    cuwheel.env["UV_FIND_LINKS"] = str(cuwheel.dir / "links")
    return version


def test_every_way_of_asking_finds_them_but_the_smoke_test_does_not(cuwheel):
    smoke = {"scripts": str(write(cuwheel.dir / "sees_none.py", SEES_NONE))}
    torch = small_torch(cuwheel, "1.95.0")
    source = cuwheel.package(steps=ASKS, torch=torch, archs="12.0;8.0", device_code="per_file", smoke=smoke)
    write(source / "probe.c", PROBE)
    wheel = cuwheel.build("tiny")["wheel"]
    answers = [[[8, 0], [12, 0]], "8.0, NVIDIA A100\n12.0, NVIDIA RTX5090\n", "80,120\n", "12"]
    assert json.loads(member(wheel, "answers")) == answers
    assert set(device_code(member(wheel, ".so"))) == {"sm_80", "sm_120"}
    assert cuwheel("shell", "tiny", "--set", "build.show_gpus=false", "--", "python", "-c", SEES_NONE)


@pytest.mark.parametrize(
    ("version", "expected"), [("1.95.0", ["17", "17", "20", "14", "17"]), ("2.95.0", ["20", "20", "20", "14", "20"])]
)
def test_files_with_torchs_headers_get_its_standard(cuwheel, version, expected):
    steps = """
        import subprocess, torch
        headers = f"-I{torch.__path__[0]}/include"
        for flags in [f"-std={each} {headers}" for each in ["c++14", "gnu++17", "c++20"]] + ["-std=c++14", headers]:
            subprocess.run(["g++", *flags.split(), "-c", "a.cpp", "-o", "a.o"], check=True)
    """
    write(cuwheel.pure_package(steps, torch=small_torch(cuwheel, version)) / "a.cpp", "")
    log = Path(cuwheel.build("tiny")["log"]).read_text()
    assert re.findall(r"(?m)^\+ .*-std=\w+\+\+(\d+)", log) == expected


@pytest.mark.full
@pytest.mark.long
@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_the_real_torch_and_cmake(cuwheel):
    source = cuwheel.package(torch="2.13.0", archs="8.6;9.0a")
    lists = (
        'cmake_minimum_required(VERSION 3.24)\nproject(p CUDA)\nmessage(STATUS "<${CMAKE_CUDA_ARCHITECTURES_NATIVE}>")'
    )
    write(source / "CMakeLists.txt", lists)
    assert "<86-real;90-real>" in cuwheel("shell", "tiny", "--", "cmake", "-B", "b").stdout
    code = "from torch import cuda; print(cuda.is_available(), cuda.get_device_capability('cuda:1'))"
    assert cuwheel("shell", "tiny", "--", "python", "-c", code).stdout == "True (9, 0)\n"
