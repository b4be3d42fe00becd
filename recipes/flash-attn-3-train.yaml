extends: flash-attn-3
description: FlashAttention 3 for training in bf16, with head sizes 64 and 128
label: train
# FA3 has no sdist of its own, but this one holds all of it, at the commit that flash-attn-3 takes.
source:
  pypi: xformers
  version: 0.0.34
  sha256: 716bd9ffe61f46c2cc0536abf8b8c43ec594bea47a49394ea5cfa417e9de6a6f
  subdir: third_party/flash-attention/hopper
  submodules: null
edits:
  - file: third_party/flash-attention/hopper/setup.py
    find: '^with open\("\.\./README\.md".*\n.*'
    replace: 'long_description = ""'
    regex: true
    count: 1
options:
  dtypes: [bf16]
  head_dims: [64, 128]
  wide_values: false
  softcap: false
  splitkv: false
  paged_kv: false
  append_kv: false
  pack_gqa: false
build:
  estimates:
    - {files: "*_bwd_hdim128_*.cu", time: 225s, memory: 6.7GB}
    - {files: "*_bwd_*.cu", time: 270s, memory: 4.2GB}
    - {files: "*_fwd_hdim128_*.cu", time: 225s, memory: 5.5GB}
    - {files: "*_fwd_*.cu", time: 185s, memory: 5.3GB}
    - {files: "*.cu", time: 100s, memory: 1.4GB}
    - {files: "*.cpp", count: 2, time: 13s, memory: 400MB}
