"""Stands in for nvcc during a kit's build, and on Linux for the host compilers too.

It is installed by itself, so it imports nothing else of the kit. $CUWHEEL_KIT names a file with its settings.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ARCH_FLAGS = ["-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code"]
HOST_FLAGS = ["-ccbin", "--compiler-bindir"]
THREAD_FLAGS = ["-t", "--threads"]
OUTPUT_FLAGS = ["-o", "--output-file"]
DEPENDENCY_FILE_FLAGS = ["-MF", "--dependency-output"]
DEPENDENCY_FLAGS = [*DEPENDENCY_FILE_FLAGS, "-MT", "--dependency-target-name", "-MD", "-MMD", "-MP"]
DEPENDENCY_FLAGS += ["--generate-dependencies-with-compile", "--generate-nonsystem-dependencies-with-compile"]
# The preprocessed text shows all that these do.
SEARCH_FLAGS = ["-I", "--include-path", "-isystem", "--system-include", "-D", "--define-macro", "-U"]
FILE_FLAGS = ["-optf", "--options-file"]
WITH_VALUE = [*ARCH_FLAGS, *HOST_FLAGS, *THREAD_FLAGS, *OUTPUT_FLAGS, *DEPENDENCY_FLAGS[:4], *SEARCH_FLAGS, *FILE_FLAGS]
WITH_VALUE += ["-Xcompiler", "--compiler-options", "-Xlinker", "--linker-options", "-Xptxas", "--ptxas-options"]
WITH_VALUE += ["-Xcudafe", "-Xfatbin", "-Xnvlink", "-Xcicc", "-x", "--x", "-include", "--pre-include"]
COMPILE_FLAGS = ["-c", "--compile", "-dc", "--device-c"]

Arch = tuple[int, str, bool]  # sm, suffix, and whether it is PTX
Settings = dict[str, Any]


class Argument:
    def __init__(self, *words: str) -> None:
        self.words = words
        joined = re.fullmatch(r"(-[IDU])(.+)|(-t)(\d+)", words[0])
        parts = list(filter(None, joined.groups())) if joined else words[0].split("=", 1)
        self.flag, self.value = parts[0], words[1] if words[1:] else "".join(parts[1:])


def parse(words: list[str]) -> list[Argument]:
    rest = iter(words)
    return [Argument(word, next(rest, "")) if word in WITH_VALUE else Argument(word) for word in rest]


def words_of(arguments: list[Argument], without: list[str]) -> list[str]:
    return [word for argument in arguments if argument.flag not in without for word in argument.words]


def values_of(arguments: list[Argument], flags: list[str]) -> list[str]:
    return [argument.value for argument in arguments if argument.flag in flags]


def choose_archs(wanted: list[Arch], asked: set[tuple[int, str]]) -> list[Arch]:
    """The cell's list. Where upstream asks for an arch with a suffix, its code needs that one's instructions."""
    chosen: list[Arch] = []
    for sm, suffix, is_ptx in wanted:
        is_run = not is_ptx or not any(each[0] == sm and not each[2] for each in wanted)
        adds_specific = is_run and (sm, "a") in asked
        adds_family = is_run and not suffix and any(s == "f" and n // 10 == sm // 10 and n <= sm for n, s in asked)
        stands_in = adds_family or (adds_specific and sm == 90 and (sm, suffix) not in asked)
        chosen += [(sm, "a", is_ptx)] * adds_specific + [(sm, "f", is_ptx)] * adds_family
        chosen += [] if stands_in and not suffix and not is_ptx else [(sm, suffix, is_ptx)]
    return sorted(set(chosen))


def rewrite(arguments: list[Argument], settings: Settings) -> list[str]:
    dropped = [*THREAD_FLAGS, *HOST_FLAGS]
    # On Windows, nvcc takes the cl.exe on PATH, and refuses to be told of another.
    added = ["--threads=1", *([] if os.name == "nt" else ["-ccbin", settings["cxx"]]), *settings["nvcc_flags"]]
    dropped += [] if settings["lineinfo"] else ["-lineinfo", "--generate-line-info"]
    dropped += [] if settings["debug"] else ["-g", "--debug"]
    if settings["archs"]:
        asked = re.findall(r"(?:sm|compute|lto)_(\d+)([af]?)", " ".join(values_of(arguments, ARCH_FLAGS)))
        dropped += ARCH_FLAGS
        for sm, suffix, is_ptx in choose_archs(settings["archs"], {(int(sm), suffix) for sm, suffix in asked}):
            added.append(f"-gencode=arch=compute_{sm}{suffix},code={'compute' if is_ptx else 'sm'}_{sm}{suffix}")
    return words_of(arguments, dropped) + added


def portable(text: bytes, settings: Settings) -> bytes:
    """Without the folders that differ between machines, in any spelling."""
    for folder in settings["folders"]:
        for spelling in (folder, folder.replace("\\", "/"), folder.replace("\\", "\\\\")):
            text = text.replace(os.fsencode(spelling), b"<folder>")
    return text


def object_key(arguments: list[Argument], settings: Settings) -> str | None:
    """From the text that the host and each arch get to compile, which `nvcc -M` makes and --keep leaves behind."""
    flags = words_of(arguments, [*OUTPUT_FLAGS, *DEPENDENCY_FLAGS, *SEARCH_FLAGS, *HOST_FLAGS])
    facts = [os.fsencode(each) for each in [settings["identity"], *flags]]
    facts += [Path(file).read_bytes() for each in values_of(arguments, FILE_FLAGS) for file in each.split(",")]
    hashed = hashlib.sha256(portable(b"\0".join(facts), settings))
    with tempfile.TemporaryDirectory() as folder:
        words = words_of(arguments, [*OUTPUT_FLAGS, *DEPENDENCY_FLAGS, *COMPILE_FLAGS])
        words += ["-rdc=true"] if values_of(arguments, COMPILE_FLAGS[2:]) else []
        done = subprocess.run([settings["nvcc"], *words, "-M", "--keep", "--keep-dir", folder], capture_output=True)
        texts = sorted(Path(folder).glob("*.ii"))
        for file in texts:
            hashed.update(portable(re.sub(rb"(?m)^\s*#(?:line)? \d+ .*\n", b"", file.read_bytes()), settings))
    return hashed.hexdigest() if texts and done.returncode == 0 else None


def note(settings: Settings, kind: str, name: str) -> None:
    """One file for each, since appending is not safe between processes on Windows."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix=kind, dir=settings["notes"], delete=False) as file:
        file.write(name)


def is_own_compile(arguments: list[Argument]) -> bool:
    """CMake's probes have to give their real answers."""
    is_probe = re.search(r"CMakeTmp|CMakeScratch|CompilerId", " ".join([os.getcwd(), *words_of(arguments, [])]))
    return bool(values_of(arguments, COMPILE_FLAGS) and values_of(arguments, OUTPUT_FLAGS)) and not is_probe


def put_object(arguments: list[Argument], kept: Path | None) -> int:
    output = values_of(arguments, OUTPUT_FLAGS)[-1]
    if kept:
        shutil.copyfile(kept, output)
    else:
        Path(output).write_bytes(b"")
    for file in values_of(arguments, DEPENDENCY_FILE_FLAGS):
        Path(file).write_text(output.replace(" ", "\\ ") + " :\n", "utf-8")
    return 0


def compile_cuda(arguments: list[Argument], source: str, settings: Settings) -> int:
    name = os.path.abspath(source).removeprefix(settings["source"] + os.sep).replace(os.sep, "/")
    if settings["slice"] is not None and name not in settings["slice"]:
        note(settings, "passed-over", name)
        return put_object(arguments, None)
    key = object_key(arguments, settings)
    kept = Path(settings["objects"], f"{key}.o")
    digest = kept.with_suffix(".sha256")
    if key and kept.exists() and digest.exists() and hashlib.sha256(kept.read_bytes()).digest() == digest.read_bytes():
        note(settings, "reused", name)
        return put_object(arguments, kept)
    status = subprocess.call([settings["nvcc"], *words_of(arguments, [])])
    if status:
        return status
    note(settings, "compiled", name)
    content = Path(values_of(arguments, OUTPUT_FLAGS)[-1]).read_bytes()
    for file, data in [(kept, content), (digest, hashlib.sha256(content).digest())] if key else []:
        partial = file.with_suffix(f".{os.urandom(4).hex()}")
        partial.write_bytes(data)
        partial.replace(file)
    return 0


def load_settings() -> Settings:
    settings: Settings = json.loads(Path(os.environ["CUWHEEL_KIT"]).read_bytes())
    return settings


def nvcc() -> int:
    settings, arguments = load_settings(), parse(sys.argv[1:])
    inputs = [each.words[0] for each in arguments if not each.flag.startswith("-")]
    if not inputs:
        return subprocess.call([settings["nvcc"], *sys.argv[1:]])
    arguments = parse(rewrite(arguments, settings))
    if len(inputs) == 1 and is_own_compile(arguments):
        return compile_cuda(arguments, inputs[0], settings)
    if any(file.endswith(".cu") for file in inputs) and settings["slice"] is None:
        note(settings, "compiled", inputs[0])
    return subprocess.call([settings["nvcc"], *words_of(arguments, [])])


def host(name: str) -> int:
    """Python's own flags ask for debug information, and for a run path to this machine's Python."""
    settings = load_settings()
    arguments = parse(sys.argv[1:])
    if settings["slice"] is not None and is_own_compile(arguments):
        return put_object(arguments, None)
    unwanted = re.compile(rf"-Wl,-(R|rpath)[,=]?{re.escape(settings['libdir'] or '//')}/?")
    words = [word for word in sys.argv[1:] if not unwanted.fullmatch(word) and (word != "-g" or settings["debug"])]
    return subprocess.call([settings[name], *words])


def gcc() -> int:
    return host("cc")


def gxx() -> int:
    return host("cxx")
