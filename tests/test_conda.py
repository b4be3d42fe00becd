"""Toolchains that are tried, and conda's environments."""

import os
import shutil
from pathlib import Path

import pytest
from support import NVCC, SHARED_STATE, device_code, member, record_of, run, toolkit_of, write

NO_TOOLKIT_NAMED = {"CUDA_HOME": None, "CUDA_PATH": None}


def partial_toolkit(folder):
    """conda's triton brings such an nvcc, which has neither cicc nor headers."""
    for name in ["nvcc", "nvcc.profile"]:
        shutil.copy(toolkit_of(NVCC) / "bin" / name, write(folder / "bin" / name, b""))
    return folder


def wrapped_compiler(folder, flags):
    for name in ["g++", "gcc"]:
        write(folder / name, f'#!/bin/sh\nexec {shutil.which(name)} {flags} "$@"\n').chmod(0o755)
    return folder


def checks_of(cuwheel, *flags, **options):
    return {check["name"]: check for check in cuwheel.cell("doctor", "tiny", *flags, **options)["checks"]}


def test_a_toolkit_that_compiles_nothing_is_passed_over(cuwheel):
    cuwheel.package()
    partial = partial_toolkit(cuwheel.dir / "conda")
    for env in [NO_TOOLKIT_NAMED | {"PATH": f"{partial}/bin:{cuwheel.env['PATH']}"}, {"CUDA_HOME": partial}]:
        checks = checks_of(cuwheel, env=env)
        assert str(partial) not in checks["cuda"]["detail"]
        assert checks["machine"]["result"] == "warning" and f"{partial} can't compile" in checks["machine"]["detail"]
    refused = checks_of(cuwheel, "--set", "toolchain=system", env=env, status=1)["cuda"]
    assert refused["result"] == "fail" and "toolchain: pinned" in refused["detail"]


@pytest.fixture
def clashing(cuwheel):
    """A compiler whose math.h is at odds with the toolkit's, as that of a glibc that is too new."""
    write(cuwheel.dir / "system/include/math.h", "#include_next <math.h>\n")
    write(cuwheel.dir / "system/include/cmath", "#include_next <cmath>\n#ifdef __CUDACC__\nint rsqrt(int, ;\n#endif\n")
    cuwheel.package()
    return wrapped_compiler(cuwheel.dir / "system", f"-isystem {cuwheel.dir}/system/include")


def test_a_named_compiler_that_clashes_is_named_as_the_cause(cuwheel, clashing):
    error = cuwheel.failure("tiny", env={"CXX": clashing / "g++"})
    assert "glibc" in error and "toolchain: pinned" in error and "package's own" not in error


@pytest.mark.slow
def test_a_default_compiler_that_clashes_gives_way_to_the_pinned_one(cuwheel, clashing):
    said = cuwheel("build", "tiny", env={"PATH": f"{clashing}:{cuwheel.env['PATH']}"})
    assert "warning: passed over" in said.stderr
    assert record_of(said.stdout.strip())["observed"]["compilers"]["host"]["version"] == "gcc 12.4.0"


def test_a_toolchain_that_breaks_after_its_trial_is_not_blamed_on_the_package(cuwheel, clashing):
    cuwheel.unshare("digests")
    header, env = cuwheel.dir / "system/include/cmath", {"CXX": clashing / "g++"}
    broken = header.read_text()
    write(header, "#include_next <cmath>\n")
    assert checks_of(cuwheel, env=env)["host-compiler"]["result"] == "pass"
    write(header, broken)
    assert cuwheel.failure("tiny", env=env).startswith("this machine is at fault: nvcc")


def test_what_activation_sets_changes_no_key(cuwheel):
    cuwheel.package()
    prefix = cuwheel.dir / "env(1)"
    activation = {
        "CONDA_PREFIX": prefix,
        "CXX": "g++",
        "NVCC_PREPEND_FLAGS": f" -ccbin=g++ -ccbin={shutil.which('g++')}",
        "CFLAGS": f"-I{prefix}/targets/x86_64-linux/include",
        "LDFLAGS": f"-Wl,-rpath,{prefix}/lib -L{prefix}/targets/x86_64-linux/lib/stubs",
    }
    assert cuwheel.key("tiny", env=activation) == cuwheel.key("tiny")
    assert cuwheel.key("tiny", env=activation | {"CFLAGS": activation["CFLAGS"] + " -DMINE"}) != cuwheel.key("tiny")
    other = activation | {"NVCC_PREPEND_FLAGS": "-ccbin=clang++"}
    assert "not with -ccbin" in cuwheel.failure("tiny", env=other, status=2)


def activated(name, *packages):
    """Gives the variables of a real environment, with nothing else that names a toolkit."""
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba")
    prefix, env = SHARED_STATE / "conda" / name, os.environ | {"CONDA_OVERRIDE_CUDA": "12.9"}
    micromamba = ["micromamba", "--root-prefix", SHARED_STATE / "conda/root"]
    if not (prefix / "conda-meta/history").exists():
        run(*micromamba, "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", *packages, env=env)
    lines = run(*micromamba, "run", "-p", prefix, "env", "-0").split("\0")
    return dict(line.split("=", 1) for line in lines if "=" in line) | NO_TOOLKIT_NAMED


@pytest.mark.upstream
@pytest.mark.parametrize("more", [[], ["cuda-nvcc"], ["cuda-nvcc", "cuda-libraries-dev"]], ids=lambda more: len(more))
def test_install_and_build_in_a_real_conda_environment(cuwheel, more):
    env = activated("-".join(["torch", *more]), "python=3.13", "pytorch=2.10.0=cuda129*", "cuda-version=12.9", *more)
    trim = ["--set", "options={dtypes: bf16, weight_dtypes: bf16}", "--memory", "8GB"]
    said = cuwheel("install", "causal-conv1d", "--archs", "9.0", *trim, env=env).stderr
    assert ("passed over" in said, "skipped lean" in said, "skipped symbols" in said) == (len(more) < 2, False, False)
    run(Path(env["CONDA_PREFIX"], "bin/python"), "-c", "import causal_conv1d, causal_conv1d_cuda")
    cuwheel.package("torch_extension", name="twice", version="0.1", torch="2.13.0")
    cell = cuwheel.build("torch_extension", "--python", "3.13", env=env)
    assert device_code(member(cell["wheel"], ".so")) == {"sm_90": 1}
    assert env["CONDA_PREFIX"].encode() not in member(cell["wheel"], ".so")
