"""`inspect`, against cuobjdump and on damaged files."""

import re
import struct
import zipfile

import pytest
from support import PLATFORM, compile_kernel, compile_library, device_code, make_wheel, published_wheel

NAME = f"x-1-py3-none-{PLATFORM}.whl"
SLOW = pytest.mark.upstream


def counts(binary):
    return binary["cubins"] | {arch.replace("sm_", "compute_"): count for arch, count in binary["ptx"].items()}


def inspect(cuwheel, wheel):
    [entry] = cuwheel.json("inspect", wheel)["wheels"]
    return entry


@pytest.mark.parametrize(
    ("requirement", "platform", "machine"),
    [
        ("nvidia-nvjpeg-cu12==12.4.0.76", "manylinux2014_x86_64", "elf x86_64"),
        ("nvidia-nvjpeg-cu12==12.4.0.76", "win_amd64", "pe x86_64"),
        ("nvidia-nvjpeg==13.3.2.43", "manylinux2014_x86_64", "elf x86_64"),
        ("nvidia-nvjpeg==13.3.2.43", "manylinux2014_aarch64", "elf aarch64"),
        pytest.param("comfy-kitchen==0.2.44", "manylinux_2_28_x86_64", "elf x86_64", marks=SLOW),
        pytest.param("comfy-kitchen==0.2.44", "manylinux_2_28_aarch64", "elf aarch64", marks=SLOW),
        pytest.param("comfy-kitchen==0.2.44", "win_amd64", "pe x86_64", marks=SLOW),
        pytest.param("nvidia-cublas==13.1.1.3", "manylinux_2_27_x86_64", "elf x86_64", marks=SLOW),
    ],
)
def test_counts_equal_cuobjdumps_on_published_wheels(cuwheel, requirement, platform, machine):
    wheel = published_wheel(requirement, platform)
    binaries = inspect(cuwheel, wheel)["binaries"]
    assert any(binary["cubins"] for binary in binaries)
    with zipfile.ZipFile(wheel) as archive:
        for binary in binaries:
            assert f"{binary['format']} {binary['machine']}" == machine
            assert counts(binary) == device_code(archive.read(binary["path"]))


@pytest.mark.parametrize(
    "flags",
    ["--compress-mode=none", "--compress-mode=size", "--compress-mode=speed -Xfatbin=-compress-all", "-rdc=true"],
)
def test_suffixes_and_compression(cuwheel, flags):
    archs = ["-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", "-gencode=arch=compute_100f,code=sm_100"]
    library = compile_kernel(*archs, *flags.split())
    [binary] = inspect(cuwheel, make_wheel(cuwheel.dir, NAME, {"x.so": library}))["binaries"]
    assert counts(binary) == device_code(library)
    assert (set(binary["cubins"]), binary["kernel_files"]) == ({"sm_90a", "sm_100f"}, 1)


def test_strings_are_not_device_code(cuwheel):
    library = compile_library('extern const char text[] = "\\x50\\xed\\x55\\xba .target sm_90 -arch sm_90 .nv_fatbin";')
    entry = inspect(cuwheel, make_wheel(cuwheel.dir, NAME, {"x.so": library, "notes": "MZ" + "a" * 200}))
    assert [(binary["path"], counts(binary)) for binary in entry["binaries"]] == [("x.so", {})]


def test_table_for_people(cuwheel):
    cuwheel.package(archs="8.0;9.0+PTX")
    text = cuwheel("inspect", cuwheel.build("tiny")["wheel"]).stdout
    for row in [
        r"\[1\] libtiny.so: ELF \w+, [\d.]+ kB, 1 kernel file",
        r"sm_80 +1 +[\d.]+ k?B",
        r"sm_90 PTX +1 +[\d.]+ k?B",
        r"runs on +8.0 A100, 8.6 RTX3090, 8.9 RTX4090, 9.0 H100",
        r"through PTX +10.0 B200, .*",
        r"libraries .*libc.so.6.*",
        r"glibc +2.\d+ or newer",
        r"with +Python [\d.]+, nvcc [\d.]+, gcc [\d.]+",
    ]:
        assert re.search(f"^  {row}$", text, re.MULTILINE), text


@pytest.fixture(scope="module")
def library():
    return compile_kernel("-arch=sm_90", "--compress-mode=size")


def test_zip64_and_stored_members(cuwheel, library, monkeypatch):
    usual = inspect(cuwheel, make_wheel(cuwheel.dir, NAME, {"x.so": library}))["binaries"]
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    for compression in [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]:
        wheel = make_wheel(cuwheel.dir, NAME, {"x.so": library}, compression=compression)
        assert b"PK\6\6" in wheel.read_bytes()
        assert inspect(cuwheel, wheel)["binaries"] == usual
        assert cuwheel.checks(wheel)["record"].startswith("pass")


def changed(content, at, new):
    return content[:at] + new + content[at + len(new) :]


def with_size(wheel, size):
    """The wheel's bytes, with another unpacked size for its first member."""
    return changed(wheel, wheel.index(b"PK\1\2") + 24, struct.pack("<I", size))


MAGIC = struct.pack("<I", 0xBA55ED50)
DAMAGE = {
    "empty": (None, lambda wheel: b"", "wheel"),
    "truncated": (None, lambda wheel: wheel[: len(wheel) // 2], "truncated"),
    "flipped": (None, lambda wheel: changed(wheel, 5000, b"\xff\0\xff\0"), "x.so is damaged"),
    "bomb": (None, lambda wheel: with_size(wheel, 3000), "longer than the archive says"),
    "short": (None, lambda wheel: with_size(wheel, 2**27), "size or CRC is wrong"),
    "cut-binary": (lambda so: so[: len(so) // 2], None, "x.so: its section headers are missing"),
    "container": (
        lambda so: changed(so, so.rindex(MAGIC + b"\1\0\x10\0") + 8, b"\xff" * 8),
        None,
        "does not fit its section",
    ),
    "entry": (
        lambda so: changed(so, so.rindex(MAGIC + b"\1\0\x10\0") + 20, b"\0" * 4),
        None,
        "does not fit its container",
    ),
    "payload": (
        lambda so: changed(so, so.index(b"\x28\xb5\x2f\xfd", so.rindex(MAGIC + b"\1\0\x10\0")), b"junk"),
        None,
        "_90 is damaged",
    ),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_refused_and_the_other_wheels_are_still_read(cuwheel, library, kind):
    of_binary, of_wheel, words = DAMAGE[kind]
    good = make_wheel(cuwheel.dir / "good", NAME, {"x.so": library})
    bad = make_wheel(cuwheel.dir, NAME, {"x.so": (of_binary or bytes)(library)})
    bad.write_bytes((of_wheel or bytes)(bad.read_bytes()))
    first, second = cuwheel.json("inspect", bad, good, status=2)["wheels"]
    assert words in first["error"]
    assert second["binaries"][0]["cubins"]["sm_90"]
    assert words in cuwheel.checks(bad, status=2)["readable"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"../up": ""}, "outside its folder"),
        ({"p/_C.so": ""}, "neither an ELF nor a PE library"),
        ({"p/libk.so.1": bytes(2000)}, "neither an ELF nor a PE library"),
        ({"x-1.dist-info/cuwheel.json": "{"}, "build record is damaged"),
        ({"y-1.dist-info/METADATA": ""}, "holds both"),
        ({"x.abi3.so": "a pointer to a large file"}, "neither an ELF nor a PE library"),
    ],
)
def test_wheels_that_no_installer_should_take(cuwheel, files, words):
    assert words in cuwheel.refusal("inspect", make_wheel(cuwheel.dir, NAME, files))


def test_an_oversized_wheel_is_refused_before_it_is_unpacked(cuwheel):
    wheel = make_wheel(cuwheel.dir, NAME, {f"part{number}": "x" for number in range(20)})
    content = wheel.read_bytes()
    for header in list(re.finditer(b"PK\1\2", content))[:20]:
        content = changed(content, header.start() + 24, struct.pack("<I", 2**32 - 2))
    wheel.write_bytes(content)
    assert "over 64 GiB" in cuwheel.refusal("inspect", wheel)
