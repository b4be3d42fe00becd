name: flash-attn-3
version: 3.0.0b1
description: FlashAttention 3, for Hopper (never built)
plugin: flash_attn
source:
  git: https://github.com/Dao-AILab/flash-attention
  ref: de1584b5328321189a4d7832fe29bbd6813bf6ed # 133 commits after v2.8.3, with one file for each head size
  submodules: [csrc/cutlass]
  subdir: hopper
archs: "9.0a"
device_code: per_file
abi3: "3.10"
when: {cuda: ">=12.3"}
build:
  job_memory: 8GB
  # From trims with head sizes 64 and 128. The backward files are a guess: here each holds two of a trim's.
  estimates:
    - {files: "*_bwd_*.cu", count: 10, time: 500s, memory: 8GB}
    - {files: "*_paged*.cu", count: 88, time: 180s, memory: 5GB}
    - {files: "*_fwd_hdim*.cu", count: 132, time: 240s, memory: 6.7GB}
    - {files: "*.cu", count: 2, time: 130s, memory: 2.9GB}
    - {files: "*.cpp", count: 2, time: 10s, memory: 400MB}
