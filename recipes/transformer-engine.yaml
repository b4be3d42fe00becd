name: transformer-engine
version: 2.17.1
description: TransformerEngine's core and torch binding in one wheel (never built)
plugin: transformer_engine
source:
  git: https://github.com/NVIDIA/TransformerEngine
  ref: 4329ff84bfbdaa778a33cba02a15fb0807c64689 # 2.17.1
  submodules: [3rdparty] # which ones there are changes between releases
options:
  # It needs a newer NCCL than torch 2.13.0 pins.
  nccl_ep: false
archs: "8.0;8.9;9.0;10.0;12.0"
# Some files need 9.0a, 10.0a or 12.0f, which any other value would take from them.
device_code: per_file
when: {python: ">=3.10", cuda: ">=12.1", platform: "linux_*"}
dependencies:
  add: ["cuda-toolkit[curand]"] # it loads cuRAND at import, which torch stopped bringing in 2.15
build:
  headers: [cudnn.h, nccl.h, nvml.h, nvrtc.h, nvtx3/nvToolsExt.h]
  job_memory: 6GB
  disk: 10GB
smoke:
  driver_stub: true
