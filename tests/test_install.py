"""The installed files, and a plugin that is built against them alone."""

import json
import os
import pwd
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from support import NVCC, ROOT, copy_checkout, device_code, make_index, member, run, sha256, write


def use(cuwheel, folder):
    """Moves an installation, and runs the program from there."""
    prefix = folder.rename(cuwheel.dir / "prefix")
    cuwheel.program = prefix / "bin/cuwheel"
    cuwheel.env["PATH"] = f"{prefix}/bin:{cuwheel.env['PATH']}"
    return prefix


@pytest.fixture
def installed(cuwheel):
    """From the build without sanitizers, as users get it."""
    run("cmake", "--install", ROOT / "build", "--prefix", cuwheel.dir / "first")
    return use(cuwheel, cuwheel.dir / "first")


def shell(cuwheel, script):
    return run("bash", "-euo", "pipefail", "-c", script, cwd=cuwheel.dir, env=cuwheel.env)


def files_below(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if not file.is_dir()}


@pytest.mark.full
def test_the_three_ways_install_the_same_files_and_none_names_the_checkout(cuwheel):
    packages = cuwheel.dir / "packages"
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", packages)
    run("tar", "xf", *packages.glob("*.tar.gz"), cwd=cuwheel.dir)
    installed = use(cuwheel, *cuwheel.dir.glob("cuwheel-*"))
    run("cmake", "--install", ROOT / "build", "--prefix", cuwheel.dir / "plain")
    [deb] = packages.glob("*.deb")
    run("dpkg-deb", "--extract", deb, cuwheel.dir / "deb")
    assert files_below(installed) == files_below(cuwheel.dir / "plain") == files_below(cuwheel.dir / "deb/usr")
    assert all(name in run("dpkg-deb", "--field", deb, "Depends") for name in ["libgit2", "libyaml", "python3-venv"])
    for file in map(installed.joinpath, files_below(installed)):
        assert not file.is_symlink() and file.stat().st_mode & 0o004 and bytes(ROOT) + b"/" not in file.read_bytes()
    assert len(cuwheel.json("recipes")["recipes"]) == len(list(ROOT.glob("recipes/*.yaml")))
    digests = {plugin["name"]: plugin["digest"] for plugin in cuwheel.json("plugins")["plugins"]}
    built = json.loads(run(ROOT / "build/cuwheel", "plugins", "--json", env=cuwheel.env))["plugins"]
    assert digests == {plugin["name"]: plugin["digest"] for plugin in built}
    cuwheel("new", "my-kernels")
    shell(cuwheel, "cd my-kernels && cmake -B build && cmake --build build && cuwheel build --archs 9.0")


def test_configuring_a_plugin_removes_only_its_own_copies(cuwheel, installed):
    project = cuwheel.dir / "project"
    start = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nfind_package(cuwheel REQUIRED)\n"
    write(project / "CMakeLists.txt", start + "cuwheel_add_plugin(plugins/own)\n")
    source, patch = (write(project / "plugins/own" / name, "") for name in ["plugin.c", "é.patch"])
    in_place = subprocess.run(["cmake", "."], cwd=project, env=cuwheel.env, capture_output=True, text=True, check=False)
    assert "would be built into its own sources" in in_place.stderr and source.exists()
    (project / "CMakeCache.txt").unlink()
    write(project / "build/plugins/own/notes.txt", "mine")
    shell(cuwheel, "cmake -S project -B project/build")
    patch.rename(patch.with_name("new.patch"))
    shell(cuwheel, "cmake -S project -B project/build")
    assert files_below(project / "build/plugins/own") == {"new.patch", "notes.txt"}


SETUP = """
import os
import torch
FLAGS = ["-std=c++17"] if os.getenv("FANCY_FORCE_BUILD") or os.getenv('FORCE_CUDA') else []
"""


def test_new_reads_an_sdist_without_running_it(cuwheel, installed, web):
    for version in ["1.9", "1.10", "2.0rc1"]:
        files = {"PKG-INFO": f"Name: fancy\nVersion: {version}\n", "setup.py": SETUP + "raise SystemExit(1)"}
        for name, text in (files | {"fancy/__init__.py": "", "tests/__init__.py": "", "a.cu": ""}).items():
            write(cuwheel.dir / "tree" / name, text)
        with tarfile.open(cuwheel.dir / f"fancy-{version}.tar.gz", "w:gz") as archive:
            archive.add(cuwheel.dir / "tree", f"fancy-{version}")
    make_index(web.dir, *cuwheel.dir.glob("fancy-*.tar.gz"))
    cuwheel.env |= {"PIP_INDEX_URL": f"{web.url}/simple", "PIP_EXTRA_INDEX_URL": "", "PIP_FIND_LINKS": ""}
    folder = Path(cuwheel.json("new", "fancy-kernels", "--pypi", "fancy")["dir"])
    shell(cuwheel, "cd fancy-kernels && CFLAGS='-Wall -Wextra -Werror' cmake -B build && cmake --build build")
    assert (cuwheel.source("--config", folder / "cuwheel.yaml") / "a.cu").exists()
    recipe, plugin = ((folder / name).read_text() for name in ["recipes/fancy-kernels.yaml", "plugin/plugin.c"])
    assert 'version: "1.10"' in recipe and "imports: [fancy]" in recipe and "torch: false" not in recipe
    assert re.findall(r'set_env\(job, "(\w+)", "(\w+)"', plugin) == [("FANCY_FORCE_BUILD", "1"), ("FORCE_CUDA", "1")]

    cuwheel("new", "older", "--pypi", "fancy==1.9", "--out", "older/")
    assert sha256(cuwheel.dir / "fancy-1.9.tar.gz") in (cuwheel.dir / "older/recipes/older.yaml").read_text()
    assert "offers no sdist of fancy 3" in cuwheel("new", "none", "--pypi", "fancy==3", status=1).stderr
    assert list(cuwheel.dir.glob("*none*")) == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "takes one name"),
        (["../x"], "is no name for a plugin"),
        (["mamba-ssm"], "there is a plugin named mamba_ssm already"),
        (["state"], "exists"),
        (["x", "--pypi", "x>=1"], "is not NAME or NAME==VERSION"),
    ],
)
def test_new_refuses(cuwheel, arguments, words):
    assert words in cuwheel.refusal("new", *arguments)


def test_the_man_page(cuwheel, installed):
    argv = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", installed / "share/man/man1/cuwheel.1"]
    page = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    assert all(words in page.stdout for words in ["cuwheel publish [WHEEL...]", "--shard K/N", "CUWHEEL_HOME"])


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("pu", ["publish"]),
        ("build --sh", ["--shard"]),
        ("build mam", ["mamba-ssm"]),
        ("cache e", ["export"]),
        ("build --out mam", []),
    ],
)
def test_completion(cuwheel, line, offers):
    script = write(cuwheel.dir / "completion", cuwheel("generate", "bash-completion").stdout.encode())
    run("shellcheck", script)
    words = f"COMP_WORDS=(cuwheel {line}); COMP_CWORD={len(line.split())}"
    assert (
        shell(cuwheel, f'. completion; {words}; _cuwheel "{cuwheel.program}"; echo "${{COMPREPLY[@]}}"').split()
        == offers
    )


def test_completion_in_fish(cuwheel):
    script = write(cuwheel.dir / "completion", cuwheel("generate", "fish-completion").stdout.encode())
    env = cuwheel.env | {"PATH": f"{cuwheel.program.parent}:{cuwheel.env['PATH']}"}
    for line, offer in [("insta", "install"), ("install --no-b", "--no-build"), ("install mam", "mamba-ssm")]:
        said = run(
            "fish", "--no-config", "-c", f"source {script}; complete -C 'cuwheel {line}'", env=env, cwd=cuwheel.dir
        )
        assert [each.split("\t")[0] for each in said.splitlines()] == [offer]


def test_completion_in_zsh(cuwheel):
    write(cuwheel.dir / "functions/_cuwheel", cuwheel("generate", "zsh-completion").stdout.encode())
    typing = """
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath=($PWD/functions $fpath); autoload compinit; compinit -u -D'
        zpty -w shell $'cuwheel insta\\tmam\\t--no-b\\t\\C-aprint -r -- \\C-e > typed; exit'
        zpty -r shell >/dev/null
    """
    env = cuwheel.env | {
        "PATH": f"{cuwheel.program.parent}:{cuwheel.env['PATH']}",
        "TERM": "xterm",
        "EDITOR": "",
        "VISUAL": "",
    }
    run("zsh", "-fc", typing, env=env, cwd=cuwheel.dir, timeout=100)
    assert (cuwheel.dir / "typed").read_text() == "cuwheel install mamba-ssm --no-build\n"


def install_from_a_clone(top, way):
    origin, clone, root = top / "origin", top / "clone", top / way
    copy_checkout(origin)
    run("git", "clone", f"file://{origin}", clone)
    if way == "package":
        run(clone / "dev", "package")
        run("dpkg-deb", "--extract", *clone.glob("build/packages/*.deb"), root)
    else:
        run(clone / "dev", "install", root / "usr")
    shutil.rmtree(origin)
    shutil.rmtree(clone)
    return root


@pytest.mark.upstream
def test_an_ordinary_user_builds_causal_conv1d_with_the_checkout_gone():
    """The second installation finds the first one's objects, and must make the same wheel."""
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}
    env = {name: value for name, value in os.environ.items() if re.search("(?i)index|proxy|cert|bundle", name)}
    with tempfile.TemporaryDirectory() as name:
        top, home, digests = Path(name), Path(name, "home"), set()
        top.chmod(0o755)
        home.mkdir()
        os.chown(home, user.pw_uid, user.pw_gid)
        for way in ["package", "prefix"]:
            root = install_from_a_clone(top, way)
            env |= {"HOME": str(home), "PATH": f"{root}/usr/bin:/usr/bin:/bin:{Path(NVCC).parent}"}
            flags = ["--archs", "9.0", "--force", "--out", way]
            wheel = Path(run("cuwheel", "build", "causal-conv1d", *flags, cwd=home, env=env, **as_user).strip())
            assert wheel.stat().st_uid == user.pw_uid and device_code(member(wheel, ".so")) == {"sm_90": 11}
            digests.add(sha256(wheel))
            shutil.rmtree(root)
        assert len(digests) == 1
