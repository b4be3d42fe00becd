name: flashinfer-python
# Later releases need nccl-extensions 0.2, which the index lacks.
version: 0.7.6.post1
description: FlashInfer, rehosted; it compiles its kernels at run time
source:
  wheel: flashinfer_python-0.7.6.post1-py3-none-any.whl
  sha256: f5b75b707a27f4efd876ea3557d82411110d376acca1d0239355553b7d6c3608
verify:
  skip: [archs]
smoke:
  imports: [flashinfer]
