name: causal-conv1d
version: 1.7.0
description: Causal depthwise convolution in one dimension
plugin: causal_conv1d
source:
  pypi: causal-conv1d
  sha256: 3202758494eaa7b597ce1c282dfa188889506bfcb92cad3c407d26736bfcd32b
archs: "8.0;9.0;10.0;12.0"
x-pairs: &pairs {dtypes: [fp32, fp16, bf16], weight_dtypes: [fp32, fp16, bf16]}
build:
  requires: [packaging]
  job_memory: 2GB
  estimates:
    - {files: "*_bwd*.cu", count: 3, time: 135s, memory: 870MB, options: *pairs}
    - {files: "*_fwd.cu", time: 25s, memory: 530MB, options: *pairs}
    - {files: "*_update.cu", time: 8s, memory: 390MB, options: *pairs}
    - {files: "*.cpp", time: 25s, memory: 1.2GB}
