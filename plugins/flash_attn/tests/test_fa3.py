"""FlashAttention 3. The sdist has its real setup.py but none of its C++, so the sources here are look-alikes."""

import re
import shutil
from pathlib import Path

import pytest
from support import device_code, member, record_of, write

pytestmark = pytest.mark.full  # the sdist has thousands of files

API = """
    #include <Python.h>
    const char *messages[] = {
    #ifdef FLASHATTENTION_DISABLE_BACKWARD
        "This flash attention build does not support backward.",
    #endif
        "FlashAttention forward only supports head dimension at most ",
    };
    static PyModuleDef module = { PyModuleDef_HEAD_INIT, "_C" };
    PyMODINIT_FUNC PyInit__C() { return PyModule_Create(&module); }
"""
KERNEL_FILES = [
    "flash_prepare_scheduler.cu",
    *(f"instantiations/flash_fwd_hdim{size}_bf16_sm90.cu" for size in ["all", "diff"]),
]
OFF = ", ".join(f"{option}: false" for option in ["backward", "splitkv", "softcap", "paged_kv", "pack_gqa"])


@pytest.fixture
def flags(cuwheel, sdist):
    tree = shutil.copytree(sdist, cuwheel.dir / "tree")
    write(tree / "hopper/flash_api.cpp", API)
    write(tree / "hopper/flash_attn_interface.py", "import flash_attn_3._C")
    for number, name in enumerate(KERNEL_FILES):
        write(tree / "hopper" / name, f"__global__ void kernel{number}(float *x) {{ *x = 1; }}")
    return ["flash-attn-3", "--set", f"source.path={tree}", "--set", "abi3=null"]


def test_options_become_upstreams_knobs(cuwheel, flags):
    options = f"options={{dtypes: bf16, head_dims: [128], {OFF}}}"
    variables = cuwheel.plugin_variables(*flags, "--archs", "9.0", "--set", options)
    assert {name.partition("DISABLE_")[2] for name, value in variables.items() if value == "TRUE"} - {""} == {
        *("FP16", "FP8", "HDIM64", "HDIM96", "HDIM192", "HDIM256", "HDIMDIFF64", "HDIMDIFF192", "SM80"),
        *("BACKWARD", "SPLIT", "SOFTCAP", "PAGEDKV", "PACKGQA"),
    }
    assert (variables["FLASH_ATTENTION_OFFLINE_BUILD"], variables["FLASH_ATTENTION_FORCE_BUILD"]) == ("1", "TRUE")


@pytest.mark.long
def test_options_reach_upstreams_knobs_and_its_own_nvcc_is_not_fetched(cuwheel, flags):
    cell = cuwheel.build(*flags, "--archs", "9.0", "--set", f"options={{dtypes: bf16, head_dims: [128], {OFF}}}")
    library, log = member(cell["wheel"], ".so"), Path(cell["log"]).read_text()
    assert cell["compiles"]["cuda"] == {"compiled": 3, "reused": 0}
    assert device_code(library) == {"sm_80": 1, "sm_90a": 3}
    assert set(re.findall(r"-DFLASHATTENTION_DISABLE_(\w+)", log)) == {
        *("FP16", "FP8", "HDIM64", "HDIM96", "HDIM192", "HDIM256", "SM8x"),
        *("BACKWARD", "SPLIT", "SOFTCAP", "PAGEDKV", "PACKGQA"),
    }
    assert b"does not support backward; change the recipe's option 'backward'" in library
    assert b"With the recipe's option 'head_dims' as it is, FlashAttention forward" in library
    assert "dtypes: fp8" in record_of(cell["wheel"])["left_out"]


def test_what_is_refused(cuwheel, flags):
    for more, words in [
        (["--archs", "8.0;9.0a", "--set", "options.pack_gqa=false"], "leaves an undefined symbol"),
        (["--archs", "12.0"], "not for 12.0"),
        (["--set", "options.dtypes=fp16"], "always has bf16"),
        (["--set", "options.causal=only"], "can't be trimmed by the option 'causal'"),
    ]:
        assert words in cuwheel.cell("source", *flags, *more, status=1)["error"]
