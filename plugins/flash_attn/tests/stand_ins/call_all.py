"""Calls every entry point of the dispatcher in the current folder, and prints what each call launched or raised."""

import ctypes
import importlib
import itertools
import json

import torch

api = importlib.import_module("dispatcher")
last_launch = (ctypes.c_char * 200).in_dll(ctypes.CDLL(api.__file__), "last_launch")
LENGTH, HEADS = 16, 2


def calls(dtype, size, causal):
    q = torch.zeros(1, LENGTH, HEADS, size, dtype=dtype)
    long = torch.zeros(1, 1024, HEADS, size, dtype=dtype)  # enough for the heuristic to split
    lse, starts, nothing = torch.zeros(1, HEADS, LENGTH), torch.tensor([0, LENGTH], dtype=torch.int32), [None] * 3
    used, page = torch.tensor([4], dtype=torch.int32), torch.zeros(1, 1, dtype=torch.int32)

    def fwd(kv=q, alibi=None, dropout=0.0, window=-1, softcap=0.0):
        api.fwd(q, kv, kv, None, alibi, dropout, 1.0, causal, window, -1, softcap, False, None)

    def kvcache(new=None, table=None):
        api.fwd_kvcache(
            q, long, long, new, new, used, *nothing, None, table, None, None, 1.0, causal, -1, -1, 0.0, False, 0
        )

    mask, flat = [causal, -1, -1, 0.0, False, None], q[0]
    return {
        "fwd": fwd,
        "fwd long": lambda: fwd(long),
        "varlen_fwd": lambda: api.varlen_fwd(
            flat, flat, flat, None, starts, starts, *nothing, None, LENGTH, LENGTH, 0.0, 1.0, False, *mask
        ),
        "bwd": lambda: api.bwd(q, q, q, q, q, lse, *nothing, None, 0.0, 1.0, *mask, None),
        "varlen_bwd": lambda: api.varlen_bwd(
            *[flat] * 5, lse[0], *nothing, starts, starts, None, LENGTH, LENGTH, 0.0, 1.0, False, *mask, None
        ),
        "kvcache": kvcache,
        "kvcache append": lambda: kvcache(new=q),
        "kvcache paged": lambda: kvcache(table=page),
        "alibi": lambda: fwd(alibi=torch.zeros(HEADS)),
        "softcap": lambda: fwd(softcap=1.0),
        "local": lambda: fwd(window=4),
        "dropout": lambda: fwd(dropout=0.1),
    }


results = []
for (name, dtype), size, causal in itertools.product(
    [("fp16", torch.float16), ("bf16", torch.bfloat16)], range(8, 257, 8), [False, True]
):
    for call, make in calls(dtype, size, causal).items():
        last_launch.value = b"nothing"
        try:
            make()
            outcome = last_launch.value.decode()
        except RuntimeError as error:
            outcome = f"raised: {error}"
        results.append([call, name, size, causal, outcome])
print(json.dumps(results))
