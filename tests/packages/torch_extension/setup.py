from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

extension = CUDAExtension(
    "twice",
    ["module.cpp", "kernel.cu"],
    extra_compile_args={"cxx": [], "nvcc": ["-gencode", "arch=compute_75,code=sm_75"]},
)
setup(
    name="twice",
    version="0.1",
    ext_modules=[extension],
    cmdclass={"build_ext": BuildExtension},
    install_requires=["torch"],
)
