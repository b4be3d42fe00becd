"""Reads a source tree's files, and its Python code as syntax trees."""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterator
from email.parser import HeaderParser
from pathlib import Path
from typing import Any

import tomli

LARGEST_READ = 2_000_000
NOT_THE_PACKAGE = re.compile(r"tests?|testing|benchmarks?|examples?|demos?|docs?|scripts|tools|build_tools|build|src")
VENDORED = re.compile(r"(?:^|/)(?:third[_-]?party|3rdparty|extern(?:al)?|vendor|deps)/")
NATIVE = (".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx")


def files_below(root: Path) -> list[str]:
    files = []
    for folder, folders, names in os.walk(root):
        if "pyvenv.cfg" in names or "CMakeCache.txt" in names or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = [each for each in folders if not each.startswith(".")]
        files += [os.path.relpath(os.path.join(folder, name), root) for name in names]
    return sorted(files, key=lambda file: (file.count("/"), file))


def normalized(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def imports_in(node: ast.AST, with_functions: bool) -> Iterator[ast.Import | ast.ImportFrom]:
    """Gives the imports whose failure nothing catches. Without functions, it gives only those that are sure to run."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif with_functions and not (isinstance(child, ast.Try) and child.handlers):
            yield from imports_in(child, with_functions)


def dotted_names(node: ast.Import | ast.ImportFrom) -> list[str]:
    if isinstance(node, ast.Import):
        return [each.name for each in node.names]
    base = [node.module] if node.module else []
    return [*base, *(".".join([*base, each.name]) for each in node.names)]


class Project:
    """File names start at the folder that is built, which may lie below `top`."""

    def __init__(self, top: Path, subdir: str | None = None) -> None:
        self.top, self.all_files = top, files_below(top)
        self.subdir = subdir or self.find_subdir()
        self.root = top / self.subdir
        self.files = files_below(self.root)
        self.kernels = [file for file in self.all_files if file.endswith((".cu", ".cu.cc", ".cu.cpp"))]
        self.native = [file for file in self.all_files if file.endswith(NATIVE)]
        self.metadata = HeaderParser().parsestr(self.text("PKG-INFO"))
        try:
            self.pyproject: dict[str, Any] = tomli.loads(self.text("pyproject.toml"))
        except tomli.TOMLDecodeError as error:
            sys.exit(f"pyproject.toml: {error}")
        self.scripts = self.reached_from("setup.py", self.root, with_functions=True)
        self.cmake = {
            file: re.sub("#.*", "", self.text(self.top / file))
            for file in self.all_files
            if file.endswith(("CMakeLists.txt", ".cmake")) and not VENDORED.search(file)
        }
        self.script_text = "".join(map(self.text, self.scripts))
        self.system = self.pyproject.get("build-system", {})
        if not re.search("(?i)cmake|skbuild|scikit.build", self.script_text + str(self.system)):
            self.cmake = {}
        self.build_text = "\n".join([self.script_text, *self.cmake.values()])

    def find_subdir(self) -> str:
        marks = [file for file in self.all_files if os.path.basename(file) in ["setup.py", "pyproject.toml"]]
        real = [file for file in marks if file.endswith(".py") or "build-system" in self.text(self.top / file)]
        folders = list(dict.fromkeys(os.path.dirname(file) for file in real or marks))
        if "" in folders:
            return ""
        folders = [each for each in folders if not VENDORED.search(each + "/")]
        if len(folders) != 1:
            found = f"several packages: {', '.join(folders)}" if folders else "no setup.py or pyproject.toml"
            sys.exit(f"the source has {found}")
        return folders[0]

    def text(self, name: str | Path) -> str:
        path = name if isinstance(name, Path) else self.root / name
        if not path.is_file() or path.stat().st_size > LARGEST_READ:
            return ""
        return path.read_text("utf-8-sig", "replace")

    def syntax(self, name: str) -> ast.Module:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return ast.parse(self.text(name))
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                return ast.Module([], [])

    def module_file(self, base: Path, dotted: str) -> str | None:
        path = base.joinpath(*dotted.split("."))
        found = [each for each in [path / "__init__.py", Path(f"{path}.py")] if each.is_file()]
        return os.path.relpath(found[0], self.root) if found else None

    def reached_from(self, start: str, base: Path, with_functions: bool) -> dict[str, ast.Module]:
        """Gives that file, and the project's files that it imports. Absolute imports start at `base`."""
        found, waiting = {}, [start]
        while waiting:
            if (name := waiting.pop()) in found:
                continue
            found[name] = self.syntax(name)
            for node in imports_in(found[name], with_functions):
                level = node.level if isinstance(node, ast.ImportFrom) else 0
                folder = Path(os.path.normpath(self.root / name / ("../" * level))) if level else base
                waiting += filter(None, (self.module_file(folder, each) for each in dotted_names(node)))
        return found

    def foreign_imports(self, files: dict[str, ast.Module], base: Path, with_functions: bool) -> dict[str, str]:
        """Gives the top-level modules from other packages, each with a file that imports it."""
        found: dict[str, str] = {}
        for name, tree in files.items():
            for node in imports_in(tree, with_functions):
                for top in (each.split(".")[0] for each in dotted_names(node) if not getattr(node, "level", 0)):
                    if top not in sys.stdlib_module_names and not self.module_file(base, top):
                        found.setdefault(top, name)
        return found

    def setup_argument(self, key: str) -> ast.expr | None:
        """The argument is taken from a call of setup(), or from a dict that may be passed to it."""
        nodes = list(ast.walk(self.scripts["setup.py"]))
        for call in (each for each in nodes if isinstance(each, ast.Call)):
            if re.search(r"(?:setup|^dict)$", ast.unparse(call.func)):
                for keyword in (each for each in call.keywords if each.arg == key):
                    return keyword.value
        for table in (each for each in nodes if isinstance(each, ast.Dict)):
            pairs = {k.value: v for k, v in zip(table.keys, table.values, strict=True) if isinstance(k, ast.Constant)}
            if "name" in pairs and "version" in pairs:
                return pairs.get(key)
        return None

    def constant(self, node: ast.expr | None, depth: int = 0) -> Any:
        """Gives the value of a literal in setup.py or of a name for one, or else None. A sum gives its first term."""
        if isinstance(node, ast.BinOp):
            return self.constant(node.left, depth)
        if isinstance(node, ast.Name) and depth < 5:
            for each in ast.walk(self.scripts["setup.py"]):
                if isinstance(each, ast.Assign) and node.id in map(ast.unparse, each.targets):
                    return self.constant(each.value, depth + 1)
        try:
            return ast.literal_eval(node) if node else None
        except (ValueError, TypeError):
            return None

    def dependencies(self) -> list[str]:
        """Gives the requirements that can be read without running the build."""
        listed = [each for each in self.metadata.get_all("Requires-Dist", []) if "extra ==" not in each]
        for file in (each for each in self.files if each.endswith(".egg-info/requires.txt")):
            listed += re.split(r"(?m)^\[", self.text(file))[0].splitlines()
        listed += self.pyproject.get("project", {}).get("dependencies", [])
        argument = self.setup_argument("install_requires")
        if isinstance(given := self.constant(argument), list | tuple):
            listed += map(str, given)
        elif argument and not listed:
            listed += re.findall(r"(?m)^\w[^#\n]*", self.text("requirements.txt"))
        return [each.strip() for each in listed if each.strip()]

    def packages(self) -> dict[str, str]:
        """Gives the top-level packages, each with its __init__.py."""
        found: dict[str, str] = {}
        for file in (each for each in self.files if each.endswith("/__init__.py") and not VENDORED.search(each)):
            *outer, name, _ = file.split("/")
            is_inner = "/".join([*outer, "__init__.py"]) in self.files and outer
            if name.isidentifier() and not is_inner and not NOT_THE_PACKAGE.fullmatch(name):
                found.setdefault(name, file)
        given = self.constant(self.setup_argument("packages"))
        lists = [self.text(each).split() for each in self.files if each.endswith(".egg-info/top_level.txt")]
        named = lists[0] if lists else given if isinstance(given, list) else None
        if named is not None:
            return {name: file for name, file in found.items() if name in named}
        return {name: file for name, file in found.items() if re.fullmatch(r"(?:src/|python/)?\w+/__init__.py", file)}
