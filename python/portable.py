"""Builds an installation of cuwheel that runs on any Linux with glibc 2.28.

The compiler and the libraries are conda-forge's, so this needs no root and nothing of the machine's own.
"""

from __future__ import annotations

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SUBDIR = {"x86_64": "linux-64"}.get(platform.machine(), f"linux-{platform.machine()}")
TOOLS = [f"gcc_impl_{SUBDIR}=12.4.0", f"sysroot_{SUBDIR}=2.28", "cmake=4", "ninja", "patchelf", "ca-certificates"]
# The sysroot's own are too old for seccomp's notifications.
KERNEL_HEADERS = f"kernel-headers_{SUBDIR}=5.14"
# libcurl 8.21 needs ICU, which is larger than all the rest, for cookies, which cuwheel does not use.
LIBRARIES = "elfutils isa-l jansson libarchive=3.8 libcurl=8.20 libgit2=1.9 liblzma-static libzip lz4-c openssl=3 pcre2"
LIBRARIES += " yaml zlib zstd"
# Of these, only the parts that are called get in. That spares libarchive's XML and its other formats.
STATIC = ["archive", "lzma", "yaml"]
SHARED = ["bz2", "crypto", "curl", "elf", "git2", "isal", "jansson", "lz4", "pcre2-8", "z", "zip", "zstd"]
EVERYWHERE = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|util|gcc_s)|ld-linux.*)\.so\.\d")
OWN = "cuwheel.libs"


def run(*argv: object, env: dict[str, str] | None = None) -> str:
    result = subprocess.run([str(word) for word in argv], env=env, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{argv[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def provide(prefix: Path, wanted: list[str]) -> Path:
    mark = prefix / "installed"
    if not mark.exists() or mark.read_text().split() != [str(prefix), *wanted]:
        shutil.rmtree(prefix, ignore_errors=True)
        env = os.environ | {"MAMBA_ROOT_PREFIX": str(prefix.parent)}
        run(sys.executable, ROOT / "core/data/python/conda.py", prefix, *wanted, env=env)
        mark.write_text(" ".join([str(prefix), *wanted]))
    return prefix


def compile_into(tree: Path, work: Path, prefix: Path) -> None:
    [gcc] = prefix.glob("bin/*-conda-linux-gnu-gcc")
    [kernel] = provide(work / "kernel", [KERNEL_HEADERS]).glob("*-conda-linux-gnu/sysroot/usr/include")
    libraries = [f"{prefix}/lib/lib{name}.a" for name in STATIC] + [f"{prefix}/lib/lib{name}.so" for name in SHARED]
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_C_COMPILER": gcc,
        "CMAKE_C_FLAGS_RELEASE": "-O2 -ffunction-sections -fstack-protector-strong -D_FORTIFY_SOURCE=2",
        "CMAKE_C_STANDARD_INCLUDE_DIRECTORIES": f"{prefix}/include;{kernel}",
        "CMAKE_EXE_LINKER_FLAGS": "-Wl,--gc-sections,--as-needed,-rpath-link," + str(prefix / "lib"),
        "CMAKE_SKIP_INSTALL_RPATH": "ON",
        "CUWHEEL_OWN_LIBRARIES": ";".join(libraries),
    }
    env = {"PATH": f"{prefix}/bin:{os.defpath}", "LD_LIBRARY_PATH": str(prefix / "lib"), "CUWHEEL_WERROR": "OFF"}
    cmake, build = prefix / "bin/cmake", work / "build"
    run(cmake, "-S", ROOT, "-B", build, "-G", "Ninja", *(f"-D{key}={each}" for key, each in settings.items()), env=env)
    run(cmake, "--build", build, env=env)
    run(cmake, "--install", build, "--prefix", tree, "--strip", env=env)


def copy_libraries(program: Path, folder: Path, prefix: Path) -> None:
    """A library must not look for its configuration in the folder that it was built in, which others might create."""
    for name in run(prefix / "bin/patchelf", "--print-needed", program).split():
        copy = folder / name
        if EVERYWHERE.fullmatch(name) or copy.exists():
            continue
        own = os.fsencode(prefix)
        copy.write_bytes((prefix / "lib" / name).read_bytes().replace(own, b"/nonexistent".ljust(len(own), b"/")))
        run(*prefix.glob("bin/*-conda-linux-gnu-strip"), copy)
        copy_libraries(copy, folder, prefix)


def copy_licences(used: set[str], folder: Path, prefix: Path) -> None:
    lines = []
    for file in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(file.read_text())
        if used & set(package["files"]):
            shutil.copytree(Path(package["extracted_package_dir"], "info/licenses"), folder / package["name"])
            lines.append(f"{package['name']} {package['version']} {package['build']}: {package['license']}\n")
    (folder / "README").write_text(
        "These packages of conda-forge, whose recipes name their sources:\n" + "".join(lines)
    )


def build(tree: Path, licences: Path) -> None:
    work = ROOT / "build/portable"
    prefix = provide(work / "conda", [*TOOLS, *LIBRARIES.split()])
    (prefix / "include/iconv.h").unlink(missing_ok=True)  # glibc has its own
    for specs in prefix.glob("lib/gcc/*/*/specs"):  # they would write the compiler's folder into every run path
        specs.write_text(re.sub(r"%\{!static:-rpath .*\}", "", specs.read_text()))
    compile_into(tree, work, prefix)
    folder = tree / "lib/cuwheel" / OWN
    folder.mkdir()
    for program, way in [("bin/cuwheel", f"../lib/cuwheel/{OWN}"), ("lib/cuwheel/launcher", OWN)]:
        copy_libraries(tree / program, folder, prefix)
        # Unlike a RUNPATH, this comes before LD_LIBRARY_PATH.
        run(prefix / "bin/patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{way}", tree / program)
    for library in folder.iterdir():
        run(prefix / "bin/patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", library)
    shutil.copy(prefix / "ssl/cacert.pem", tree / "share/cuwheel")
    used = {f"lib/{each.name}" for each in folder.iterdir()} | {f"lib/lib{name}.a" for name in STATIC}
    copy_licences(used | {"ssl/cacert.pem"}, licences, prefix)
