"""Compares the transform with a product by Sylvester's Hadamard matrix."""

import torch
from fast_hadamard_transform import hadamard_transform

matrix = torch.ones(1, 1, device="cuda")
while len(matrix) < 256:
    matrix = torch.kron(matrix.new_tensor([[1, 1], [1, -1]]), matrix)
torch.manual_seed(0)
x = torch.randn(4, 256, device="cuda")
torch.testing.assert_close(hadamard_transform(x), x @ matrix, rtol=1e-3, atol=1e-2)
