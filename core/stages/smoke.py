"""smoke.py REQUEST runs one smoke test. REQUEST is a JSON object, and only `report` and `bytecode` must be in it.

    modules          are imported first
    script           is then run
    library          is then loaded, by its path from site-packages
    extensions       are then loaded, and at least one of them must load
    forbidden        are the folders that nothing may be loaded from
    absent           are the packages that are to seem not installed
    lacks_gpu        says that the wheel is for a GPU that this machine does not offer
    may_lack_driver  says that the test is skipped, and does not fail, if it needs NVIDIA's driver and finds none
    ignores_values   says that no kernel runs, so that the script's comparisons of values are to be left out
    bytecode         is a folder in which all cells keep what Python has compiled
    report           is the file that gets the JSON object {result, cause, error, loaded}

The result is "pass", "skipped" or "fail". The cause is "gpu" or "driver" if the machine lacks that, and else "none".
`error` is the first line of the exception that has failed a test. `loaded` lists the libraries that a test has loaded,
if it has passed. A report counts only if the exit status agrees with its result: 0 means "pass", and 77 "skipped". The
last line of the output explains any other result to people.
"""

from __future__ import annotations

import _imp
import ast
import contextlib
import ctypes
import errno
import gc
import importlib.machinery
import importlib.util
import json
import marshal
import os
import re
import runpy
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Request = dict[str, Any]
SKIPPED = 77
# These are the words of torch, Triton, CUDA's runtime and the dynamic loader.
NO_GPU = re.compile(
    "Found no NVIDIA driver|No CUDA GPUs are available|NVIDIA driver on your system is too old|0 active drivers|"
    "CUDA driver version is insufficient|no CUDA-capable device|CUDA driver is a stub library"
)
BUSY_GPU = re.compile(
    "busy or unavailable|cudaErrorDevicesUnavailable|CUDA_ERROR_DEVICE_UNAVAILABLE|CUDA out of memory|"
    "CUDA error: out of memory|cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY|CUBLAS_STATUS_ALLOC_FAILED"
)
NO_DRIVER = "libcuda.so.1: cannot open"
# These functions of each package's module `testing` compare values.
COMPARISONS = {"torch": ["assert_close", "assert_allclose"], "numpy": ["assert_allclose", "assert_array_equal"]}


def mapped_files() -> set[str]:
    if os.name == "nt":
        return set()
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        return {line[line.index("/") :].rstrip("\n") for line in maps if "/" in line}


def is_below(path: str, folders: list[str]) -> bool:
    return path.startswith(tuple(f"{folder}/" for folder in folders))


def keep_searches_from(folders: list[str]) -> None:
    """Refuses searches in folders that could not be hidden, so that a package goes on to its own libraries."""
    if not any(os.path.isdir(folder) and os.listdir(folder) for folder in folders):
        return

    def is_inside(path: str | os.PathLike[str]) -> bool:
        return is_below(f"{os.path.realpath(path)}/", folders)

    # Only a toolkit has these names without a version, and the loader's cache would find them.
    homes = {home for folder in folders for home in (Path(folder), Path(folder).parent)}
    bare_names = {link.name for home in homes for link in home.glob("lib64/*.so") if is_inside(link.parent)}

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        path = arguments[0] if event in ("os.scandir", "ctypes.dlopen") else None
        if isinstance(path, (str, os.PathLike)) and (path in bare_names or is_inside(path)):
            # This is the one error that every kind of glob passes over.
            raise PermissionError(errno.EACCES, "only the build machine has this", path)

    sys.addaudithook(refuse)


def refuse_libraries_from(folders: list[str]) -> None:
    """Catches what the loader's cache finds on machines where the folders could not be hidden."""
    for file in sorted(mapped_files()):
        if is_below(file, folders):
            sys.exit(f"error: {file} was loaded, which only the build machine has")


def loaded_libraries() -> set[str]:
    """A module that has failed to start stays mapped, so modules count only if Python or torch lists them."""
    files = {file for file in mapped_files() if os.path.basename(file).startswith("lib")}
    for module in list(sys.modules.values()):
        if type(module) is type(sys):  # Any other kind of module may be lazy.
            files.add(str(vars(module).get("__file__")))
    if "torch" in sys.modules and hasattr(sys.modules["torch"], "ops"):
        files.update(sys.modules["torch"].ops.loaded_libraries)
    site = os.path.realpath(sysconfig.get_path("platlib"))
    binaries = [os.path.realpath(file) for file in files if ".so" in file or file.endswith(".pyd")]
    return {file.replace(site + os.sep, "", 1).replace(os.sep, "/") for file in binaries}


def hide(packages: list[str]) -> None:
    for package in packages:
        for file in importlib.import_module("importlib.metadata").files(package) or []:
            name = file.parts[0].split(".")[0]
            if name.isidentifier() and (len(file.parts) == 1 or file.parts[1:] == ("__init__.py",)):
                sys.modules.setdefault(name, None)  # type: ignore[arg-type]


@contextlib.contextmanager
def sharing_bytecode(folder: str) -> Iterator[None]:
    """In a fresh environment, a large package takes longer to compile than to import."""
    loader: Any = importlib.machinery.SourceFileLoader
    compile_source = loader.source_to_code

    def source_to_code(self: Any, source: Any, path: Any, *arguments: Any, **options: Any) -> Any:
        if options or not isinstance(source, bytes):
            return compile_source(self, source, path, *arguments, **options)
        # This hash differs between Pythons that have different formats of bytecode.
        file = os.path.join(folder, importlib.util.source_hash(source).hex())
        with contextlib.suppress(OSError, EOFError, ValueError), open(file, "rb") as kept:
            code = marshal.loads(kept.read())
            _imp._fix_co_filename(code, os.fspath(path))  # type: ignore[attr-defined]
            return code
        code = compile_source(self, source, path, *arguments)
        with contextlib.suppress(OSError):
            os.makedirs(folder, exist_ok=True)
            with open(f"{file}.{os.urandom(4).hex()}", "wb") as new:
                new.write(marshal.dumps(code))
            os.replace(new.name, file)
        return code

    loader.source_to_code = source_to_code
    yield
    loader.source_to_code = compile_source


def load(file: str) -> None:
    """Loads a library. If it is an extension module, this also starts it, without its package."""
    path, name = os.path.join(sysconfig.get_path("platlib"), file), file.split(".")[0].replace("/", ".")
    if not hasattr(ctypes.CDLL(path, getattr(os, "RTLD_NOW", 0)), "PyInit_" + name.rpartition(".")[2]):
        return
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    try:
        loader.exec_module(importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=path)))
    except SystemError as error:
        if "without raising an exception" not in str(error):  # Libraries of torch operators have dummy modules.
            raise


def load_extensions(files: list[str]) -> None:
    """A package may hide a failed import. An extension that lacks a library may be optional, unless all lack one."""
    errors = []
    for file in files:
        try:
            ctypes.CDLL(os.path.join(sysconfig.get_path("platlib"), file), os.RTLD_NOW)
        except OSError as error:
            if "undefined symbol" in str(error):
                raise
            errors.append(error)
    if errors and len(errors) == len(files):
        raise errors[0]
    for each in errors:
        print(f"warning: {each}")


def run_without_values(path: str) -> None:
    """An assert that fails is passed over once the script has read memory that a kernel should have written."""
    tree, script = ast.parse(Path(path).read_bytes(), path), type(sys)("__main__")
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            node.test = ast.BoolOp(ast.Or(), [node.test, ast.Call(ast.Name("__has_read__", ast.Load()), [], [])])
    for package, names in COMPARISONS.items():
        for name in names if package in sys.modules else []:
            setattr(importlib.import_module(f"{package}.testing"), name, lambda *_, **__: None)
    vars(script).update(__file__=path, __has_read__=ctypes.CDLL("libcuda.so.1").cuwheel_has_read_results)
    driver, sys.modules["__main__"] = sys.modules["__main__"], script
    try:
        exec(compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True), vars(script))
    finally:
        sys.modules["__main__"] = driver


def run_script(path: str, ignores_values: bool) -> None:
    sys.argv = [path]
    try:
        if ignores_values:
            run_without_values(path)
        else:
            runpy.run_path(path, run_name="__main__")
    except SystemExit as end:
        if end.code:
            raise


def run(request: Request) -> None:
    for module in request.get("modules", []):
        importlib.import_module(module)
    if request.get("script"):
        run_script(request["script"], request.get("ignores_values", False))
    if request.get("library"):
        load(request["library"])
    load_extensions(request.get("extensions", []))


def explain(error: str, request: Request) -> tuple[str, str | None]:
    """Gives the cause of an error, and the reason to skip the test if there is one."""
    if said := BUSY_GPU.search(error):
        return "gpu", f"it asks for a GPU, which is busy or full ({said[0]})"
    # A script that needs a GPU says so in its recipe, and is not run without one.
    if request.get("lacks_gpu") and not request.get("script") and (said := NO_GPU.search(error)):
        return "gpu", f"it asks for a GPU as it starts ({said[0]})"
    if NO_DRIVER in error:
        reason = "it needs NVIDIA's driver; smoke.driver_stub can stand in"
        return "driver", reason if request.get("may_lack_driver") else None
    return "none", None


def report(request: Request, result: str, cause: str = "none", error: Exception | None = None) -> None:
    loaded = sorted(loaded_libraries()) if result == "pass" else []
    said = error and f"{type(error).__name__}: {error}".splitlines()[0]
    fields = {"result": result, "cause": cause, "error": said, "loaded": loaded}
    Path(request["report"]).write_text(json.dumps(fields, ensure_ascii=False), "utf-8", "replace")


def main(request: Request) -> None:
    forbidden = request.get("forbidden", [])
    # Large packages make millions of objects that all stay, and looking for garbage among them takes much of the time.
    gc.set_threshold(200_000)
    hide(request.get("absent", []))
    keep_searches_from(forbidden)
    try:
        run(request)
    except Exception as error:
        cause, reason_to_skip = explain(str(error), request)
        if not reason_to_skip:
            report(request, "fail", cause, error)
            raise
        traceback.print_exc()
        refuse_libraries_from(forbidden)
        report(request, "skipped", cause)
        print(reason_to_skip, file=sys.stderr)
        sys.exit(SKIPPED)
    refuse_libraries_from(forbidden)
    report(request, "pass")
    gc.freeze()
    # No launch takes time here, so a thread of autograd may still be at work, and would abort Python's shutdown.
    if request.get("ignores_values"):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    with sharing_bytecode((asked := json.loads(sys.argv[1]))["bytecode"]):
        main(asked)
