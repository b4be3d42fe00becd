"""Turns a small kernel into CUDA source, which goes through the compiled libraries and needs no GPU or toolkit."""

# The kernel's annotations are tilelang's own, not types.
# mypy: disable-error-code="untyped-decorator, no-untyped-def, valid-type"

import tilelang
import tilelang.language as T


@T.prim_func
def twice(x: T.Tensor((128,), "float32")):
    with T.Kernel(1, threads=128):
        for i in T.Parallel(128):
            x[i] = x[i] * 2


with tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_90"}) as target:
    source = tilelang.lower(twice, target=target).kernel_source
assert "__global__" in source and "twice_kernel" in source, source
