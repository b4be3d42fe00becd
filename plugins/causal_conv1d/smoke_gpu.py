"""Compares the forward and backward kernels with torch's convolution, for every pair of dtypes."""

import itertools
import json
import os

import torch
from causal_conv1d import causal_conv1d_fn

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
CHANNELS, LENGTH, WIDTH = 64, 128, 4


def compare(input_name: str, weight_name: str) -> None:
    x = torch.randn(2, CHANNELS, LENGTH, device="cuda", dtype=DTYPES[input_name], requires_grad=True)
    weight = torch.randn(CHANNELS, WIDTH, device="cuda", dtype=DTYPES[weight_name])
    got = causal_conv1d_fn(x, weight).float()
    padded = torch.nn.functional.pad(x.float(), (WIDTH - 1, 0))
    expected = torch.nn.functional.conv1d(padded, weight.float().unsqueeze(1), groups=CHANNELS)
    torch.testing.assert_close(got, expected, rtol=2e-2, atol=5e-2)
    gradients = [torch.autograd.grad(out.sum(), x)[0] for out in (got, expected)]
    torch.testing.assert_close(gradients[0], gradients[1], rtol=2e-2, atol=5e-2)


def main() -> None:
    options = json.loads(os.environ["CUWHEEL_OPTIONS"])
    torch.manual_seed(0)
    for pair in itertools.product(DTYPES, DTYPES):
        if pair[0] in options["dtypes"] and pair[1] in options["weight_dtypes"]:
            compare(*pair)
            continue
        try:
            compare(*pair)
        except RuntimeError as error:
            assert "dtypes'" in str(error), error
        else:
            raise AssertionError(f"{pair} was left out, and yet it ran")


main()
