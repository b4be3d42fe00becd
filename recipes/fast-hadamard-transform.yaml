name: fast-hadamard-transform
version: 1.1.0
description: The Walsh-Hadamard transform (never built)
# The sdists lack the folder csrc, so nothing can be built from them.
source:
  git: https://github.com/Dao-AILab/fast-hadamard-transform
  ref: 1cc807efbd6cc001df359822d60bf6052dd66859 # v1.1.0
archs: "8.0;9.0;10.0;12.0"
build:
  env: {FAST_HADAMARD_TRANSFORM_FORCE_BUILD: "TRUE"}
verify:
  binaries: [fast_hadamard_transform_cuda.*]
smoke:
  imports: [fast_hadamard_transform_cuda, fast_hadamard_transform]
  gpu_scripts: [smoke/hadamard_gpu.py]
