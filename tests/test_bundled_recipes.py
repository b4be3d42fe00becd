"""The bundled recipes that have no plugin."""

import pytest
from support import ROOT, device_code, member, write

HADAMARD_SDIST = {
    "pypi": "fast-hadamard-transform",
    "sha256": "7c03daf825dc74c7200605a5b758f2d5a3bc47ef3b817bf02e97b24076a83906",
}


def test_all_load_and_are_in_the_manual(cuwheel):
    manual = (ROOT / "docs/recipes.md").read_text()
    for recipe in cuwheel.json("recipes")["recipes"]:
        assert f"| `{recipe['name']}` | {recipe['version']} |" in manual


def test_hadamard_with_its_real_setup_and_look_alike_sources(cuwheel):
    tree = cuwheel.source(cuwheel.recipe(version="1.1.0", source=HADAMARD_SDIST))
    assert not (tree / "csrc").exists(), "the sdist has its sources now, so the recipe can use it"
    module = (
        (ROOT / "tests/packages/cmake_project/module.cpp").read_text().replace("thrice", "fast_hadamard_transform_cuda")
    )
    write(tree / "csrc/fast_hadamard_transform.cpp", module)
    write(tree / "csrc/fast_hadamard_transform_cuda.cu", "__global__ void transform(float *x) { *x = 1; }")
    cell = cuwheel.build("fast-hadamard-transform", "--set", f"source.path={tree}", "--archs", "8.9")
    assert device_code(member(cell["wheel"], ".so")) == {"sm_89": 1}


@pytest.mark.upstream
def test_flashinfer_is_rehosted(cuwheel):
    cell = cuwheel.build("flashinfer")
    results = {check["name"]: check["result"] for check in cell["checks"]}
    assert (results["archs"], results["import flashinfer"]) == ("skipped", "pass")
    assert cell["wheel"].endswith("/flashinfer_python-0.7.4-py3-none-any.whl")
