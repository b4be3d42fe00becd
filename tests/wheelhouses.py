"""Packages that need each other, and their releases."""

import json
import shutil
import tarfile

from support import PURE, ROOT, make_wheel, member, sha256, write

SETUP = """
    import os, subprocess
    from setuptools import Extension, setup
    from setuptools.command.build_ext import build_ext

    class Build(build_ext):
        def build_extension(self, extension):
            subprocess.check_call(["nvcc", "-std=c++11", "-Xcompiler", "-fPIC", "-c", {kernel!r}, "-o", "kernel.o"])
            super().build_extension(extension)

    against = __import__({base!r}).VERSION if {base!r} else None
    with open({module!r} + ".py", "w") as file:
        file.write(f"import _{module}\\nVERSION = {version!r}\\nBUILT_AGAINST = {{against!r}}\\n")
    cuda = {{"libraries": ["cudart_static", "stdc++"], "library_dirs": [os.environ["CUDA_HOME"] + "/lib64"]}}
    setup(
        name={name!r},
        version={version!r},
        py_modules=[{module!r}],
        install_requires=[{base!r}] if {base!r} else [],
        ext_modules=[Extension("_{module}", ["module.c"], extra_objects=["kernel.o"], **cuda)],
        cmdclass={{"build_ext": Build}},
    )
"""
MODULE = """
    #include <Python.h>
    static struct PyModuleDef module = { PyModuleDef_HEAD_INIT, "_NAME" };
    PyMODINIT_FUNC PyInit__NAME(void) { return PyModule_Create(&module); }
"""


def write_extension(folder, name, version, base="", kernel="kernel.cu"):
    """A CUDA package that setuptools builds in seconds, since it includes no header of torch's."""
    module = name.replace("-", "_")
    write(folder / "setup.py", SETUP.format(name=name, module=module, version=version, base=base, kernel=kernel))
    write(folder / "module.c", MODULE.replace("NAME", module))
    write(folder / kernel, "__global__ void k(int *p) { *p = 1; } void launch(int *p) { k<<<1, 1>>>(p); }")
    return folder


def write_source(folder, name, version="1.0", code="", dependencies=(), imports=(), asks_for=()):
    """`imports` are imported by its build, and `asks_for` is what its backend asks to be installed for that."""
    shutil.copytree(ROOT / "tests/packages/named", folder, dirs_exist_ok=True)
    facts = {"name": name, "version": version, "dependencies": dependencies, "imports": imports, "asks_for": asks_for}
    write(folder / "facts.json", json.dumps(facts))
    write(folder / "code.py", code)
    return folder


def add_package(cuwheel, name, version="1.0", recipe=None, **facts):
    write_source(cuwheel.dir / name, name, version, **facts)
    keys = {"name": name, "version": version, "source": {"path": f"../{name}"}, "smoke": {"imports": name}}
    return cuwheel.recipe(name, **PURE | keys | (recipe or {}))


def public_index(cuwheel, *decoys):
    """A folder in place of the index, with someone else's wheels of these names."""
    folder = cuwheel.dir.with_name(f"{cuwheel.dir.name}-public-index")
    folder.mkdir(exist_ok=True)
    for name in decoys:
        make_wheel(folder, f"{name}-99-py3-none-any.whl", {f"{name}.py": "raise SystemExit('the decoy')"})
    cuwheel.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}
    cuwheel.env = {name: value for name, value in cuwheel.env.items() if not name.startswith(("UV_DEF", "UV_INDEX"))}
    return folder


def release(index, name, version, write_files=write_source, **facts):
    """Puts an sdist there, and gives its digest."""
    stem = f"{name.replace('-', '_')}-{version}"
    with tarfile.open(index / f"{stem}.tar.gz", "w:gz") as sdist:
        sdist.add(write_files(index.with_name(f"{index.name}-{stem}"), name, version, **facts), stem)
    return sha256(index / f"{stem}.tar.gz")


def built_against(wheel):
    found = {}
    exec(member(wheel, ".py").split(b"\n")[1], found)
    return found["BUILT_AGAINST"]
