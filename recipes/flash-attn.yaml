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
