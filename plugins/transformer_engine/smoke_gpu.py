"""Compares TransformerEngine's layer norm with torch's."""

import torch
import transformer_engine.pytorch as te

torch.manual_seed(0)
x = torch.randn(32, 256, device="cuda")
torch.testing.assert_close(te.LayerNorm(256)(x), torch.nn.functional.layer_norm(x, (256,)), rtol=1e-3, atol=1e-3)
