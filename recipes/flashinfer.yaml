name: flashinfer-python
version: 0.7.4
description: FlashInfer, rehosted; it compiles its kernels at run time
source:
  wheel: flashinfer_python-0.7.4-py3-none-any.whl
  sha256: a051a62e09a2738e8b0de47a1944fd2f0f3eff01b728b662141ea660cb09dd32
verify:
  skip: [archs]
smoke:
  imports: [flashinfer]
