"""Reading recipes: YAML, keys, extends, --set and when."""

import pytest
from support import CP, PLATFORM, write

BASE = "name: tiny\nversion: 1.0\nsource: {path: ../tiny}\narchs: 9.0\n"


def listed(cuwheel, *arguments):
    [recipe] = cuwheel.json("recipes", *arguments)["recipes"]
    return recipe


def test_versions_stay_text(cuwheel):
    write(cuwheel.dir / "r.yaml", BASE.replace("1.0", "3.10"))
    assert listed(cuwheel, "r.yaml")["version"] == "3.10"


def test_anchors_and_merge_keys(cuwheel):
    text = """
        x-first: &first {name: first, version: "2.0"}
        x-second: &second {name: second, description: merged, label: theirs}
        <<: [*first, *second]
        label: own
        source: {path: .}
    """
    recipe = listed(cuwheel, write(cuwheel.dir / "r.yaml", text))
    assert [recipe[key] for key in ["package", "version", "description", "label"]] == ["first", "2.0", "merged", "own"]


@pytest.mark.parametrize(
    ("extra", "place", "words"),
    [
        ("plugn: x", "5:1", "unknown key 'plugn'; did you mean 'plugin'?"),
        ("build:\n  requirs: [x]", "6:3", "unknown key 'requirs' in build; did you mean 'requires'?"),
        ("patches:\n  - {file: x, when: {troch: 2}}", "6:22", "did you mean 'torch'?"),
        ("name: again", "5:1", "duplicate key 'name', first set on line 1"),
        ("build: [x]", "5:8", "build must be a map of keys, not a list"),
        ("label: {a: b}", "5:8", "label must be a single value"),
        ("build: {lineinfo: maybe}", "5:19", "must be true or false"),
        ("when: {torch: '~2'}", "5:15", "is not a condition"),
        ("when: {platform: macos}", "5:18", "matches none of"),
        ("local_version: '{cdua}'", "5:16", "cuda_major"),
        ("patches: [{strip: 1}]", "5:11", "lacks the key 'file'"),
        ("patches: [{file: gone.patch}]", "5:18", "gone.patch"),
        ("options: {a: b}", "5:11", "no plugin"),
        ("plugin: nowhere", "5:9", "no plugin is named 'nowhere'"),
        ("extends: causal-conv2d", "5:10", "did you mean 'causal-conv1d'?"),
        ("extends: r.yaml", "5:10", "circle"),
        ("build:\n\trequires: x", "6:1", "not tabs"),
        ("x-a: &a [*a]", "5:10", "no anchor &a"),
        ("---\nname: b", "6:1", "second document"),
        ("x-a: " + "[" * 99, "5:38", "nested over"),
    ],
)
def test_errors_name_file_line_and_cause(cuwheel, extra, place, words):
    write(cuwheel.dir / "r.yaml", BASE + extra + "\n")
    message = cuwheel.refusal("build", "r.yaml")
    assert f"r.yaml:{place}: " in message
    assert words in message


def test_aliases_cannot_blow_up(cuwheel):
    levels = "".join(f"x-{i}: &l{i} [{', '.join([f'*l{i - 1}'] * 9)}]\n" for i in range(1, 12))
    assert "aliases are expanded" in cuwheel.refusal("build", write(cuwheel.dir / "r.yaml", "x-0: &l0 [a]\n" + levels))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"pypi": "x"}, "needs its sha256"),
        ({"url": "http://127.0.0.1/x", "path": "."}, "both url and path"),
        ({"path": ".", "ref": "main"}, "only a git source"),
        ({"subdir": "x"}, "needs one of"),
        ({"path": ".", "subdir": "../x"}, "inside the source tree"),
    ],
)
def test_source_must_be_complete(cuwheel, source, words):
    assert words in cuwheel.refusal("build", cuwheel.recipe(source=source))


def test_extends_merges_and_paths_follow_their_file(cuwheel):
    write(cuwheel.dir / "tiny/a.txt", "1\n")
    write(cuwheel.dir / "base/one.patch", "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-1\n+2\n")
    write(cuwheel.dir / "base/base.yaml", BASE + "patches: [{file: one.patch}]\n")
    write(cuwheel.dir / "deep/er/two.patch", "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-2\n+3\n")
    child = write(cuwheel.dir / "deep/er/child.yaml", "extends: ../../base/base.yaml\npatches: [{file: two.patch}]\n")
    assert (cuwheel.source(child) / "a.txt").read_text() == "3\n"
    assert (cuwheel.source(child, "--set", "patches=[]") / "a.txt").read_text() == "1\n"


def test_local_recipe_comes_first_and_can_extend_its_namesake(cuwheel):
    write(cuwheel.dir / "recipes/mamba-ssm.yaml", "extends: mamba-ssm\nlabel: ours\noptions: {dtypes: bf16}\n")
    recipe = listed(cuwheel, "mamba-ssm")
    assert (recipe["label"], recipe["options"]) == ("ours", {"dtypes": ["bf16"], "complex": True})


def test_a_new_source_replaces_the_inherited_one(cuwheel):
    assert listed(cuwheel, "mamba-ssm", "--set", "source.git=../fork")["name"] == "mamba-ssm"


def test_set_is_checked_like_a_file(cuwheel):
    assert listed(cuwheel, "mamba-ssm", "--set", "options.dtypes=[bf16, fp32]")["options"]["dtypes"] == ["fp32", "bf16"]
    assert "--set build.envv.A: unknown key 'envv'" in cuwheel.refusal("build", "mamba-ssm", "--set", "build.envv.A=1")
    assert "key.path=value" in cuwheel.refusal("build", "mamba-ssm", "--set", "label")


def cells(cuwheel, *arguments):
    """Cells for another platform are named without any toolchain, and then refused."""
    found = cuwheel.json("doctor", "tiny", "--platform", "win_amd64", *arguments, status=2)["cells"]
    assert all("needs a win_amd64 host" in cell["error"] for cell in found)
    return {cell["id"].removesuffix("-win_amd64"): cell["wheel"].removesuffix("-win_amd64.whl") for cell in found}


def test_when_selects_cells(cuwheel):
    cuwheel.package(torch=True, when={"torch": ">=2.12,<2.14", "python": ["3.10", ">=3.13"]})
    found = cells(cuwheel, "--python", "3.10,3.11,3.13", "--torch", "2.11,2.13.1,2.14", "--cuda", "13.0")
    assert list(found) == ["tiny/cp310-torch2.13-cu130", "tiny/cp313-torch2.13-cu130"]
    assert "no cell" in cuwheel.refusal("build", "tiny", "--python", "3.11")


def test_axes_that_do_not_matter_collapse(cuwheel):
    cuwheel.package(abi3="3.10", cpu_variant={})
    assert cells(cuwheel, "--python", "3.9,3.11,3.12", "--torch", "2.12,2.13", "--cuda", "12.8,cpu") == {
        "tiny/abi3-cu128": "tiny-1.0+cu12-cp310-abi3",
        "tiny/abi3-cpu": "tiny-1.0+cpu-cp310-abi3",
    }


@pytest.mark.parametrize(
    ("keys", "version"),
    [
        ({"local_version": "cu{cuda_nodot}.pt{torch_nodot}"}, "1.0+cu130.pt213"),
        ({"local_version": ""}, "1.0"),
        ({"local_version": "", "label": "my-own"}, "1.0+my.own"),
        ({"version": "v1.0-RC01"}, "1.0rc1+cu13torch2.13cxx11abiTRUE"),
    ],
)
def test_local_version(cuwheel, keys, version):
    cuwheel.package(torch=True, **keys)
    assert list(cells(cuwheel, "--cuda", "13.0").values()) == [f"tiny-{version}-{CP}-{CP}"]


def test_two_cells_with_one_file_name_are_refused(cuwheel):
    cuwheel.package(torch=True)
    assert "would both be named" in cuwheel.refusal("build", "tiny", "--torch", "2.14.0,2.14.1")


def test_cell_by_id(cuwheel):
    cuwheel.package(torch=True)
    wanted = f"tiny/cp310-torch2.12-cu128-{PLATFORM}"
    assert cuwheel.cell("source", "--cell", wanted)["id"] == wanted
    assert "has no cell" in cuwheel.refusal("source", "--cell", f"tiny/cp310-cu128-{PLATFORM}")
