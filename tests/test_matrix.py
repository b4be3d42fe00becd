"""cuwheel.yaml: which cells it has, and what is refused."""

import json

import pytest
from stores import pinned_recipe, write_config
from support import PLATFORM, PYTHON, write

OTHER = "win_arm64"
MATRIX = {"python": ["3.12", "3.13"], "torch": ["2.13.0", "2.14.1"], "cuda": "13.0", "platform": [PLATFORM, OTHER]}


@pytest.fixture
def configure(cuwheel):
    pinned_recipe(cuwheel, "one", device_code=None, archs="7.5")
    pinned_recipe(cuwheel, "two", device_code=None, archs="7.5")
    return lambda matrix=(), **keys: write_config(
        cuwheel, **{"packages": ["two", "one"], "matrix": MATRIX | dict(matrix)} | keys
    )


def ids(cuwheel, *arguments):
    return [cell["id"].replace("-cu130", "").replace(f"-{PLATFORM}", "") for cell in cuwheel.plan(*arguments)]


def test_order_and_exclusions(cuwheel, configure):
    configure({"exclude": [{"package": "one", "platform": "win_*"}, {"python": "3.12", "torch": ">2.13"}]})
    here = ["cp312-torch2.13", "cp313-torch2.13", "cp313-torch2.14"]
    assert ids(cuwheel) == [
        *(f"two/{each}" for each in here),
        *(f"two/{each}-{OTHER}" for each in here),
        *(f"one/{each}" for each in here),
    ]
    assert ids(cuwheel, "one", "--torch", "2.14") == ["one/cp313-torch2.14"]
    [cell] = cuwheel.plan("--cell", f"two/cp313-torch2.14-cu130-{OTHER}")
    assert cell["wheel"] == f"two-1.0+cu13torch2.14cxx11abiTRUE-cp313-cp313-{OTHER}.whl"
    assert (cell["package"], cell["python"], cell["torch"], cell["platform"]) == ("two", "3.13", "2.14.1", OTHER)
    assert "has no cell" in cuwheel.refusal("plan", "--cell", f"one/cp313-torch2.14-cu130-{OTHER}")


def test_optional_cells_must_be_asked_for(cuwheel, configure):
    optional = [{"torch": "2.11.0", "package": "one", "python": "3.12"}, {"platform": OTHER}, {"package": "two"}]
    configure({"torch": "2.13.0", "optional": optional})
    usual = ["one/cp312-torch2.13", "one/cp313-torch2.13"]
    assert ids(cuwheel) == ids(cuwheel, "one") == ids(cuwheel, "--platform", PLATFORM) == usual
    assert ids(cuwheel, "--python", "3.12") == usual[:1]
    assert ids(cuwheel, "--torch", "2.11", "--platform", PLATFORM) == ["one/cp312-torch2.11"]
    assert ids(cuwheel, "one", "--platform", OTHER) == [f"{each}-{OTHER}" for each in usual]
    assert len(ids(cuwheel, "two", "--platform", PLATFORM)) == 2
    assert ids(cuwheel, "--cell", f"one/cp312-torch2.11-cu130-{PLATFORM}") == ["one/cp312-torch2.11"]
    assert len(ids(cuwheel, "--optional")) == 10


def test_axes_collapse(cuwheel, configure):
    pinned_recipe(cuwheel, "one", abi3="3.10", torch=False)
    pinned_recipe(cuwheel, "two", abi3="3.13", cpu_variant={})
    configure({"platform": PLATFORM, "cuda": ["13.0", "cpu"], "exclude": [{"python": "3.12"}, {"torch": "2.13"}]})
    assert ids(cuwheel) == ["two/abi3-torch2.14", "two/abi3-torch2.14-cpu", "one/abi3"]
    assert ids(cuwheel, "--cell", f"one/abi3-cu130-{PLATFORM}") == ["one/abi3"]


def test_an_abi3_wheel_is_for_the_oldest_python_that_its_torch_has(cuwheel):
    pinned_recipe(cuwheel, "one", abi3="3.9")
    cells = cuwheel.plan("one", "--torch", "2.8.0,2.14.1,2.15.0", "--cuda", "13.0")
    assert [cell["wheel"].split("-")[2:4] for cell in cells] == [[cp, "abi3"] for cp in ["cp39", "cp310", "cp311"]]


def test_overrides(cuwheel, configure):
    overrides = [
        {"when": {"platform": OTHER}, "archs": "12.0", "runner": ["self-hosted", "arm"], "image": None},
        {"when": {"package": "one", "platform": OTHER}, "archs": ["8.9", "12.1"], "smoke": {"without": "triton"}},
    ]
    matrix = {"python": "3.12", "torch": "2.13.0"}
    configure(matrix, archs="8.0;9.0", image="builder:1", overrides=overrides)
    before = cuwheel.plan(env={"TORCH_CUDA_ARCH_LIST": "7.0"})
    assert [cell["archs"] for cell in before] == ["8.0;9.0", "12.0", "8.0;9.0", "8.9;12.1"]
    assert {cell["archs"] for cell in cuwheel.plan("--archs", "8.6")} == {"8.6"}
    jobs = json.loads(cuwheel("plan", "one", "--format", "github").stdout.splitlines()[0].removeprefix("matrix="))[
        "include"
    ]
    assert [job["image"] for job in jobs] == ["builder:1", ""] and jobs[1]["runner"] == ["self-hosted", "arm"]

    def changed_keys(**keys):
        configure(matrix, **{"archs": "8.0;9.0", "image": "builder:1", "overrides": overrides} | keys)
        return [old["key"] != new["key"] for old, new in zip(before, cuwheel.plan(), strict=True)]

    assert changed_keys(image="builder:2") == [True, False, True, False]
    more = {"when": {"package": "two"}, "smoke": {"requires": "numpy"}}
    assert changed_keys(overrides=[*overrides, more]) == [True, True, False, False]


def test_overrides_reach_the_smoke_test(cuwheel):
    write(cuwheel.dir / "recipes/absent.py", "import importlib.util\nassert not importlib.util.find_spec('six')")
    cuwheel.pure_package(
        'METADATA = "Requires-Dist: no-such-package-anywhere"',
        smoke={"requires": "six", "imports": "iniconfig", "scripts": "absent.py"},
    )
    smoke = {"requires": "iniconfig", "without": ["six", "no_such_package_anywhere"]}
    write_config(
        cuwheel,
        packages="tiny",
        matrix={"python": PYTHON},
        overrides=[{"when": {"platform": "linux_*"}, "smoke": smoke}],
    )
    assert cuwheel.build()["status"] == "built"


def test_another_platform_names_its_host(cuwheel):
    cuwheel.pure_package()
    write_config(cuwheel, packages="tiny", matrix={"python": PYTHON, "platform": [OTHER, PLATFORM]})
    cells = cuwheel.json("build")["cells"]
    assert [(cell["status"], cell["reason"]) for cell in cells] == [
        ("skipped", f"needs a {OTHER} host"),
        ("built", "not built before"),
    ]
    assert f"needs a {OTHER} host" in cuwheel.failure("--platform", OTHER, status=2)
    assert cuwheel.reasons() == ["not built", None]


def test_paths_start_at_the_file(cuwheel, configure):
    text = "packages: [one, ../recipes/two.yaml]\nmatrix: {python: 3.10}\nstore: dir:public\n"
    write(cuwheel.dir / "elsewhere/wheels.yaml", text)
    write(cuwheel.dir / "elsewhere/recipes/one.yaml", "extends: ../../recipes/one.yaml\nversion: 2.0\n")
    document = cuwheel.json("plan", "--config", "elsewhere/wheels.yaml")
    assert [cell["wheel"][:7] for cell in document["cells"]] == ["one-2.0", "two-1.0"]
    assert document["store"] == f"dir:{cuwheel.dir}/elsewhere/public"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("matrix: {python: 3.12}", ":1:1: the file lacks the key 'packages'"),
        ("packages: []", ":1:11: packages is empty"),
        ("packages: [one, one]", ":1:17: the package one is listed twice"),
        ("packages: [onee]", ":1:12: no recipe is named 'onee'; did you mean 'one'?"),
        ("packages: one\nmatrix: {pyton: 3.12}", ":2:10: unknown key 'pyton' in matrix; did you mean 'python'?"),
        ("packages: one\nmatrix: {platform: macos}", ":2:20: matrix.platform: 'macos' is not one of"),
        ("packages: one\nmatrix: {torch: []}", ":2:17: matrix.torch is empty"),
        ("packages: one\nmatrix: {exclude: [{}]}", ":2:20: an entry without conditions"),
        ("packages: one\nmatrix: {exclude: [{package: two}]}", ":2:30: no cell has the package 'two'"),
        ("packages: one\nmatrix: {python: 3.12, exclude: [{python: 3.1}]}", ":2:43: no cell has the python '3.1'"),
        ("packages: one\nmatrix: {cuda: 13.0}\noverrides: [{when: {cuda: cpu}}]", ":3:27: no cell has the cuda 'cpu'"),
        ("packages: one\nmatrix: {exclude: [{python: null}]}", ":2:29: python is empty"),
        ("packages: one\nstore: github:me", ":2:8: store: 'github:me' is not dir:PATH"),
        ("packages: one\nstore: pypi:http://me:secret@host/", ":2:8: store: 'pypi:http://host/' holds credentials"),
    ],
)
def test_mistakes_in_the_file(cuwheel, configure, text, expected):
    write(cuwheel.dir / "cuwheel.yaml", text)
    assert f"cuwheel.yaml{expected}" in cuwheel.refusal("plan")


def test_selections_that_are_refused(cuwheel, configure):
    configure({"exclude": [{"package": "one", "python": "3.12"}]})
    assert "has no python 3.9 (it has: 3.12, 3.13)" in cuwheel.refusal("plan", "--python", "3.9")
    assert "has no package mamba-ssm" in cuwheel.refusal("build", "mamba-ssm")
    assert "the selection has no cell" in cuwheel.refusal("plan", "one", "--python", "3.12")
    assert len(cuwheel.plan("one", "--no-config", "--python", "3.9")) == 1
    configure({"cuda": ["13.0", "12.6"]}, archs="12.0")
    assert "CUDA 12.6 can't build for sm_120" in cuwheel.refusal("plan")
    configure({"cuda": ["13.0", "13.1"]})
    assert "would both be named two-1.0+cu13torch2.13" in cuwheel.refusal("plan")


def test_optional_values_and_axes_that_the_matrix_leaves_open(cuwheel, configure):
    matrix = {"python": "3.12", "torch": "2.14.1", "optional": [{"torch": "2.14"}, {"platform": OTHER}]}
    write_config(cuwheel, packages="one", matrix=matrix, overrides=[{"when": {"platform": PLATFORM}, "archs": "8.0"}])
    assert [(cell["torch"], cell["archs"]) for cell in cuwheel.plan("--torch", "2.14")] == [("2.14.1", "8.0")]


def test_a_cell_with_an_image_builds_only_there(cuwheel):
    cuwheel.pure_package()
    write_config(cuwheel, packages="tiny", image="builder:1")
    assert "to be built in the image builder:1" in cuwheel.failure(status=2)
    assert cuwheel.build(env={"CUWHEEL_IMAGE": "builder:1"})["status"] == "built"
