"""A build backend for an abi3 extension with a CPU variant. It uses parts of libstdc++ that old systems lack."""

import os
import subprocess
import sysconfig
import zipfile
from pathlib import Path


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    compiler, objects = os.environ["CXX"], ["module.o"]
    flags = ["-std=c++17", "-fPIC", "-I", sysconfig.get_path("include")]
    if "NO_KERNELS" not in os.environ:
        subprocess.run(["nvcc", "-Xcompiler", "-fPIC", "-c", "kernel.cu", "-o", "kernel.o"], check=True)
        objects += ["kernel.o", "-L", f"{os.environ['CUDA_HOME']}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"]
    subprocess.run([compiler, *flags, "-c", "module.cpp", "-o", "module.o"], check=True)
    more = os.environ.get("LIBRARIES", "").split()
    subprocess.run([compiler, "-shared", *objects, *more, "-o", "stable.abi3.so"], check=True)
    name = "stable-1.0-py3-abi3-any.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        wheel.write("stable.abi3.so")
        wheel.writestr("stable-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: stable\nVersion: 1.0\n")
        wheel.writestr("stable-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-abi3-any\n")
        wheel.writestr("stable-1.0.dist-info/RECORD", "")
    return name
