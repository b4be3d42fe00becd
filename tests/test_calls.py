"""Compiler calls that would give a wrong wheel in silence, or never end."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import QUICK_NVCC, device_code, member, record_of, write

LIBRARY = "nvcc -shared k.o -o out/libtiny.so"
KERNEL = f"nvcc {QUICK_NVCC} -Xcompiler -fPIC -c kernel.cu -o k.o"
HOST_LIBRARY = "$CXX -fPIC -c host.cpp -o h.o $FLAG; $CXX -shared h.o -o out/libtiny.so"


def package(cuwheel, script, **keys):
    source = cuwheel.package(steps=f"import subprocess; subprocess.run(['sh', '-ec', {script!r}], check=True)", **keys)
    write(source / "host.cpp", "int answer() { return 42; }")
    return source


def result_of(cell, name):
    return next(f"{each['result']}: {each['detail']}" for each in cell["checks"] if each["name"] == name)


def test_upstreams_features_are_kept_and_a_file_for_one_chip_is_explained(cuwheel):
    source = package(cuwheel, f"{KERNEL} -gencode arch=compute_90a,code=sm_90a; {LIBRARY}")
    cell = cuwheel.build("tiny", "--set", "verify.skip=features")
    assert set(device_code(member(cell["wheel"], "libtiny.so"))) == {"sm_90"}
    assert result_of(cell, "features").startswith("skipped")
    write(source / "kernel.cu", '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }')
    wheel = cuwheel.build("tiny")["wheel"]
    assert "sm_90a" in device_code(member(wheel, "libtiny.so")) and record_of(wheel)["inputs"]["archs"] == "9.0"
    error = cuwheel.failure("tiny", "--archs", "9.0a;12.0")
    assert "upstream compiles kernel.cu for 9.0a alone" in error and "device_code: per_file" in error


@pytest.mark.slow
def test_a_cmake_target_of_cuda_files_alone(cuwheel):
    configure = "cmake -S . -B b -G Ninja -DCMAKE_CUDA_STANDARD=11 -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=$PWD/out"
    source = package(cuwheel, f"{configure}; cmake --build b")
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(tiny CUDA)\nadd_library(tiny SHARED kernel.cu)\n"
    write(source / "CMakeLists.txt", lists)
    cuwheel.pin("tiny")
    assert result_of(cuwheel.build("tiny"), "compiled-here") == "pass: libtiny.so"
    assert cuwheel.build("tiny")["status"] == "cached"


def test_cmake_finds_the_toolkit_before_it_knows_the_language(cuwheel):
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nfind_package(CUDAToolkit REQUIRED)\n"
    write(cuwheel.package() / "CMakeLists.txt", lists)
    assert "Found CUDAToolkit" in cuwheel("shell", "tiny", "--", "cmake", "-B", "b").stdout


def test_a_dropped_extension_fails_unless_the_recipe_allows_it(cuwheel):
    tries = """
        $CXX -c bad.cpp -o bad.o || true
        $CXX -shared h.o -lnowhere -o out/_more.so || true
        $CXX -c picky.cpp -o picky.o || $CXX -DMENDED -c picky.cpp -o picky.o
        echo wrong > probe.cpp; $CXX -c probe.cpp -o probe.o || true
    """
    source = package(cuwheel, f"{HOST_LIBRARY}\n{tries}", cuda=False)
    write(source / "bad.cpp", "wrong")
    write(source / "picky.cpp", "#ifndef MENDED\n#error\n#endif\n")
    error = cuwheel.failure("tiny")
    assert re.findall(r"(\S+) failed to (\w+)", error) == [("bad.cpp", "compile"), ("out/_more.so", "link")]
    cell = cuwheel.build("tiny", "--set", "verify.skip=all-compiled")
    assert result_of(cell, "all-compiled").startswith("skipped: bad.cpp failed to compile")


@pytest.mark.parametrize("allowed_by", ["verify.skip=portable", "build.env.CXXFLAGS=-O2 -march=native"])
def test_code_for_this_cpu_can_be_asked_for_and_is_never_cached(cuwheel, allowed_by):
    package(cuwheel, f"FLAG=-march=native; {HOST_LIBRARY}", cuda=False)
    for flags in [], ["--force"]:
        cell = cuwheel.build("tiny", "--set", allowed_by, *flags)
        assert cell["compiles"]["host"] == {"compiled": 1, "reused": 0}


def test_loose_code_must_serve_each_gpu(cuwheel):
    loose = f"nvcc {QUICK_NVCC} $FLAGS kernel.cu -o out/kernel.bin"
    package(cuwheel, f"{KERNEL}; {LIBRARY}; {loose}")
    error = cuwheel.failure("tiny", "--set", "build.env.FLAGS=-cubin -arch=sm_80")
    assert "makes cubin or PTX files for 8.0 alone, which sm_90 can't run" in error
    assert cuwheel.build("tiny", "--set", "build.env.FLAGS=-ptx -arch=compute_80")["status"] == "built"


def test_the_launcher_of_a_kept_folder_stops_with_a_message(cuwheel):
    if subprocess.run(["unshare", "-rpf", "true"], check=False).returncode:
        pytest.skip("needs a PID namespace, which would end a chain of launchers")
    package(cuwheel, "false")
    kept = Path(re.search("work folder: (.*)", cuwheel("build", "tiny", "--keep-work", status=1).stderr)[1])
    confined = ["timeout", "-sKILL", "10", "unshare", "-rpf", "--kill-child"]
    for program in [["cuda/bin/nvcc"], ["bin/g++"], ["bin/cuwheel-launch", kept / "bin/gcc"]]:
        cuwheel.program = kept / program[0]
        assert "has been moved" in cuwheel.refusal(*program[1:], "--version", prefix=confined)


def test_a_compiler_that_calls_the_launcher_again_is_stopped(cuwheel):
    """The wrapper gives up by itself after 30 rounds, so that a broken guard can't take the machine."""
    wrapper = f"""\
        #!/bin/sh
        [ "$1" = -DAGAIN ] || exec {shutil.which("g++")} "$@"
        echo >> rounds; [ $(wc -l < rounds) -lt 30 ] || exit 9
        exec env -i ../bin/g++ "$@"
    """
    write(cuwheel.dir / "path/g++", wrapper).chmod(0o755)
    package(cuwheel, "$CXX -DAGAIN -E host.cpp", cuda=False)
    assert "keeps calling cuwheel's stand-in for it" in cuwheel.failure("tiny")


def test_doctor_refuses_what_build_would(cuwheel):
    cuwheel.package(torch="2.13.0")

    def failed(status, **options):
        checks = cuwheel.cell("doctor", "tiny", status=status, **options)["checks"]
        return {each["name"]: each["detail"] for each in checks if each["result"] == "fail"}

    assert "variable CXX" in failed(2, env={"NVCC_PREPEND_FLAGS": "-ccbin=g++"})["variables"]
    assert "holds credentials" in failed(2, env={"CCACHE_REMOTE_STORAGE": "http://me:pw@127.0.0.1:9"})["variables"]
    script = write(cuwheel.dir / "path/g++", "#!/bin/sh\necho 8.5.0\n")
    script.chmod(0o755)
    assert "gcc 8.5.0 is too old for torch 2.13.0; install g++-10" in failed(1, env={"CXX": script})["host-compiler"]
    assert "/g++-" in result_of(cuwheel.cell("doctor", "tiny"), "host-compiler")
