"""Imports the package. Some triton versions ask for a GPU driver as soon as a kernel is declared."""

import importlib
import sys

import torch

SKIPPED = 77

try:
    importlib.import_module("mamba_ssm")
except RuntimeError as error:
    if torch.cuda.is_available() or "driver" not in str(error):
        raise
    print("importing mamba_ssm needs a GPU driver with this version of triton")
    sys.exit(SKIPPED)
