"""Drives the real build_tools, which the test copies in, the way that the repository's setup.py does."""

import os
import sys
from pathlib import Path

import setuptools
from build_tools import build_ext, pytorch, te_version, utils
from torch.utils.cpp_extension import BuildExtension

if os.environ.get("NVTE_SKIP_SUBMODULE_CHECKS_DURING_BUILD") != "1":
    sys.exit("here upstream would update its submodules")

package = Path("transformer_engine").resolve()
flags = [f"-DCMAKE_CUDA_ARCHITECTURES={utils.cuda_archs()}", f"-DNVTE_WITH_NCCL_EP={utils.nccl_ep_enabled()}"]
extensions = [build_ext.CMakeExtension("transformer_engine", package / "common", flags)]
if utils.get_frameworks() == ["pytorch"] and os.environ.get("NVTE_RELEASE_BUILD") != "1":
    extensions.append(pytorch.setup_pytorch_extension("transformer_engine/pytorch/csrc", package, package))

setuptools.setup(
    name="transformer_engine",
    version=te_version.te_version(),
    packages=["transformer_engine", "transformer_engine.pytorch"],
    install_requires=["torch"],
    ext_modules=extensions,
    cmdclass={"build_ext": build_ext.get_build_ext(BuildExtension)},
)
