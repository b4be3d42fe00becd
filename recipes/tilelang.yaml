name: tilelang
version: 0.1.16
description: TileLang, a language for GPU kernels that compiles them at run time
plugin: tilelang
source:
  pypi: tilelang
  sha256: d742f040d2bc310b94882cf08981225501acadd166fdccd0c86f308fdfcfbb71
torch: false
abi3: "3.10"
local_version: "cu{cuda_nodot}"
build:
  disk: 5GB
  job_memory: 2GB
  estimates:
    - {files: "*.cc", count: 712, time: 9s, memory: 900MB}
smoke:
  # The test on a GPU compiles a kernel, and can't see the system's toolkit.
  requires: ["cuda-toolkit[nvcc,cccl]"]
