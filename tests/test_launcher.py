"""The compiler launcher and its cache, with the real nvcc and ccache."""

import ctypes
import shutil
from pathlib import Path

import pytest
from support import PYTHON, compiled, cuobjdump, device_code, edit, make_wheel, member, other_python, run, sha256, write


def library(cell):
    return member(cell["wheel"], "libtiny.so")


def answer(cuwheel, cell):
    path = write(cuwheel.dir / f"loaded/{sha256(cell['wheel'])}.so", library(cell))
    return ctypes.CDLL(str(path)).answer()


def counts(cell):
    return cell["compiles"]["cuda"]["compiled"], cell["compiles"]["cuda"]["reused"]


def test_exactly_the_archs_asked_for(cuwheel):
    cuwheel.package()
    cell = cuwheel.build("tiny", "--archs", "8.0+PTX;9.0a;12.0f", env={"NVCC_APPEND_FLAGS": "-arch=sm_89"})
    assert device_code(library(cell)) == {"sm_80": 1, "compute_80": 1, "sm_90a": 1, "sm_120f": 1}


@pytest.mark.parametrize(
    ("mode", "expected"), [("per_file", {"sm_75": 1, "compute_86": 1}), ("ptx", {"compute_75": 1})]
)
def test_device_code_modes(cuwheel, mode, expected):
    cuwheel.package(device_code=mode, archs="7.5")
    assert device_code(library(cuwheel.build("tiny"))) == expected


def test_response_files_and_one_step_builds_are_covered(cuwheel):
    steps = """
        import subprocess
        open("flags", "w").write("--generate-code=arch=compute_75,code=[sm_75] '-Xcompiler' \\"-fPIC\\"")
        subprocess.run("nvcc -std=c++11 --options-file flags -shared kernel.cu -o out/libtiny.so".split(), check=True)
    """
    cuwheel.package(steps=steps)
    cell = cuwheel.build("tiny")
    assert (set(device_code(library(cell))), counts(cell)) == ({"sm_90"}, (1, 0))


@pytest.mark.parametrize(
    ("archs", "words"), [("7.0", "can't build for sm_70"), ("8.0a", "sm_80a"), ("12.0;12.0f", "keep one")]
)
def test_an_arch_that_the_toolkit_lacks_is_refused_before_compiling(cuwheel, archs, words):
    cuwheel.package(steps=f"open({str(cuwheel.dir / 'ran')!r}, 'w')")
    assert words in cuwheel.failure("tiny", "--archs", archs, status=2)
    assert not (cuwheel.dir / "ran").exists()


@pytest.mark.full
def test_lineinfo_only_when_asked_and_fatbins_compressed(cuwheel):
    cuwheel.package()
    usual = library(cuwheel.build("tiny"))
    plain = library(cuwheel.build("tiny", "--set", "build={lineinfo: true, compress: false}"))
    assert [".debug_line" in cuobjdump(binary, "-elf") for binary in [usual, plain]] == [False, True]
    assert ["compressed" in cuobjdump(binary) for binary in [usual, plain]] == [True, False]


@pytest.mark.full
def test_edits_that_one_preprocessor_pass_misses_are_recompiled(cuwheel):
    source = cuwheel.package(archs="8.0;9.0") / "kernel.cu"
    write(source.with_name("other.cu"), "__global__ void other() {}")
    first = cuwheel.build("tiny")
    assert (counts(first), answer(cuwheel, first)) == ((2, 0), 41)
    edit(source, "return 41", "return 42")
    host_only = cuwheel.build("tiny")
    assert (counts(host_only), answer(cuwheel, host_only)) == ((1, 1), 42)
    before = {arch: cuobjdump(library(host_only), "-elf", "-arch", arch) for arch in ["sm_80", "sm_90"]}
    edit(source, "+= 1.0f", "+= 7.0f")
    one_arch = cuwheel.build("tiny")
    assert counts(one_arch) == (1, 1)
    assert "0x40e00000" in cuobjdump(library(one_arch), "-elf", "-arch", "sm_90")  # 7.0f
    assert "0x40e00000" not in before["sm_90"] + before["sm_80"]


@pytest.mark.full
def test_a_header_that_only_one_arch_reads_is_tracked(cuwheel):
    source = cuwheel.package(archs="8.0;9.0")
    edit(source / "kernel.cu", "\tx[0] += 1.0f;", '#include "step.h"')
    write(source / "step.h", "x[0] += 1.0f;\n")
    cuwheel.build("tiny")
    write(source / "step.h", "x[0] += 7.0f;\n")
    assert "0x40e00000" in cuobjdump(library(cuwheel.build("tiny")), "-elf", "-arch", "sm_90")


@pytest.mark.parametrize(
    "keys", [{"archs": "9.0a"}, {"archs": "7.5", "device_code": "per_file", "build": {"debug": True}}]
)
def test_second_python_and_other_folders_compile_no_cuda_file(cuwheel, keys):
    cuwheel.package(**keys)
    flags = ["--compile-cache", cuwheel.dir / "objects"]
    cells = cuwheel.json("build", "tiny", "--python", f"{PYTHON},{other_python()}", *flags)["cells"]
    assert sorted(map(counts, cells)) == [(0, 1), (1, 0)]
    moved = shutil.copytree(cuwheel.home, cuwheel.dir / "a state/thät's elsewhere", symlinks=True)
    assert counts(cuwheel.build("tiny", "--force", "--jobs", "8", *flags, env={"CUWHEEL_HOME": moved})) == (0, 1)


@pytest.mark.full
def test_flag_variables_and_the_host_compiler_reach_the_cache(cuwheel):
    edit(cuwheel.package() / "kernel.cu", "return 41", "return VALUE")
    for value, variable in [(1, "NVCC_PREPEND_FLAGS"), (2, "NVCC_PREPEND_FLAGS"), (3, "NVCC_APPEND_FLAGS")]:
        assert answer(cuwheel, cuwheel.build("tiny", env={variable: f"-DVALUE={value}"})) == value
    for value in [4, 5]:
        wrapper = write(cuwheel.dir / "wrapped-g++", f'#!/bin/sh\nexec {shutil.which("g++")} -DVALUE={value} "$@"\n')
        wrapper.chmod(0o755)
        assert answer(cuwheel, cuwheel.build("tiny", "--set", f"label=v{value}", env={"CXX": wrapper})) == value


@pytest.mark.full
@pytest.mark.parametrize("compiler", ["'nvcc', '-std=c++11', '-Xcompiler'", "'g++', '-xc++', '-MMD'"])
def test_system_headers_of_another_environment_are_not_taken_for_this_ones(cuwheel, compiler):
    """gcc leaves system headers out of -MMD, and resolves the links in their paths if that shortens them."""
    steps = f"""
        import os, subprocess, sysconfig
        os.makedirs(deep := "/".join("a" * 40))
        source = os.path.abspath("kernel.cu" if "nvcc" in "{compiler}" else "host.cpp")
        include = ["-isystem", sysconfig.get_path("platlib")]
        subprocess.run([{compiler}, "-fPIC", *include, "-c", source, "-o", "k.o"], check=True, cwd=deep)
        subprocess.run(["nvcc", "-std=c++11", "-shared", deep + "/k.o", "-o", "out/libtiny.so"], check=True)
    """
    source = cuwheel.package(steps=steps, device_code="none" if "g++" in compiler else "all")
    edit(source / "kernel.cu", "return 41;", "#include <value.h>")
    write(source / "host.cpp", 'extern "C" int answer() {\n#include <value.h>\n}\n')
    for value in [1, 2]:
        wheel = make_wheel(cuwheel.dir, f"value-{value}-py3-none-any.whl", {"value.h": f"return {value};\n"})
        assert answer(cuwheel, cuwheel.build("tiny", "--set", f"build.requires=value @ {wheel.as_uri()}")) == value


@pytest.mark.full
def test_a_new_header_that_shadows_another_is_noticed(cuwheel):
    source = cuwheel.package(build={"env": {"TINY_FLAGS": "-Ifirst -Isecond"}})
    edit(source / "kernel.cu", "return 41;", "#include <value.h>")
    for value, folder in [(2, "second"), (1, "first")]:
        write(source / folder / "value.h", f"return {value};\n")
        assert answer(cuwheel, cuwheel.build("tiny")) == value


def test_failure_shows_the_first_real_error_and_the_log(cuwheel):
    source = cuwheel.package(build={"env": {"TINY_FLAGS": "-Werror cross-execution-space-call"}})
    write(source / "error.cu", "void f() { int unused; }\n\nint a = first_mistake;\nint b = second_mistake;\n")
    message = cuwheel("build", "tiny", status=1).stderr
    assert 'error.cu(3): error: identifier "first_mistake" is undefined' in message
    assert "second_mistake" not in message
    assert "second_mistake" in Path(message.split("log: ")[1].splitlines()[0]).read_text()


HOST_STEPS = """
    import os, subprocess
    subprocess.run([os.environ["CC"], "-fPIC", "-Igenerated", "-Ifixed", "-c", "host.c", "-o", "host.o"], check=True)
    subprocess.run([os.environ["CC"], "-shared", "host.o", "-o", "out/libtiny.so"], check=True)
"""


def host_package(cuwheel, code, before=""):
    source = cuwheel.package(steps=f"\n    {before}{HOST_STEPS}", cuda=False)
    write(source / "host.c", code)
    return source


@pytest.mark.parametrize("place", ["host.c", "embed.h"])
def test_files_that_the_assembler_reads_are_not_missed(cuwheel, place):
    embed = 'asm(".data; value: .incbin \\"value.bin\\"; .text");'
    embed += 'extern __attribute__((visibility("hidden"))) char value;\n'
    source = host_package(
        cuwheel, (embed if place == "host.c" else '#include "embed.h"\n') + "int answer() { return value; }"
    )
    write(source / "embed.h", embed if place == "embed.h" else "")
    for value in [1, 2]:
        write(source / "value.bin", bytes([value]))
        cell = cuwheel.build("tiny")
        assert answer(cuwheel, cell) == value
    assert "host.c was compiled without the cache" in Path(cell["log"]).read_text()


@pytest.mark.parametrize(
    "flags",
    [
        pytest.param("-MD -MT host.o -MF host.d", id="cmake"),
        pytest.param("-MD -MQ host.o -MF host.d", id="meson", marks=pytest.mark.full),
        pytest.param("-MT host.o -MD -MP -MF host.d", id="automake", marks=pytest.mark.full),
        pytest.param("-MMD -MThost.o -MFhost.d", id="joined", marks=pytest.mark.full),
    ],
)
def test_a_file_whose_depfile_names_a_target_is_cached(cuwheel, flags):
    steps = HOST_STEPS.replace('"-fPIC"', f'"-fPIC", *{flags.split()}')
    steps += '    assert open("host.d").read().split()[:2] == ["host.o:", "host.c"]\n'
    source = cuwheel.package(steps=steps, cuda=False)
    write(source / "host.c", "#include <value>\nint answer() { return VALUE; }")
    for number, (value, expected) in enumerate([(1, ["host.c"]), (1, []), (2, ["host.c"])]):
        write(source / "fixed/value", f"#define VALUE {value}")
        write(source / "unread.txt", str(number))
        cell = cuwheel.build("tiny")
        assert (answer(cuwheel, cell), cell["status"], compiled(cell)) == (value, "built", expected)


def test_a_header_that_the_build_generates_is_noticed(cuwheel):
    before = (
        "import os; os.mkdir('generated'); 'TUNED' in os.environ and open('generated/value', 'w').write('return 2;')"
    )
    write(host_package(cuwheel, "int answer() {\n#include <value>\n}", before) / "fixed/value", "return 1;")
    assert answer(cuwheel, cuwheel.build("tiny")) == 1
    assert answer(cuwheel, cuwheel.build("tiny", "--set", "build.env.TUNED=1")) == 2


@pytest.mark.full
def test_headers_of_the_machine_that_appear_or_change_are_noticed(cuwheel):
    host_package(cuwheel, "int answer() {\n#if __has_include(<value.h>)\n#include <value.h>\n#endif\nreturn 0; }")
    cuwheel.env["CPATH"] = write(cuwheel.dir / "include/other.h", "").parent
    assert answer(cuwheel, cuwheel.build("tiny")) == 0
    for value, flags in [(1, ["--force"]), (22, [])]:
        write(cuwheel.dir / "include/value.h", f"return {value};\n")
        assert answer(cuwheel, cuwheel.build("tiny", *flags)) == value
    assert cuwheel.build("tiny", "--recompile")["compiles"]["host"] == {"compiled": 1, "reused": 0}


def test_objects_left_in_a_local_source_are_not_linked(cuwheel):
    source = cuwheel.package(steps="import subprocess; subprocess.run('make', check=True)", cuda=False)
    write(source / "Makefile", b"out/libtiny.so: host.o\n\t$(CC) -shared $^ -o $@\n")
    write(source / "host.c", "int answer() { return 1; }")
    run("make", "host.o", cwd=source)
    write(source / "host.c", "int answer() { return 2; }")
    assert answer(cuwheel, cuwheel.build("tiny")) == 2


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
def test_c_compiler_of_another_kind(cuwheel):
    host_package(cuwheel, "int answer() { return __clang__; }")
    assert answer(cuwheel, cuwheel.build("tiny", env={"CC": "clang"})) == 1


def test_the_users_own_flags_are_heeded_or_refused(cuwheel):
    cuwheel.package()
    assert ".debug_line" in cuobjdump(library(cuwheel.build("tiny", env={"NVCC_APPEND_FLAGS": "-lineinfo"})), "-elf")
    assert "variable CXX" in cuwheel.failure("tiny", env={"NVCC_APPEND_FLAGS": "-ccbin g++"}, status=2)
    assert "is set from the key archs" in cuwheel.refusal(
        "build", "tiny", "--set", "build.env.TORCH_CUDA_ARCH_LIST=8.0"
    )
