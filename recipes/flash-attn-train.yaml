extends: flash-attn
description: FlashAttention 2 for training in bf16, with head sizes 64 and 128
label: train
options: {dtypes: [bf16], head_dims: [64, 128], splitkv: false}
build:
  estimates:
    - {files: "*_bwd_*_causal_*.cu", count: 2, time: 190s, memory: 6.3GB}
    - {files: "*_bwd_*.cu", count: 2, time: 285s, memory: 6.5GB}
    - {files: "*_fwd_hdim128_*_causal_*.cu", time: 180s, memory: 5GB}
    - {files: "*_fwd_hdim128_*.cu", time: 220s, memory: 4.4GB}
    - {files: "*_fwd_*_causal_*.cu", time: 145s, memory: 3.8GB}
    - {files: "*_fwd_*.cu", time: 215s, memory: 3.9GB}
    - {files: "*.cpp", time: 47s, memory: 1.9GB}
