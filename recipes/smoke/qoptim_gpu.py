"""Compares two steps of both FP8 kernels with torch's AdamW. The second reads the states that the first stored."""

import qoptim_cuda
import torch

GROUP, GROUPS, POWER_STEPS = 128, 8, 16
BETAS, RATE, DECAY, EPSILON = (0.9, 0.999), 0.1, 0.01, 1e-8


def empty_moment(expands: bool) -> list[torch.Tensor]:
    """The values and their scales; for the expanding kernel also each group's power and centre."""
    values = torch.zeros(GROUPS * GROUP, device="cuda").to(torch.float8_e4m3fn)
    return [values, *(torch.ones(GROUPS, device="cuda") for _ in range(3 if expands else 1))]


def compare(expands: bool) -> None:
    got = torch.randn(GROUPS * GROUP, device="cuda")
    expected = got.clone().requires_grad_()
    reference = torch.optim.AdamW([expected], lr=RATE, betas=BETAS, eps=EPSILON, weight_decay=DECAY)
    states = empty_moment(expands) + empty_moment(expands)
    # The first step starts from exact zeros. The second moves a weight by up to RATE, from states with 3 bits.
    for step, tolerance in [(1, 1e-4), (2, RATE / 10)]:
        gradient = torch.randn_like(got).sign() * (0.5 + torch.rand_like(got))
        arguments = [got, gradient, *states, *BETAS, RATE, DECAY, EPSILON, step, GROUP]
        if expands:
            qoptim_cuda.fp8_adamw_expand_step(*arguments, POWER_STEPS)
        else:
            qoptim_cuda.fp8_adamw_step(*arguments)
        expected.grad = gradient
        reference.step()
        torch.testing.assert_close(got, expected.detach(), rtol=0, atol=tolerance)


torch.manual_seed(0)
compare(expands=False)
compare(expands=True)
