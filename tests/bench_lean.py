"""The benchmarks of small packages: lean headers on those of the corpus, and installing after an edit."""

import json
import re
import shutil
import statistics
import sys
import tempfile
import zipfile
from pathlib import Path

from bench_builds import TOOLS, clocks, cpu_of, since
from equivalence import machine_code
from host_code import host_code
from plain import TORCH, python_with_torch
from support import ROOT, UV, Cuwheel, edit, other_python, run, write

PACKAGES = ["adam-atan2", "fast-jl", "torch-discounted-cumsum", "torch-edit-distance", "torchsort", "warp-rnnt"]
VERSIONS = dict(re.findall(r"(?m)^\| ([\w-]+) \| (\d[\w.]*) \|", (ROOT / "docs/reference/corpus.md").read_text()))
# How much gcc inlines and clones depends on the size of the whole file, so host code is compared without either.
EACH_FUNCTION_ALONE = ["-fno-inline", "-fno-ipa-cp", "-fno-ipa-sra", "-fno-ipa-icf", "-fno-ipa-ra"]
# pybind11 writes each function's signature into its documentation, with the names that the type casters give.
LIST_OFFERS = """
import importlib.util, json, pathlib, sys, torch
before, functions = set(torch._C._dispatch_get_all_op_names()), {}
for file in sorted(pathlib.Path(sys.argv[1]).rglob("*.so")):
    torch.ops.load_library(file)
    if b"PyInit_" in file.read_bytes():
        spec = importlib.util.spec_from_file_location(file.name.split(".")[0], file)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        functions |= {f"{file.name} {name}": each.__doc__ for name, each in vars(module).items() if callable(each)}
print(json.dumps([functions, sorted(set(torch._C._dispatch_get_all_op_names()) - before)]))
"""


def offers(wheel):
    """Gives the functions of the wheel's modules, and the operators that it registers."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        return json.loads(run(python_with_torch(), "-c", LIST_OFFERS, folder))


def differences(lean, whole):
    offered = offers(lean)
    assert machine_code(lean) and any(offered)
    facts = {
        "machine code": machine_code(lean) == machine_code(whole),
        "exported functions": host_code(lean)[1] == host_code(whole)[1],
        "functions and operators": offered == offers(whole),
    }
    return [name for name, is_equal in facts.items() if not is_equal]


def host_differences(cuwheel, name):
    """Gives the package's own functions that differ, and the number of all."""
    flags = " ".join(EACH_FUNCTION_ALONE)
    env = {"CFLAGS": flags, "CXXFLAGS": flags, "NVCC_APPEND_FLAGS": f"-Xcompiler={','.join(EACH_FUNCTION_ALONE)}"}
    setting = f"build.env={json.dumps(env)}"
    lean, whole = (host_code(build(cuwheel, name, each, "--set", setting)["wheel"])[0] for each in [True, False])
    assert whole
    return sorted(key[1] for key in lean.keys() | whole.keys() if lean.get(key) != whole.get(key)), len(whole)


def build(cuwheel, name, is_lean, *flags):
    start, setting = clocks(), f"build.lean_headers={json.dumps(is_lean)}"
    cell = cuwheel.build(name, "--torch", TORCH, "--memory", "7GB", "--set", setting, "--out", str(is_lean), *flags)
    compiles = sum(file["cpu_seconds"] for file in cell["files"] if not file["reused"])
    return cell | {"cpu": since(start)[1], "compiling": compiles}


def lean_headers():
    print("CPU seconds of the compiles (and of the whole cell): all headers, lean headers, lean for a second Python")
    gains, seconds, files, fallbacks = [], [], 0, 0
    for name in PACKAGES:
        with tempfile.TemporaryDirectory() as folder:
            cuwheel = Cuwheel(Path(folder))
            cuwheel("add", f"{name}=={VERSIONS[name]}", "--archs", "9.0")
            whole, lean = build(cuwheel, name, False), build(cuwheel, name, True)
            second = build(cuwheel, name, True, "--python", other_python())
            found = differences(lean["wheel"], whole["wheel"])
            changed, count = host_differences(cuwheel, name)
        [check] = [check for check in lean["checks"] if check["name"] == "lean-headers"]
        fallbacks += len(check["detail"].splitlines()) if check["result"] == "skipped" else 0
        files += len(lean["files"])
        gains.append(whole["compiling"] / lean["compiling"])
        seconds.append(second["compiling"] / whole["compiling"])
        figures = "".join(f"{each['compiling']:5.0f} ({each['cpu']:3.0f})" for each in [whole, lean, second])
        print(f"  {name:24}{figures}  {count} functions of its own; differences: {found + changed}", flush=True)
    print(f"  lean headers are {statistics.geometric_mean(gains):.2f} times as fast, as a geometric mean")
    print(f"  a second Python takes {statistics.geometric_mean(seconds):.0%} of the first build with all headers")
    print(f"  {fallbacks} of {files} files fell back")


def edit_loop():
    """Each side has a copy of the folder and an environment of its own."""
    print("CPU seconds to install a small folder again, after an edit to its kernel")
    binding = "#include <torch/extension.h>\nint kernel_threads();\n"
    binding += 'PYBIND11_MODULE(twice, module) { module.def("threads", kernel_threads); }\n'
    for title, text in [("with Python's own interface", None), ("with torch/extension.h", binding)]:
        with tempfile.TemporaryDirectory() as folder:
            cuwheel, sides = Cuwheel(Path(folder)), ["ours", "theirs"]
            cuwheel.env.pop("PYTHONDONTWRITEBYTECODE", None)
            for side in sides:
                source = shutil.copytree(ROOT / "tests/packages/torch_extension", cuwheel.dir / side)
                write(source / "module.cpp", text or (source / "module.cpp").read_text())
                run(UV, "venv", "--python", sys.executable, venv := cuwheel.dir / f"{side}-venv")
                run(UV, "pip", "install", "--python", venv, f"torch=={TORCH}", "numpy", *TOOLS)
            cuwheel("add", "--path", "ours", "--archs", "7.5")
            pip = [venv / "bin/pip", "install", "--no-build-isolation", "--no-deps", "--no-index", "-e", "theirs"]
            commands = [[cuwheel.program, "install", "twice", "--env", "ours-venv", "--archs", "7.5"], pip]
            env, rounds = cuwheel.env | {"PATH": f"{venv}/bin:{cuwheel.env['PATH']}"}, []
            for factor in range(2, 7):
                for side in sides:
                    edit(cuwheel.dir / side / "kernel.cu", f"{factor}.0f", f"{factor + 1}.0f")
                rounds.append([cpu_of(*command, cwd=cuwheel.dir, env=env) for command in commands])
        ours, theirs = (statistics.median(each) for each in zip(*rounds[1:], strict=True))
        print(f"  {title:28} cuwheel {ours:.1f}, pip install -e {theirs:.1f}: {ours / theirs:.2f} times", flush=True)


BENCHMARKS = {"lean-headers": lean_headers, "edit-loop": edit_loop}
