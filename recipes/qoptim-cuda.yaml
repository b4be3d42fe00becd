name: qoptim-cuda
# The extension declares no version, so it takes that of the COAT release that holds it.
version: 1.0.11
description: COAT's AdamW with optimizer states in FP8
source:
  pypi: fp8-coat
  sha256: 768df7e7e71a0f9a261da3fe4edf7cee3880b82d9d7c7fd121835a2b536db858
  subdir: coat/optimizer/kernels
archs: "8.0;9.0;10.0;12.0"
patches:
  - file: patches/qoptim-headers.patch
    upstreamed_if: {file: coat/optimizer/kernels/include/fp8_adamw.h, contains: FP8_AdamW}
edits:
  - {file: coat/optimizer/kernels/setup.py, find: "    ext_modules=", replace: '    version="1.0.11", ext_modules=', count: 1}
build:
  job_memory: 4GB
verify:
  binaries: [qoptim_cuda.*]
smoke:
  imports: [qoptim_cuda]
  gpu_scripts: [smoke/qoptim_gpu.py]
