name: mamba-ssm
version: 2.3.2.post1
description: Mamba state-space models, with the selective-scan kernels
plugin: mamba_ssm
source:
  pypi: mamba-ssm
  sha256: 104cc47e9101e5401a675fa2b784f2952b9b037f3b1dd83b5ac544394e95d028
archs: "8.0;9.0;10.0;12.0"
build:
  job_memory: 2GB
