name: qoptim-cuda
# The extension declares no version, so it takes that of the COAT release that holds it.
version: 1.0.9
description: COAT's AdamW with optimizer states in FP8
source:
  pypi: fp8-coat
  sha256: 0e345b095cab18f3b1a9ad44ad36b3b933b1807af039d5e134b5d8b8522bc33e
  subdir: coat/optimizer/kernels
archs: "8.0;9.0;10.0;12.0"
patches:
  - file: patches/qoptim-headers.patch
    upstreamed_if: {file: coat/optimizer/kernels/include/fp8_adamw.h, contains: FP8_AdamW}
  - file: patches/qoptim-version.patch
  - file: patches/qoptim-cxx20.patch
    when: {torch: ">=2.13"}
    upstreamed_if: {file: coat/optimizer/kernels/setup.py, contains: "c++20"}
build:
  job_memory: 4GB
verify:
  binaries: [qoptim_cuda.*]
smoke:
  imports: [qoptim_cuda]
  gpu_scripts: [smoke/qoptim_gpu.py]
