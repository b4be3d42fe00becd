"""`cuwheel install`, into environments whose torch is a small stand-in that no index has."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from stores import some_wheel
from support import (
    CP,
    PLATFORM,
    PYTHON,
    UV,
    compile_library,
    device_code,
    edit,
    make_index,
    make_wheel,
    run,
    sha256,
    wait_until,
    write,
)

NIGHTLY = "2.13.0a0+git1234.nv26.12"


class Venv:
    def __init__(self, folder, torch="2.13.0+cu130", cuda="13.0", files=None):
        self.dir, self.python = folder, folder / "bin/python"
        self.site = folder / f"lib/python{PYTHON}/site-packages"
        run(UV, "venv", "--python", sys.executable, folder)
        if torch:
            facts = {"torch/__init__.py": "", "torch/version.py": f"__version__ = {torch!r}\ncuda = {cuda!r}\n"}
            self.add(f"torch-{torch}", facts | (files or {}), "Requires-Dist: on-no-index==1\n")

    def add(self, stem, files, metadata=""):
        wheel = make_wheel(self.dir.with_name("given"), f"{stem}-py3-none-any.whl", files, metadata)
        run(UV, "pip", "install", "--no-deps", "--no-cache", "--python", self.python, wheel)

    def says(self, code):
        return run(self.python, "-I", "-B", "-c", code).strip()

    def state(self):
        return {path: sha256(path) if path.is_file() else None for path in self.dir.rglob("*")}


@pytest.fixture
def venv(cuwheel):
    made = Venv(cuwheel.dir / "venv")
    cuwheel.env |= {"VIRTUAL_ENV": str(made.dir), "UV_DEFAULT_INDEX": (cuwheel.dir / "index/simple").as_uri()}
    (cuwheel.dir / "index/simple").mkdir(parents=True)
    gpus(cuwheel)
    return made


def gpus(cuwheel, *capabilities, driver="580.65.06"):
    answers = f'*compute_cap*) printf "%s\\n" {" ".join(capabilities)};; *driver*) echo {driver};;'
    write(cuwheel.dir / "path/nvidia-smi", f'#!/bin/sh\ncase "$1" in {answers} esac\n').chmod(0o755)


def offer(cuwheel, stem, files, metadata=""):
    make_index(cuwheel.dir / "index", make_wheel(cuwheel.dir / "made", f"{stem}-py3-none-any.whl", files, metadata))


def stored(cuwheel, stem, files, metadata=""):
    return make_wheel(cuwheel.out, f"{stem}-py3-none-any.whl", files, metadata)


def install(cuwheel, *arguments, **options):
    answer = cuwheel.json("install", *arguments, **options)
    return {each["name"]: each["origin"] for each in answer["packages"]} if "packages" in answer else answer


FROM = ["--from", "dir:wheelhouse"]


def test_from_a_site_with_its_missing_dependencies_and_a_second_run_does_nothing(cuwheel, venv, web):
    venv.add("pinned-1.0", {"pinned.py": "VERSION = 1"})
    offer(cuwheel, "pinned-2.0", {"pinned.py": "VERSION = 2"})
    offer(cuwheel, "extra-1.0", {"extra.py": "", "extra-1.0.data/scripts/tool": "#!python\nprint('ran')"})
    offer(cuwheel, "extra-2.0", {"extra.py": ""}, "Requires-Dist: pinned>=2\n")
    needs = "Requires-Dist: extra\nRequires-Dist: pinned\n"
    wheel = some_wheel(cuwheel.out, python=PYTHON, content="import extra, torch", metadata=needs)
    some_wheel(cuwheel.out, python=PYTHON, torch="2.11.0", version="2.0")
    cuwheel.publish("--to", f"dir:{web.dir}")
    before = venv.state()
    answer = cuwheel.json("install", "pkg", "--from", web.url, "--no-build")
    assert answer["packages"] == [{"name": "pkg", "origin": "store", "wheel": wheel.name}]
    assert answer["installed"] == ["extra==1.0", "pkg==1.0+cu13torch2.13cxx11abiTRUE"]
    assert before.items() <= venv.state().items() and run(venv.dir / "bin/tool") == "ran\n"
    assert f"pkg @ {web.url}/" in run(UV, "pip", "freeze", "--python", venv.python)
    after, web.requests[:] = venv.state(), []
    assert install(cuwheel, "pkg", env={"CUWHEEL_FROM": web.url}) == {"pkg": "present"}
    assert venv.state() == after and not [path for path, _ in web.requests if path.endswith(".whl")]
    (venv.site / "pkg.py").unlink()
    assert install(cuwheel, "pkg", "--from", web.url) == {"pkg": "store"}
    run(sys.executable, "-m", "pip", "--python", venv.python, "uninstall", "--yes", "pkg", "extra")
    assert {path for path in venv.state() if path.is_file() and path.suffix != ".pyc"} <= set(before)


@pytest.mark.parametrize(
    ("files", "metadata", "words"),
    [
        ({"bad/__init__.py": "raise ImportError('no good')"}, "", "no good"),
        ({"bad/__init__.py": "import os; os.abort()"}, "", "bad does not import"),
        ({"bad.py": ""}, "Requires-Dist: pinned>=2\n", "without changing an installed package"),
        ({"bad.py": ""}, "Requires-Dist: torch==2.11.0\n", "no published wheel of bad fits"),
        ({"bad/__init__.py": "import bad.sub"}, "", "No module named 'bad.sub'"),
        ({"bad.py": "1 / 0"}, "", "division by zero"),
        ({"space/bad/__init__.py": "1 / 0"}, "", "division by zero"),
        ({"bad.py": "", "pinned.py": "other"}, "", "pinned.py would be overwritten"),
    ],
)
def test_a_failure_leaves_the_environment_as_it_was(cuwheel, venv, files, metadata, words):
    venv.add("pinned-1.0", {"pinned.py": ""})
    venv.add("bad-0.9", {"bad/__init__.py": "", "bad/sub/__init__.py": ""})
    offer(cuwheel, "pinned-2.0", {"pinned.py": ""})
    stored(cuwheel, "good-1.0", {"good.py": ""})
    stored(cuwheel, "bad-1.0", files, metadata)
    before = venv.state()
    assert words in install(cuwheel, "good", "bad", *FROM, "--no-build", status=1)["error"]
    assert venv.state() == before


def test_other_packages_keep_their_versions_files_and_pins(cuwheel, venv):
    venv.add(
        "odd-1.0rc1", {"odd.py": "", "space/__init__.py": ""}, 'Provides-Extra: x\nRequires-Dist: extra; extra == "x"\n'
    )
    edit(venv.site / "odd-1.0rc1.dist-info/METADATA", "1.0rc1", "1.0-RC1")
    venv.add("pkg-1.0", {"pkg.py": "", "space/__init__.py": ""})
    venv.add("app-1.0", {}, "Requires-Dist: Pkg (<3)\n")
    for stem in ["odd-2.0", "extra-1.0", "extra-2.0"]:
        offer(cuwheel, stem, {})
    stored(cuwheel, "pkg-3.0", {"pkg.py": ""})
    stored(cuwheel, "pkg-2.0", {"pkg.py": ""}, "Requires-Dist: odd[x]\n")
    assert "as app requires" in install(cuwheel, "pkg", *FROM, status=1)["error"]
    limits = {"PIP_CONSTRAINT": write(cuwheel.dir / "limits.txt", "extra<2")}
    assert cuwheel.json("install", "pkg==2.0", *FROM, env=limits)["installed"] == ["extra==1.0", "pkg==2.0"]
    assert (venv.site / "space/__init__.py").exists()


def test_what_no_longer_imports_is_not_taken_for_installed(cuwheel, venv):
    offer(cuwheel, "extra-1.0", {"extra.py": ""})
    stored(cuwheel, "pkg-1.0", {"pkg.py": "import extra"}, "Requires-Dist: extra\n")
    for _ in range(2):
        assert cuwheel.json("install", "pkg", *FROM)["installed"] == ["extra==1.0", "pkg==1.0"]
        run(UV, "pip", "uninstall", "--python", venv.python, "extra")


def test_scripts_in_an_environment_that_can_be_moved(cuwheel, venv):
    run(UV, "venv", "--relocatable", "--python", sys.executable, cuwheel.dir / "movable")
    stored(cuwheel, "pkg-1.0", {"pkg.py": "", "pkg-1.0.data/scripts/tool": "#!python\nprint('ran')"})
    install(cuwheel, "pkg", *FROM, "--env", "movable")
    assert run((cuwheel.dir / "movable").rename(cuwheel.dir / "moved") / "bin/tool") == "ran\n"


def test_nothing_is_installed_after_cuwheel_was_stopped(cuwheel, venv):
    began = repr(str(cuwheel.dir / "began"))
    waits = f"import os, time\nopen({began}, 'w')\nwhile os.path.exists({began}): time.sleep(0.02)"
    stored(cuwheel, "pkg-1.0", {"pkg.py": waits})
    before = venv.state()
    with cuwheel.running("install", "pkg", *FROM) as process:
        wait_until((cuwheel.dir / "began").exists)
        process.terminate()
        process.wait()
    (cuwheel.dir / "began").unlink()
    wait_until(lambda: not list(venv.site.glob(".cuwheel*")))
    assert venv.state() == before


def test_an_extension_that_its_package_hides_must_load(cuwheel, venv):
    library = compile_library("int missing(void); int f(void) { return missing(); }", compiler="gcc", suffix=".c")
    make_wheel(cuwheel.out, f"pkg-1.0-{CP}-{CP}-{PLATFORM}.whl", {"pkg/__init__.py": "", "pkg/_C.so": library})
    assert "undefined symbol: missing" in install(cuwheel, "pkg", *FROM, status=1)["error"]


def test_a_library_finds_one_of_an_installed_package_by_its_relative_path(cuwheel, venv):
    base = write(cuwheel.dir / "libbase.so", compile_library("int base() { return 1; }", "-Wl,-soname,libbase.so"))
    venv.add("base-1.0", {"vendor/base/libbase.so": base.read_bytes()})
    library = compile_library("int base(); int f() { return base(); }", base, "-Wl,-rpath,$ORIGIN/../base")
    make_wheel(cuwheel.out, f"pkg-1.0-{CP}-{CP}-{PLATFORM}.whl", {"vendor/pkg/_C.so": library})
    assert install(cuwheel, "pkg", *FROM) == {"pkg": "store"}
    assert [path for path in venv.site.rglob("*") if path.is_symlink()] == []


def test_versions_replace_each_other_whole(cuwheel, venv):
    stored(cuwheel, "pkg-1.0", {"pkg/__init__.py": "V = 1", "pkg/old/__init__.py": ""})
    stored(cuwheel, "pkg-2.0", {"pkg/__init__.py": "V = 2"})
    for operand, version in [("PKG==1.0", "1"), ("pkg", "2"), ("pkg==1", "1")]:
        install(cuwheel, operand, *FROM, "--env", venv.python, env={"VIRTUAL_ENV": "/none"})
        assert run(venv.python, "-c", "import pkg; print(pkg.V)").strip() == version
        assert (venv.site / "pkg/old").exists() == (version == "1") and len(list(venv.site.glob("pkg-*"))) == 1


KILLER = """
    import os, signal, sys
    def hook(event, arguments, left=[int(open({counter!r}).read())]):
        changes = event in ("os.rename", "os.link", "os.remove", "os.rmdir", "os.mkdir", "os.symlink")
        if (changes or event == "subprocess.Popen") and sys.argv[0].endswith("commit.py"):
            left[0] -= 1
            if left[0] == 0:
                os.killpg(0, signal.SIGKILL)
    sys.addaudithook(hook)
"""
WHOLE = """
import importlib.metadata, pkg, pkg.inner, pkg_native, torch
print({pkg.V, pkg.inner.V, pkg_native.V, importlib.metadata.version("pkg")})
"""


@pytest.mark.long
def test_a_kill_at_each_step_leaves_one_whole_version(cuwheel, venv, is_full):
    def files(version, start=""):
        names = ["pkg/__init__.py", "pkg/inner.py", "pkg_native.py", f"pkg/only_in_{version[0]}.py"]
        return dict.fromkeys(names, f"{start}V = {version!r}")

    counter = write(cuwheel.dir / "counter", "0")
    write(venv.site / "killer.py", KILLER.format(counter=str(counter)))
    write(venv.site / "killer.pth", "import killer")
    venv.add("pkg-1.0", files("1.0"))
    offer(cuwheel, "extra-1.0", {"extra.py": ""})
    stored(cuwheel, "pkg-2.0", files("2.0", "import extra\n"), "Requires-Dist: extra\n")
    start, seen = shutil.copytree(venv.site, cuwheel.dir / "start"), set()
    for step in itertools.count(1, 1 if is_full else 29):
        counter.write_text(str(step))
        status = cuwheel("install", "pkg", *FROM, status=None, start_new_session=True).returncode
        counter.write_text("0")
        seen.add(venv.says(WHOLE))
        if status == 0:
            break
        assert status == -signal.SIGKILL
        cuwheel("install", "pkg", *FROM)
        assert venv.says(WHOLE) == "{'2.0'}" and not list(venv.site.rglob("*cuwheel*"))
        assert not (venv.site / "pkg/only_in_1.py").exists() and len(list(venv.site.glob("pkg-*"))) == 1
        shutil.rmtree(venv.site)
        shutil.copytree(start, venv.site)
    assert seen == {"{'1.0'}", "{'2.0'}"}


STEPS = """
    import os, subprocess, torch.version
    include = os.path.join(os.path.dirname(torch.__file__), "include")
    open("kernel.cu", "a").write('#include <vendor.h>\\n')
    subprocess.run(["nvcc", "-Xcompiler", "-fPIC", "-I", include, "-c", "kernel.cu", "-o", "kernel.o"], check=True)
    subprocess.run(["nvcc", "-shared", "kernel.o", "-o", "out/libtiny.so"], check=True)
    open("out/seen.py", "w").write(f"TORCH = {torch.version.__version__!r}")
"""


@pytest.mark.long
def test_it_builds_against_the_very_torch_for_the_visible_gpus_and_another_venv_compiles_nothing(
    cuwheel, venv, is_full
):
    def with_nightly(name, header):
        return Venv(cuwheel.dir / name, NIGHTLY, files={"torch/include/vendor.h": header})

    cuwheel.package(steps=STEPS, torch="2.13.0", smoke={"imports": ["seen"]})
    some_wheel(cuwheel.out, "tiny", python=PYTHON)
    gpus(cuwheel, "8.0", "9.0")
    cuwheel.env |= {"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID", "TORCH_CUDA_ARCH_LIST": "7.5 8.0"}
    first = with_nightly("first", "// one")
    result = cuwheel("install", "tiny", *FROM, "--env", first.dir)
    assert "not built against this pre-release" in result.stderr
    assert result.stderr.index(" cores within ") < result.stderr.index(": compile")
    assert first.says("import seen; print(seen.TORCH)") == NIGHTLY
    assert device_code((first.site / "libtiny.so").read_bytes()).keys() == {"sm_90"}
    assert install(cuwheel, "tiny", "--env", first.dir) == {"tiny": "present"}
    shutil.rmtree(first.dir)
    for name, header, compiled in [("same", "// one", 0), ("patched", "int other;", 1)][: 1 + is_full]:
        answer = cuwheel.json("install", "tiny", "--env", with_nightly(name, header).dir)
        assert answer["cells"][0]["compiles"]["cuda"]["compiled"] == compiled


def test_a_name_without_a_recipe_is_added_on_the_way(cuwheel, venv, web):
    for version in ["1.0", "2.0"]:
        source = cuwheel.pure_package("open('out/tiny.py', 'w')")
        for file in [source / "pyproject.toml", source / "backend.py"]:
            file.write_text(file.read_text().replace("1.0", version))
        with tarfile.open(cuwheel.dir / f"tiny-{version}.tar.gz", "w:gz") as sdist:
            sdist.add(source, f"tiny-{version}")
        make_index(web.dir, sdist.name)
    shutil.rmtree(cuwheel.dir / "recipes")
    cuwheel.env |= {"PIP_INDEX_URL": f"{web.url}/simple", "PIP_EXTRA_INDEX_URL": ""}
    flags = ["--set", "cuda=false", "--set", "verify.binaries=[]"]
    assert cuwheel.json("install", "tiny==1.0", *flags)["installed"] == ["tiny==1.0"]
    assert install(cuwheel, "tiny==1.0", *flags) == {"tiny": "present"}
    assert not (cuwheel.dir / "recipes").exists() and cuwheel.wheels() == []


def test_what_can_be_known_is_said_before_anything_is_built(cuwheel, venv):
    cuwheel.package(torch="2.13.0")
    before = venv.state()
    assert "--archs H100" in cuwheel.refusal("install", "tiny")
    assert "has none" in cuwheel.refusal("install", "tiny", "--env", Venv(cuwheel.dir / "bare", None).dir)
    assert "needs CUDA" in cuwheel.refusal(
        "install", "tiny", "--env", Venv(cuwheel.dir / "cpu", "2.13.0+cpu", None).dir
    )
    assert "there is no" in cuwheel.refusal("install", "tiny", "--env", cuwheel.dir / "recipes")
    assert "is not NAME" in cuwheel.refusal("install", "tiny>=1")
    assert "same package" in cuwheel.refusal("install", "tiny", "Tiny", "--archs", "9.0")
    gpus(cuwheel, "9.0", driver="570.86.15")
    assert "driver 580 or later, and this machine has 570.86.15" in cuwheel("install", "tiny", status=1).stderr
    assert venv.state() == before and not list(cuwheel.home.glob("logs/*"))


def test_a_python_of_the_system_is_left_alone(cuwheel):
    stdlib = subprocess.run(["/usr/bin/python3", "-c", "import os; print(os.__file__)"], capture_output=True, text=True)
    if not Path(stdlib.stdout.strip()).with_name("EXTERNALLY-MANAGED").exists():
        pytest.skip("needs a Python that its distribution manages")
    env = dict.fromkeys(name for name in os.environ if "BREAK_SYSTEM" in name)
    assert "belongs to the system" in cuwheel.refusal("install", "pkg", "--env", "/usr/bin/python3", *FROM, env=env)


def test_from_a_private_release(cuwheel, venv, github):
    cuwheel.env |= github.env
    stored(cuwheel, "pkg-1.0", {"pkg.py": "import os; assert 'GITHUB_TOKEN' not in os.environ"})
    cuwheel.publish("--to", "github:me/wheels@v1")
    github.fault = lambda request: None if request.headers["Authorization"] else (404, {"message": "Not Found"})
    page = f"{github.url}/me/wheels/releases/tag/v1"
    assert "GITHUB_TOKEN" in cuwheel.refusal("install", "pkg", "--from", page, env={"GITHUB_TOKEN": None})
    assert install(cuwheel, "pkg", "--from", page) == {"pkg": "store"}
    assert github.env["GITHUB_TOKEN"] not in json.dumps([path.read_text() for path in venv.site.glob("pkg-*/*")])


@pytest.mark.full
def test_a_real_torch(cuwheel):
    cuwheel.package("torch_extension", name="twice", version="0.1", torch="2.13.0", smoke={"imports": ["twice"]})
    for name, compiled in [("first", 2), ("second", 0)]:
        venv = Venv(cuwheel.dir / name, None)
        run(UV, "pip", "install", "--python", venv.python, "torch==2.13.0")
        [cell] = cuwheel.json("install", "torch_extension", "--env", venv.dir, "--archs", "H100")["cells"]
        assert sum(kind["compiled"] for kind in cell["compiles"].values()) == compiled
        assert venv.says("import torch, twice; print(twice.__file__)").startswith(str(venv.site))


MODULE = """
    import subprocess, sysconfig
    open("m.c", "w").write('''#include <Python.h>
    static PyModuleDef d = {PyModuleDef_HEAD_INIT, "m"};
    PyMODINIT_FUNC PyInit_m(void) { return PyModuleDef_Init(&d); }''')
    out = "out/m" + sysconfig.get_config_var("EXT_SUFFIX")
    subprocess.run(["gcc", "-shared", "-fPIC", "-I", sysconfig.get_path("include"), "m.c", "-o", out], check=True)
"""


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_a_free_threaded_python_in_a_conda_environment(cuwheel):
    prefix = cuwheel.dir / "conda"
    run(
        "micromamba",
        "create",
        "-y",
        "-p",
        prefix,
        "--override-channels",
        "-c",
        "conda-forge",
        "python-freethreading=3.14",
    )
    cuwheel.package(steps=MODULE, cuda=False, smoke={"imports": ["m"]})
    [package] = cuwheel.json("install", "tiny", env={"VIRTUAL_ENV": None, "CONDA_PREFIX": prefix})["packages"]
    assert package["wheel"] == f"tiny-1.0-cp314-cp314t-{PLATFORM}.whl"
    assert "cpython-314t" in run(prefix / "bin/python", "-c", "import m; print(m.__file__)")
    cell = cuwheel.build("tiny", "--python", "3.14t", env={"PATH": f"{cuwheel.env['PATH']}:{prefix}/bin"})
    assert Path(cell["wheel"]).name == package["wheel"]
