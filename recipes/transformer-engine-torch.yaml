# With torch 2.13.0 the core needs a newer cuBLAS than torch pins; the plugin's README has the override.
name: transformer-engine-torch
version: 2.21.0
description: TransformerEngine's torch binding, for the released core
plugin: transformer_engine
source:
  pypi: transformer-engine-torch
  sha256: 76c2d88c5558129a9e1885393f42afec85291b351a40efe8e10cb7d57839a3b7
# The package refuses to import a binding whose version is not exactly the core's.
local_version: ""
dependencies:
  add: ["cuda-toolkit[curand]"] # it loads cuRAND at import, which torch stopped bringing in 2.15
build:
  headers: [cudnn.h, nccl.h]
smoke:
  requires: [transformer-engine==2.21.0]
  driver_stub: true
