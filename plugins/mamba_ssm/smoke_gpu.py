"""Compares the selective scan and its gradient with upstream's reference in torch, for every dtype."""

import json
import os

import torch
from mamba_ssm.ops.selective_scan_interface import selective_scan_fn, selective_scan_ref

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
BATCH, CHANNELS, STATE, LENGTH = 2, 8, 8, 128


def compare(dtype: torch.dtype) -> None:
    u = torch.randn(BATCH, CHANNELS, LENGTH, device="cuda", dtype=dtype, requires_grad=True)
    delta = 0.5 * torch.rand_like(u)
    a = -0.5 - torch.rand(CHANNELS, STATE, device="cuda")
    b, c = torch.randn(2, BATCH, STATE, LENGTH, device="cuda", dtype=dtype)
    got, expected = (scan(u, delta, a, b, c) for scan in (selective_scan_fn, selective_scan_ref))
    torch.testing.assert_close(got, expected, rtol=3e-2, atol=5e-2)
    gradients = [torch.autograd.grad(out.sum(), u)[0] for out in (got, expected)]
    torch.testing.assert_close(gradients[0], gradients[1], rtol=6e-2, atol=1e-1)


def main() -> None:
    kept = json.loads(os.environ["CUWHEEL_OPTIONS"])["dtypes"]
    torch.manual_seed(0)
    for name, dtype in DTYPES.items():
        if name in kept:
            compare(dtype)
            continue
        try:
            compare(dtype)
        except RuntimeError as error:
            assert "'dtypes'" in str(error), error
        else:
            raise AssertionError(f"{name} was left out, and yet it ran")


main()
