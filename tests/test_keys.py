"""What changes a cell's key and what does not, and when an earlier wheel is reused."""

import shutil
from pathlib import Path

import pytest
from support import edit, member, record_of, run, sha256, write

PATCH = "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+one\n"


def test_equal_arch_sets_give_one_key(cuwheel):
    """Spellings within a group are equal; suffixes and PTX make a difference."""
    cuwheel.package()
    groups = [
        ["8.0;9.0", "80 90", "sm_80,sm_90", "9.0; 8.0;8.0"],
        ["9.0", "SM_90"],
        ["9.0a", "90a", "sm_90a"],
        ["12.0f", "120f"],
        ["12.0"],
        ["9.0+PTX", "Hopper", "sm_90,compute_90"],
        ["compute_90"],
    ]
    keys = [{cuwheel.key("tiny", "--archs", spelling) for spelling in group} for group in groups]
    assert [len(each) for each in keys] == [1] * len(groups)
    assert len(set.union(*keys)) == len(groups)
    assert {cuwheel.key("tiny", env={"TORCH_CUDA_ARCH_LIST": "8.0 9.0"})} == keys[0]


@pytest.mark.parametrize("archs", ["9", "9.0b", "ampre", ";", "9.00", "8.0+"])
def test_bad_archs_are_refused(cuwheel, archs):
    cuwheel.package()
    assert "GPU architecture" in cuwheel.refusal("build", "tiny", "--archs", archs)


def test_form_does_not_change_the_key(cuwheel):
    source = cuwheel.package(build={"requires": ["a", "b"], "env": {"A": "1", "B": "2"}})
    key = cuwheel.key("tiny")
    text = """
        # a comment
        build: {env: {B: 2, A: 1}, requires: [b, a], lineinfo: no, job_memory: 9GB}
        archs: [sm_90]
        source: {path: ./}
        torch: off
        version: "1.0"
        name: Tiny
    """
    write(source / "__pycache__/x.pyc", "")
    write(source / "build/temp.linux-x86_64/old.o", "")
    assert cuwheel.key(write(source / "tiny.yaml", text), env={"MAX_JOBS": "7"}) == key


def test_every_input_changes_the_key(cuwheel):
    source = cuwheel.package(torch=True, patches=[{"file": "p.patch"}])
    patch = write(cuwheel.dir / "recipes/p.patch", PATCH)
    keys = [cuwheel.key("tiny")]
    for flags in [
        ["--python", "3.9"],
        ["--torch", "2.13.1"],
        ["--cuda", "13.1"],
        ["--platform", "win_arm64"],
        ["--set", "build.env.A=1"],
        ["--set", "build.requires=numpy"],
        ["--set", "build.lineinfo=true"],
        ["--set", "build.config_settings={a: b}"],
        ["--set", "label=x"],
        ["--set", "smoke.imports=x"],
    ]:
        keys.append(cuwheel.key("tiny", *flags))
    keys.append(cuwheel.key("tiny", env={"NVCC_APPEND_FLAGS": "-DX"}))
    edit(patch, "one", "two")
    keys.append(cuwheel.key("tiny"))
    edit(source / "kernel.cu", "41", "42")
    keys.append(cuwheel.key("tiny"))
    (source / "steps.py").chmod(0o755)
    keys.append(cuwheel.key("tiny"))
    assert len(set(keys)) == len(keys)


def test_unchanged_rerun_returns_the_wheel(cuwheel):
    cuwheel.pure_package()
    first = cuwheel.build("tiny")
    written = Path(first["wheel"]).stat().st_mtime_ns
    again = cuwheel.build("tiny")
    assert (first["status"], again["status"], again["wheel"]) == ("built", "cached", first["wheel"])
    assert Path(again["wheel"]).stat().st_mtime_ns == written
    elsewhere = cuwheel.build("tiny", "--out", "other")
    assert (elsewhere["status"], sha256(elsewhere["wheel"])) == ("cached", sha256(first["wheel"]))
    forced = cuwheel.build("tiny", "--force")
    assert (forced["status"], sha256(forced["wheel"])) == ("built", sha256(elsewhere["wheel"]))


def test_a_rebuild_says_which_input_changed(cuwheel):
    cuwheel.pure_package(patches=[{"file": "p.patch"}])
    patch = write(cuwheel.dir / "recipes/p.patch", PATCH)
    assert record_of(cuwheel.build("tiny")["wheel"])["inputs"]["patches"] == [
        {"name": "p.patch", "sha256": sha256(patch)}
    ]
    edit(patch, "one", "two")
    assert cuwheel.build("tiny")["reason"] == "patch p.patch changed"


@pytest.mark.parametrize(
    "flags",
    [
        "-L{0} -lhelper",
        "-L {0} -l helper",
        "-lhelper",
        "-L{0} -l:libhelper.a",
        "{0}/libhelper.a",
        "-Wl,{0}/libhelper.a",
    ],
)
def test_a_changed_library_from_outside_means_build(cuwheel, flags):
    folder = cuwheel.dir / "lib"
    command = f"gcc -shared -fPIC use.c {flags.format(folder)} -o out/libtiny.so"
    source = cuwheel.package(steps=f"import subprocess; subprocess.run({command.split()}, check=True)", cuda=False)
    write(source / "use.c", "extern char helper[];\nchar *use(void) { return helper; }\n")
    if flags == "-lhelper":
        cuwheel.env["LIBRARY_PATH"] = folder
    for word in ["the first", "the second"]:
        run("gcc", "-fPIC", "-c", write(folder / "helper.c", f'char helper[] = "{word}";'), cwd=folder)
        run("ar", "r", "libhelper.a", "helper.o", cwd=folder)
        cell = cuwheel.build("tiny")
        assert word.encode() in member(cell["wheel"], ".so")
    assert (cell["reason"], cuwheel.build("tiny")["status"]) == (f"{folder}/libhelper.a changed", "cached")


def test_doubt_means_build(cuwheel):
    cuwheel.pure_package()
    wheel = Path(cuwheel.build("tiny")["wheel"])
    good = sha256(wheel)
    wheel.write_bytes(b"spoilt")
    assert (cuwheel.build("tiny")["status"], sha256(wheel)) == ("cached", good)
    for name in ["*.whl", "result.json"]:
        [kept] = cuwheel.home.glob(f"wheels/*/{name}")
        kept.write_bytes(kept.read_bytes()[:-9])
        assert (cuwheel.build("tiny")["status"], sha256(wheel)) == ("built", good)


def test_another_compiler_means_build(cuwheel):
    cuwheel.pure_package()
    cuwheel.build("tiny")
    wrapper = write(cuwheel.dir / "g++-wrapped", f'#!/bin/sh\nexec {shutil.which("g++")} -DMORE "$@"\n')
    wrapper.chmod(0o755)
    assert cuwheel.build("tiny", env={"CXX": wrapper})["reason"] == "compilers host sha256 changed"
