"""Wheels that expand, and text that would steer a terminal or a CI runner."""

import struct
import subprocess
import zipfile

import pytest
from support import PLATFORM, ROOT, compile_library, make_wheel, write

NAME, INFO = f"pkg-1-py3-none-{PLATFORM}.whl", "pkg-1.dist-info"
MIB = 1 << 20


def with_huge_table(library, size):
    """Makes every string table of the library reach over that many added bytes."""
    content = bytearray(library)
    [start], [count] = struct.unpack_from("<Q", content, 40), struct.unpack_from("<H", content, 60)
    for at in range(start, start + 64 * count, 64):
        if struct.unpack_from("<I", content, at + 4) == (3,):
            struct.pack_into("<Q", content, at + 32, size)
    return bytes(content) + bytes(size)


def with_countless_sections(library, size):
    content = bytearray(library)
    struct.pack_into("<H", content, 60, 0)
    struct.pack_into("<Q", content, struct.unpack_from("<Q", content, 40)[0] + 32, size // 64)
    return bytes(content) + bytes(size)


@pytest.mark.parametrize(
    ("member", "make", "words"),
    [
        ("data", lambda _: bytes(260 * MIB), "50 times its size"),
        (f"{INFO}/cuwheel.json", lambda _: b"[" + b"[]," * 10 * MIB + b"[]]", "over 2 MiB"),
        (f"{INFO}/METADATA", lambda _: b"Requires-Dist: a\n" * MIB, "over 8 MiB"),
        ("a.so", lambda library: with_huge_table(library, 200 * MIB), "damaged"),
        ("a.so", lambda library: with_countless_sections(library, 200 * MIB), "too many"),
    ],
    ids=["member", "record", "metadata", "table", "sections"],
)
def test_a_small_wheel_that_expands_is_refused_within_1_gb(cuwheel, member, make, words):
    files = {f"{INFO}/METADATA": "Name: pkg\nVersion: 1\n", member: make(compile_library("int f;", compiler="gcc"))}
    with zipfile.ZipFile(cuwheel.dir / NAME, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    cuwheel.program = ROOT / "build/cuwheel"  # the sanitizers reserve terabytes
    for command in ["inspect", "verify"]:
        result = cuwheel(command, NAME, status=2, prefix=["prlimit", "--as=1000000000"])
        assert words in result.stdout + result.stderr


def test_text_stays_text(cuwheel):
    evil = "\x1b[31m\x9b\r\n  ::error::a\n::stop-commands::b ##[error]c"
    wheel = make_wheel(cuwheel.dir, NAME, {f"x{evil}.so".replace("\x9b", "").replace("\x1b", ""): "junk"})
    other = make_wheel(cuwheel.dir, "pkg-2-py3-none-any.whl", inner_version="\x1b]0;title\x07")
    recipes = [
        cuwheel.recipe("label", label=evil),
        cuwheel.recipe("key", **{evil: 1}),
        cuwheel.recipe(description=evil),
    ]
    commands = [["inspect", wheel], ["verify", wheel, other], ["publish", other, "--to", "dir:store"], [evil]]
    for arguments in [*commands, *(["recipes", recipe] for recipe in recipes)]:
        result = cuwheel(*arguments, status=None)
        said = result.stdout + result.stderr
        assert "?" in said and not any(part in said for part in ["\x1b", "\x9b", "\x07", "##["])
        assert not [line for line in said.splitlines() if line.strip().startswith("::")]


def test_output_for_a_closed_stream_reaches_no_file(cuwheel):
    cuwheel.pure_package()
    script = write(cuwheel.dir / "closed.sh", 'exec "$@" <&- >&- 2>&-')
    cuwheel.start("source", "tiny", prefix=["sh", script], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait()
    assert {path.stat().st_size for path in cuwheel.home.glob("*.lock")} == {0}


def test_only_near_misses_are_suggested(cuwheel):
    cuwheel.recipe("colour", colour=1)
    for arguments in [["frobnicate"], ["build", "--verbose"], ["build", "xformers"], ["build", "colour"]]:
        assert "did you mean" not in cuwheel.refusal(*arguments)
    assert "did you mean 'install'?" in cuwheel.refusal("instal")
