name: flash-attn
version: 2.8.3.post2
description: FlashAttention 2, complete (never built)
plugin: flash_attn
source:
  pypi: flash-attn
  sha256: d0f9f0b08a986cdeadbffcf5ec8b3a8f514366c68ad1853d3ab061bc83cc340b
archs: "8.0;9.0;10.0;12.0"
build:
  # setup.py would otherwise fetch these itself.
  requires: [ninja, psutil]
  job_memory: 6GB
  # For each family, the mean time and the most memory of the files that were measured: 23 in all.
  estimates:
    - {files: "*_bwd_*_causal_*.cu", count: 12, time: 165s, memory: 6.1GB}
    - {files: "*_bwd_*.cu", count: 12, time: 290s, memory: 6.7GB}
    - {files: "*_split_*_causal_*.cu", count: 12, time: 250s, memory: 3.6GB}
    - {files: "*_split_*.cu", count: 12, time: 355s, memory: 3.9GB}
    - {files: "*_fwd_*_causal_*.cu", count: 12, time: 160s, memory: 4.7GB}
    - {files: "*_fwd_*.cu", count: 12, time: 270s, memory: 4.3GB}
    - {files: "*bridge.cpp", time: 1s, memory: 200MB}
    - {files: "*.cpp", time: 40s, memory: 1.6GB}
