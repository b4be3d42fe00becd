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
