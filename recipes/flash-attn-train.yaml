extends: flash-attn
description: FlashAttention 2 for training in bf16, with head sizes 64 and 128
label: train
options: {dtypes: [bf16], head_dims: [64, 128], splitkv: false}
