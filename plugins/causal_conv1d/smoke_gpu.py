"""Compares the kernels with torch's convolution in float64, for every pair of dtypes. A dropped pair must raise."""

import itertools
import json
import os

import torch
from causal_conv1d import causal_conv1d_fn, causal_conv1d_update

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
TOLERANCES = {"fp32": 1e-4, "fp16": 4e-3, "bf16": 3e-2}  # as a share of the largest value
BATCH, CHANNELS, LENGTH = 2, 64, 300


def reference(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    padded = torch.nn.functional.pad(x.double(), (weight.shape[1] - 1, 0))
    out = torch.nn.functional.conv1d(padded, weight.double().unsqueeze(1), bias.double(), groups=CHANNELS)
    return torch.nn.functional.silu(out)


def errors(input_name: str, weight_name: str, width: int, channels_last: bool) -> list[float]:
    """Of the output, the three gradients, and one step of decoding."""
    x = torch.randn(BATCH, LENGTH, CHANNELS, device="cuda", dtype=DTYPES[input_name]).transpose(1, 2)
    x = x if channels_last else x.contiguous()
    weight = torch.randn(CHANNELS, width, device="cuda", dtype=DTYPES[weight_name])
    inputs = [each.requires_grad_() for each in (x, weight, weight.new_empty(CHANNELS).normal_())]
    outputs = causal_conv1d_fn(*inputs, activation="silu"), reference(*inputs)
    pull = torch.randn_like(outputs[0])
    got, expected = ([out, *torch.autograd.grad(out, inputs, pull.to(out.dtype))] for out in outputs)
    with torch.no_grad():
        got.append(causal_conv1d_update(x[..., -1].clone(), x[..., -width:-1].clone(), *inputs[1:], activation="silu"))
        expected.append(expected[0][..., -1])
        return [float((a - b).abs().max() / b.abs().max()) for a, b in zip(got, expected, strict=True)]


def main() -> None:
    options = json.loads(os.environ["CUWHEEL_OPTIONS"])
    torch.manual_seed(0)
    for pair in itertools.product(DTYPES, DTYPES):
        if pair[0] in options["dtypes"] and pair[1] in options["weight_dtypes"]:
            found = [error for shape in itertools.product([2, 3, 4], [False, True]) for error in errors(*pair, *shape)]
            print(f"{pair[0]} input, {pair[1]} weights: the largest error is {max(found):.1e}")
            assert all(error < max(TOLERANCES[name] for name in pair) for error in found), f"{pair} is off by {found}"
            continue
        try:
            errors(*pair, 4, False)
        except RuntimeError as error:
            assert "dtypes'" in str(error), error
            print(f"{pair[0]} input, {pair[1]} weights: refused")
        else:
            raise AssertionError(f"{pair} was left out, and yet it ran")


main()
