"""Stores that are read over HTTP, other people's names for wheels, and `export`."""

import json
import shutil
import sys

import pytest
import tomllib
from stores import some_wheel
from support import CP, PLATFORM, PYTHON, UV, compile_library, make_index, make_wheel, run, sha256, write

ASK = ["--python", "3.12", "--torch", "2.13.0", "--cuda", "13.0"]


def downloads(web):
    return [path for path, _ in web.requests if path.endswith(".whl")]


def test_each_page_of_our_own_site(cuwheel, web):
    wheel = some_wheel(cuwheel.out)
    some_wheel(cuwheel.out, torch="2.11.0", version="2.0")
    cuwheel.publish("--to", f"dir:{web.dir}/site")
    for page, needed in [("site", 0), ("site/", 0), ("site/index.html", 1), ("site/simple/cu130-torch2.13", 1)]:
        answer = cuwheel.json("pick", "pkg", "--from", f"{web.url}/{page}", *ASK)
        assert (answer["wheel"], answer["sha256"], len(downloads(web))) == (wheel.name, sha256(wheel), needed)
    assert "404" in cuwheel.refusal("pick", "pkg", "--from", f"{web.url}/none/", *ASK)
    assert "has no wheel of other" in cuwheel("pick", "other", "--from", f"{web.url}/site", status=1).stderr
    assert "can only be read" in cuwheel.refusal("publish", "--to", f"{web.url}/site")


def test_a_wheel_that_is_not_the_listed_one_is_refused(cuwheel, web):
    wheel = make_wheel(cuwheel.out, "pkg-1.0-py3-none-any.whl", {"pkg.py": "1"})
    make_index(web.dir, wheel)
    make_wheel(web.dir, wheel.name, {"pkg.py": "2"})
    assert "another digest" in cuwheel.refusal("pick", "pkg", "--from", f"{web.url}/simple")


def test_a_page_as_people_write_it(cuwheel, web):
    wheels = [make_wheel(web.dir / "files", f"pkg-{version}-py3-none-any.whl").name for version in [1, 2]]
    links = f"<A\nHREF={wheels[0]}>x</A> <!-- <a href='{wheels[1]}'> --> <a href='pkg-3-py3-none-any.whl'>gone</a>"
    write(web.dir / "page.html", f'<base href="/files/">{links}')
    web.fault = lambda request: ".html/" in request.path and not request.send_error(400)
    assert cuwheel.json("pick", "pkg", "--from", f"{web.url}/page.html")["wheel"] == wheels[0]


NAMES = {
    "pt2.5.1cu124": ("2.5.1", "12.4"),
    "5043d15pt2.6.0cu124": ("2.6.0", "12.4"),
    "pt21cu118": ("2.1.0", "11.8"),
    "pt210cu128": ("2.10.0", "12.8"),
    "pt113cpu": ("1.13.1", "cpu"),
    "torch270cu126": ("2.7.0", "12.6"),
    "torch2110cu130": ("2.11.0", "13.0"),
    "cu12.8torch2.8.0.post2": ("2.8.0", "12.8"),
    "cuda130_torch2_9": ("2.9.1", "13.0"),
    "cu128torch29": ("2.9.1", "12.8"),
    "cu12torch2.4cxx11abiFALSE": ("2.4.1", "12.1"),
}


def test_a_page_of_links_in_many_spellings_costs_one_download(cuwheel, web):
    files = {local: make_wheel(web.dir, f"pkg-1.0+{local}-cp312-cp312-{PLATFORM}.whl").name for local in NAMES}
    make_wheel(web.dir, f"pkg-0.9+pt21cu118-cp312-cp312-{PLATFORM}.whl")
    make_wheel(web.dir, f"pkg-2.0+rocm6.2torch2.5-cp312-cp312-{PLATFORM}.whl")
    for count, (local, (torch, cuda)) in enumerate(NAMES.items(), 1):
        answer = cuwheel.json("pick", "pkg", "--from", web.url, "--python", "3.12", "--torch", torch, "--cuda", cuda)
        assert (answer["wheel"], len(downloads(web))) == (files[local], count)


def test_what_a_name_leaves_open_is_settled_by_the_symbols(cuwheel):
    def c10(function):
        return compile_library(f"namespace c10 {{ void {function}() {{}} }}", "-Wl,-soname,libc10.so")

    for local, function in [("torch210", "older"), ("ngc25.06", "newer")]:
        torch = write(cuwheel.dir / function / f"lib/python{PYTHON}/site-packages/torch/lib/libc10.so", c10(function))
        write(torch.parent.with_name("version.py"), "__version__ = '2.10.0'\ncuda = '12.8'\n")
        code = f"namespace c10 {{ void {function}(); }} void f() {{ c10::{function}(); }}"
        make_wheel(cuwheel.out, f"pkg-1.0+{local}-{CP}-{CP}-{PLATFORM}.whl", {"_C.so": compile_library(code, torch)})
    ask = ["pick", "pkg", "--from", "dir:wheelhouse"]
    assert "+torch210-" in cuwheel.json(*ask, "--env", "older")["wheel"]
    assert "+ngc25.06-" in cuwheel.json(*ask, "--env", "newer")["wheel"]
    misses = cuwheel.json(*ask, "--python", PYTHON, "--torch", "2.10.0", "--cuda", "12.8", status=1)["misses"]
    assert ["does not say which" in miss["reasons"][0] for miss in misses] == [True, True]


def test_free_threaded_pythons(cuwheel):
    for tags in ["cp314-cp314", "cp314-cp314t", "cp39-abi3"]:
        make_wheel(cuwheel.out, f"pkg-{2 if 'abi3' in tags else 1}-{tags}-{PLATFORM}.whl")
    assert "-cp314-cp314t-" in cuwheel.json("pick", "pkg", "--from", "dir:wheelhouse", "--python", "3.14t")["wheel"]
    cuwheel.pure_package()
    [cell] = cuwheel.plan("tiny", "--python", "3.14t")
    assert cell["wheel"] == f"tiny-1.0-cp314-cp314t-{PLATFORM}.whl" and cuwheel.plan("--cell", cell["id"]) == [cell]
    assert "3.14t" in cuwheel.refusal("plan", "tiny", "--python", "3.12t")


@pytest.fixture(params=["site", "folder"])
def store(request, cuwheel, web):
    for python in [PYTHON, "3.99"]:
        some_wheel(cuwheel.out, "first", python, torch=None, local="cu13.x")
        some_wheel(cuwheel.out, "second", python, torch=None)
    folder = web.dir / "a 'b'"
    cuwheel.publish("--to", f"dir:{folder}")
    return folder, f"{web.url}/a%20'b'/" if request.param == "site" else f"dir:{folder}"


def test_pip_and_uv_install_from_what_is_exported(cuwheel, store):
    folder, address = store
    ask = ["export", "--from", address, "--python", f"{PYTHON},3.99"]
    pins = write(cuwheel.dir / "requirements.txt", cuwheel(*ask).stdout)
    assert len(pins.read_text().splitlines()) == 4
    pip = [sys.executable, "-m", "pip", "install", "--no-cache-dir", "--no-index", "-r", pins, "--target"]
    run(*pip, cuwheel.dir / "pip", "--require-hashes")
    run(UV, "pip", "install", "--no-index", "--require-hashes", "-r", pins, "--target", cuwheel.dir / "uv")
    table = cuwheel(*ask, "--format", "uv").stdout
    assert len(tomllib.loads(table)["tool"]["uv"]["sources"]["second"]) == 2
    head = f'[project]\nname = "mine"\nversion = "1"\nrequires-python = "=={PYTHON}.*"\n'
    write(cuwheel.dir / "mine/pyproject.toml", f'{head}dependencies = ["first", "second"]\n{table}')
    run(UV, "sync", "--no-cache", "--no-index", "--python", sys.executable, cwd=cuwheel.dir / "mine")
    assert len([*cuwheel.dir.glob("*/first.py"), *cuwheel.dir.glob("mine/.venv/lib/*/*/first.py")]) == 3
    shutil.copy(some_wheel(cuwheel.dir / "other", "second", PYTHON, torch=None, content="# other"), folder)
    with pytest.raises(AssertionError, match="DO NOT MATCH THE HASHES"):
        run(*pip, cuwheel.dir / "again")


def test_an_export_is_whole_or_empty(cuwheel):
    some_wheel(cuwheel.out)
    some_wheel(cuwheel.out, "other", torch="2.11.0")
    ask = ["export", "--from", "dir:wheelhouse", *ASK]
    assert cuwheel(*ask, "pkg", "other", status=1).stdout == ""
    result = cuwheel(*ask, "--json")
    assert [each["name"] for each in json.loads(result.stdout)["wheels"]] == [
        "pkg"
    ] and "of other fits" in result.stderr
    assert "twice" in cuwheel.refusal(*ask, "pkg", "pkg==1.0") and "requirements" in cuwheel.refusal(
        *ask, "--format", "x"
    )
