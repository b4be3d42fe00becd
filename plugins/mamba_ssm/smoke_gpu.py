"""Compares the selective scan and its gradients with upstream's reference in torch. A dropped type must raise."""

import itertools
import json
import os

import torch
from mamba_ssm.ops.selective_scan_interface import selective_scan_fn, selective_scan_ref

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
TOLERANCES = {"fp32": 1e-4, "fp16": 4e-3, "bf16": 3e-2}  # as a share of the largest value
BATCH, CHANNELS, STATE, LENGTH = 2, 8, 8, 200


def errors(dtype: torch.dtype, is_complex: bool, varies: bool) -> list[float]:
    """B and C are weights, or vary along the sequence. The kernels add up the gradients of weights atomically."""
    weights = torch.complex64 if is_complex else torch.float32
    u, z = torch.randn(2, BATCH, CHANNELS, LENGTH, device="cuda", dtype=dtype)
    a = -0.5 - torch.rand(CHANNELS, STATE, device="cuda", dtype=weights)
    if varies:
        b, c = torch.randn(2, BATCH, STATE, LENGTH * (1 + is_complex), device="cuda", dtype=dtype)
    else:
        b, c = torch.randn(2, CHANNELS, STATE, device="cuda", dtype=weights)
    d = torch.randn(CHANNELS, device="cuda")
    inputs = [each.clone().requires_grad_() for each in (u, 0.5 * torch.rand_like(u), a, b, c, d, z)]
    wide = [each if each.is_complex() else each.float() for each in inputs]
    outputs, pull = (selective_scan_fn(*inputs), selective_scan_ref(*wide)), torch.randn_like(u)
    got, expected = ([out.detach(), *torch.autograd.grad(out, inputs, pull.to(out.dtype))] for out in outputs)
    return [float((a - b).abs().max() / b.abs().max()) for a, b in zip(got, expected, strict=True)]


def main() -> None:
    options = json.loads(os.environ["CUWHEEL_OPTIONS"])
    torch.manual_seed(0)
    for (name, dtype), is_complex in itertools.product(DTYPES.items(), [False, True]):
        case = f"{name}, {'complex' if is_complex else 'real'} weights"
        if name in options["dtypes"] and (options["complex"] or not is_complex):
            found = errors(dtype, is_complex, False) + errors(dtype, is_complex, True)
            print(f"{case}: the largest error is {max(found):.1e}")
            assert all(error < TOLERANCES[name] for error in found), f"{case} is off by {found}"
            continue
        try:
            errors(dtype, is_complex, True)
        except RuntimeError as error:
            assert "'dtypes'" in str(error) or "'complex'" in str(error), error
            print(f"{case}: refused")
        else:
            raise AssertionError(f"{case} was left out, and yet it ran")


main()
