name: flashinfer-python
version: 0.7.8
description: FlashInfer, rehosted; it compiles its kernels at run time
source:
  wheel: flashinfer_python-0.7.8-py3-none-any.whl
  sha256: 6892a80a909c4a3b6f9b20ca60e7d748477f79432873c78d8383ae3eace8923b
verify:
  skip: [archs]
smoke:
  imports: [flashinfer]
