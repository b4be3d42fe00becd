"""Compares attention and its gradient with torch's, for each kept dtype, head size and causality."""

import importlib
import importlib.util
import itertools
import json
import os

import torch

DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}
CAUSALITIES = {"true": [False, True], "false": [False], "only": [True]}


def compare(dtype: torch.dtype, size: int, causal: bool, backward: bool) -> None:
    module = "flash_attn" if importlib.util.find_spec("flash_attn_2_cuda") else "flash_attn_interface"
    # A small batch of long sequences, which the heuristic would split.
    q, k, v = (torch.randn(1, 1024, 2, size, device="cuda", dtype=dtype, requires_grad=backward) for _ in range(3))
    result = importlib.import_module(module).flash_attn_func(q, k, v, causal=causal)
    got = (result[0] if isinstance(result, tuple) else result).float()
    by_head = [each.float().transpose(1, 2) for each in (q, k, v)]
    expected = torch.nn.functional.scaled_dot_product_attention(*by_head, is_causal=causal).transpose(1, 2)
    torch.testing.assert_close(got, expected, rtol=2e-2, atol=3e-2)
    if backward:
        gradients = [torch.autograd.grad(out.sum(), q)[0] for out in (got, expected)]
        torch.testing.assert_close(gradients[0], gradients[1], rtol=5e-2, atol=1e-1)


def main() -> None:
    options = json.loads(os.environ["CUWHEEL_OPTIONS"])
    dtypes = [DTYPES[name] for name in options["dtypes"] if name in DTYPES]
    torch.manual_seed(0)
    for dtype, size, causal in itertools.product(dtypes, options["head_dims"], CAUSALITIES[options["causal"]]):
        compare(dtype, int(size), causal, options["backward"])


main()
