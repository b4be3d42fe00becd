"""Patches from recipes."""

import pytest
from support import commit, git, run, write

HUNK = "@@ -1,3 +1,3 @@\n one\n-c++17\n+c++20\n three\n"
HEADERS = {
    "git": "diff --git a/src/f.txt b/src/f.txt\nindex 1111111..2222222 100644\n--- a/src/f.txt\n+++ b/src/f.txt\n",
    "plain": "--- old/src/f.txt\t2026-01-01 00:00:00\n+++ new/src/f.txt\t2026-01-02 00:00:00\n",
    "bare": "--- src/f.txt.orig\n+++ src/f.txt\n",
}


def set_up(cuwheel, content, diff=HEADERS["git"] + HUNK, **keys):
    write(cuwheel.dir / "tiny/src/f.txt", content)
    write(cuwheel.dir / "recipes/fix.patch", diff.encode())
    cuwheel.recipe(torch=True, patches=[{"file": "fix.patch", **keys}])


def patched(cuwheel, *flags):
    return (cuwheel.source("tiny", *flags) / "src/f.txt").read_text()


@pytest.mark.parametrize("style", HEADERS)
@pytest.mark.parametrize("padding", ["", "moved\n" * 30])
def test_styles_and_offsets(cuwheel, style, padding):
    run("git", "init", cuwheel.dir)  # the state folder may lie in someone's repository
    set_up(cuwheel, f"{padding}one\nc++17\nthree\n{padding}", HEADERS[style] + HUNK)
    assert patched(cuwheel) == f"{padding}one\nc++20\nthree\n{padding}"


def test_only_for_the_cells_that_need_it(cuwheel):
    set_up(cuwheel, "one\nc++17\nthree\n", when={"torch": ">=2.13"})
    assert ["c++20" in patched(cuwheel, "--torch", v) for v in ["2.9", "2.12.1", "2.13", "2.14.1"]] == [0, 0, 1, 1]


def test_no_match_names_file_and_anchor(cuwheel):
    set_up(cuwheel, "one\nc++14\nthree\n", upstreamed_if={"file": "src/f.txt", "contains": "c++20"})
    error = cuwheel.cell("source", "tiny", status=1)["error"]
    assert all(words in error for words in ["fix.patch", "src/f.txt", "one\nc++17\nthree"])


def test_marker_shows_that_upstream_has_the_change(cuwheel):
    set_up(cuwheel, "uses c++20 now\n", upstreamed_if={"file": "src/f.txt", "contains": "c++20"})
    assert patched(cuwheel) == "uses c++20 now\n"


@pytest.mark.parametrize("diff", ["", "just words\n", "--- /dev/null\n+++ b/../../escape\n@@ -0,0 +1 @@\n+x\n"])
def test_empty_and_escaping_patches_are_errors(cuwheel, diff):
    set_up(cuwheel, "", diff)
    assert "fix.patch does not apply" in cuwheel.cell("source", "tiny", status=1)["error"]


def test_a_patch_is_not_applied_twice(cuwheel):
    set_up(cuwheel, "one\ntwo\nnew\n", HEADERS["git"] + "@@ -1,2 +1,3 @@\n one\n two\n+new\n")
    assert "already has the change" in cuwheel.cell("source", "tiny", status=1)["error"]


@pytest.mark.parametrize(
    ("before", "after"), [(b"a\r\nb\r\n", b"a\nb\n"), (b"a\nb\n", b"a\r\nb\r\n"), (b"a\r\n", b"b\r\n")]
)
def test_whatever_git_writes_applies(cuwheel, before, after):
    tree = cuwheel.dir / "tiny"
    states = [{"a.txt": before, "b.bin": b"\0one", "c.txt": b"gone\r\n"}, {"a.txt": after, "b.bin": b"\0two"}]
    run("git", "init", tree)
    for number, state in enumerate(states):
        (tree / "c.txt").unlink(missing_ok=True)
        for name, content in state.items():
            write(tree / name, content)
        commit(tree, str(number))
    cuwheel.recipe(patches=[{"file": "fix.patch"}])
    git(tree, "diff", "--binary", f"--output={cuwheel.dir}/recipes/fix.patch", "HEAD^", "HEAD")
    git(tree, "checkout", "HEAD^")
    assert {file.name: file.read_bytes() for file in cuwheel.source("tiny").glob("*.*")} == states[1]
