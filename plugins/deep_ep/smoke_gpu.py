"""Compares the layout kernel with counts by torch. Dispatch and combine take two GPUs, and are not run."""

import os

import deep_ep
import torch
import torch.distributed as dist

TOKENS, EXPERTS, CHOSEN = 1000, 64, 4


def compare_layout() -> None:
    choices = torch.rand(TOKENS, EXPERTS, device="cuda").topk(CHOSEN).indices
    choices[torch.rand(TOKENS, CHOSEN, device="cuda") < 0.5] = -1  # no expert
    per_rank, _, per_expert, is_sent, _ = deep_ep.Buffer(dist.group.WORLD).get_dispatch_layout(choices, EXPERTS)
    has_expert = (choices >= 0).any(dim=1, keepdim=True)
    torch.testing.assert_close(per_expert, torch.bincount(choices[choices >= 0], minlength=EXPERTS).int())
    torch.testing.assert_close(is_sent, has_expert)
    torch.testing.assert_close(per_rank, has_expert.sum(dim=0).int())


def expect_refusal_of_low_latency() -> None:
    try:
        deep_ep.Buffer(dist.group.WORLD, num_rdma_bytes=1024, low_latency_mode=True)
    except RuntimeError as error:
        assert "need sm_90" in str(error) or "NVSHMEM is disabled" in str(error), error
    else:
        raise AssertionError("this GPU has no low-latency kernels, and yet it got a buffer for them")


def main() -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    torch.manual_seed(0)
    compare_layout()
    if torch.cuda.get_device_capability() < (9, 0):
        expect_refusal_of_low_latency()
    dist.destroy_process_group()


main()
