from transformer_engine import core, transformer_engine_torch

assert transformer_engine_torch.cudnn_major == 9
assert not hasattr(core, "internal"), "the version script did not reach the link"
