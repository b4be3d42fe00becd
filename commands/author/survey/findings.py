"""Finds what a recipe must say so that a package builds, and why."""

from __future__ import annotations

import os
import re
from typing import Any

from edits import edits_for, file_patterns
from native import NativeCode
from project import Project, normalized
from recipe import Recipe
from switches import rule_for, switches_in

DOWNLOADS = r"urlretrieve|urlopen|requests\.get\(|\b(?:wget|curl) |[\"'](?:wget|curl)[\"']|git\W{1,4}clone"
AT_RUN_TIME = r"cpp_extension(?:\.| import .*)\bload(?:_inline)?\b|\bRaw(?:Kernel|Module)\(|\bnvrtc"
CMAKE_DOWNLOADS = r"(?is)(?:FetchContent_Declare|ExternalProject_Add|CPMAddPackage)\s*\(|file\s*\(\s*DOWNLOAD"


def condition(specifier: str) -> str:
    """Gives the specifier for a recipe's `when`, which compares only as many numbers as a clause has."""
    clauses = []
    for sign, version, star in re.findall(r"([<>=!~]=?)\s*(\d+(?:\.\d+){0,2})(\.\*)?", specifier.split(";")[0]):
        numbers = version.split(".")
        if sign == "~=":
            clauses += [f">={version}", "==" + ".".join(numbers[:-1] or numbers)]
        elif star or sign in [">=", "<"]:
            clauses.append(sign + version)
        else:
            clauses.append(sign + ".".join([*numbers, "0", "0"][:3]))
    return ",".join(sorted(clauses, reverse=True))


class Findings:
    def __init__(self, project: Project, recipe: Recipe, source: dict[str, Any], rules: dict[str, Any]) -> None:
        self.project, self.recipe, self.rules, self.is_git = project, recipe, rules, "git" in source
        self.native = NativeCode(project, rules)
        self.warnings: list[str] = []
        self.changes: list[str] = []
        self.modules = list(project.packages())
        self.switches: dict[str, str] = {}
        self.requires = [normalized(each) for each in project.system.get("requires", [])]
        self.cmake = "\n".join(project.cmake.values())
        self.uses_torch = bool(
            re.search(r"(?m)^\s*(?:import|from) torch\b", project.script_text)
            or "torch" in self.requires
            or re.search(r"(?i)find_package\s*\(\s*Torch\b|import torch", self.cmake)
        )

    def warn(self, words: str) -> None:
        self.warnings.append(words)
        self.recipe.remarks.append(words[0].upper() + words[1:] if words.startswith("the ") else words)

    def find_all(self, archs: str) -> None:
        if self.project.subdir:
            self.recipe.put("source.subdir", self.project.subdir, "the package's build files are there")
        self.find_submodules()
        self.find_cuda(archs)
        self.find_versions()
        self.find_build_requirements()
        self.find_switches()
        self.find_downloads()
        self.find_edits()
        self.find_dependencies()
        if self.modules:
            self.recipe.put("smoke.imports", self.modules, "its top-level packages")
        if re.search(r"-lcuda\b|libraries[^\]]*[\"']cuda[\"']|CUDA::cuda_driver", self.project.build_text):
            self.recipe.put("smoke.driver_stub", True, "it links NVIDIA's driver")

    def find_submodules(self) -> None:
        project = self.project
        paths = re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", project.text(project.top / ".gitmodules"))
        for path in paths:
            is_named = os.path.basename(path) in project.build_text + str(project.pyproject)
            if not is_named and re.match(r"(?:docs?|tests?|benchmarks?|examples?)/", path):
                continue
            if self.is_git:
                reason = "the build names it" if is_named else "it is in .gitmodules"
                self.recipe.append("source.submodules", f"{path}/**", reason)
            elif is_named and not any(file.startswith(path + "/") for file in project.all_files):
                self.warn(f"the submodule {path} is empty, and the build names it")

    def compiler_at_run_time(self) -> str | None:
        """Gives the module that compiles the kernels, if the build can't."""
        project = self.project
        backend = project.system.get("build-backend", "setuptools")
        is_pure = re.match("setuptools|hatchling|flit|poetry|pdm|uv_build", backend) and not project.cmake
        if not is_pure or re.search(
            r"Extension\b|ext.modules|cmdclass|hooks", project.script_text + str(project.pyproject)
        ):
            return None
        folders = tuple(os.path.dirname(start) + "/" for start in project.packages().values())
        modules = (file for file in project.files if file.endswith(".py") and file.startswith(folders))
        return next((file for file in modules if re.search(AT_RUN_TIME, project.text(file))), None)

    def find_cuda(self, archs: str) -> None:
        project = self.project
        asks_for_cuda = re.search(r"CUDAExtension|\.cu\b|\bnvcc\b", project.build_text)
        if compiler := self.compiler_at_run_time():
            self.recipe.put("cuda", False, "its build compiles nothing")
            self.recipe.put("verify.binaries", [], "it has no binary")
            self.warn(f"{compiler} compiles its kernels at run time, on first use; the wheel holds none")
            return
        if project.kernels or asks_for_cuda:
            self.recipe.put("archs", archs, "for a machine that has no GPU")
        if not project.kernels and asks_for_cuda and not (self.is_git and (project.top / ".gitmodules").exists()):
            self.warn("the build names CUDA files, but the source has none; `cuwheel add --git URL` may bring them")
        elif not project.kernels and not asks_for_cuda:
            self.recipe.put("cuda", False, "the source has no CUDA file")
            self.warnings.append("the source has no CUDA file, so the wheel will have no kernels")
            if not project.native:
                self.recipe.put("verify.binaries", [], "it has nothing to compile")

    def find_versions(self) -> None:
        project = self.project
        pythons = (
            project.metadata.get("Requires-Python")
            or project.pyproject.get("project", {}).get("requires-python")
            or project.constant(project.setup_argument("python_requires"))
        )
        if re.search(r"3\.\d\d", str(pythons)):
            minors = re.sub(r"(3\.\d+)\.\d+", r"\1", condition(str(pythons)))
            self.recipe.put("when.python", re.sub(r">(?!=)", ">=", minors), f"it requires Python {pythons}")
        if not self.uses_torch:
            self.recipe.put("torch", False, "its build does not use torch")
            return
        for each in (each for each in project.dependencies() if normalized(each) == "torch" and ";" not in each):
            if allowed := condition(each):
                self.recipe.put("when.torch", allowed, f"it depends on {each}")
        if pinned := re.search(r"-std=(c\+\+1[147])", project.script_text):
            self.recipe.remarks.append(f"It pins {pinned[1]}, which cuwheel raises where the cell's torch needs more.")

    def find_build_requirements(self) -> None:
        project = self.project
        given = [*self.requires, *([] if "build-backend" in project.system else ["packaging", "setuptools", "wheel"])]
        declared = {normalized(each): each for each in project.dependencies()}
        for module, file in project.foreign_imports(project.scripts, project.root, with_functions=True).items():
            package = self.rules["packages"].get(module) or declared.get(normalized(module))
            if module in ["torch", "distutils"] or normalized(module) in given or package in given:
                continue
            if package:
                self.recipe.append("build.requires", package, f"{file} imports {module}")
            else:
                self.warn(f"{file} imports {module}; if the build needs that, add its package to build.requires")
        for name, package in self.rules["cmake_packages"].items():
            if re.search(rf"(?i)find_package\s*\(\s*{name}", self.cmake) and package not in given:
                self.recipe.append("build.requires", package, "its CMake files look for it")
        least = re.search(r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+(\d+)\.(\d+)", self.cmake)
        if least and "scikit-build-core" not in given:
            is_old = (int(least[1]), int(least[2])) < (3, 5)
            if is_old or "cmake" not in given:
                wanted = "cmake<4" if is_old else f"cmake>={least[1]}.{least[2]}"
                self.recipe.append("build.requires", wanted, f"it is written for CMake {least[1]}.{least[2]}")

    def find_switches(self) -> None:
        for file, script in self.project.scripts.items():
            for name, value in switches_in(script, self.rules).items():
                rule = rule_for(name, self.rules)
                if "needs_file" not in rule or self.native.named(rule["needs_file"]):
                    self.switches[name] = value
                    self.recipe.put(f"build.env.{name}", value, f"{file} may {rule['without_it']} without it")
        for name in re.findall(r'(?i)option\s*\(\s*(\w+)\s+"[^"]*"\s+OFF', self.cmake):
            if "scikit-build-core" in self.requires and rule_for(name, self.rules):
                self.recipe.put(f"build.config_settings.cmake.define.{name}", "ON", "CUDA is off by default")

    def find_downloads(self) -> None:
        project = self.project
        is_turned_off = any("ends_downloads" in rule_for(name, self.rules) for name in self.switches)
        files = [file for file in project.scripts if not is_turned_off and re.search(DOWNLOADS, project.text(file))]
        files += [file for file, text in project.cmake.items() if re.search(CMAKE_DOWNLOADS, text) and "://" in text]
        for file in (each for each in files if "/Modules/" not in each):
            self.warn(f"{file} may download something during the build; read it first")

    def find_edits(self) -> None:
        for edit in edits_for(self.native, self.rules, self.warn) if self.uses_torch else []:
            keys = {"regex": True, "code_only": True, "find": edit.find, "replace": edit.replace}
            for pattern in file_patterns(self.native, edit):
                self.recipe.append("edits", {"file": pattern} | keys, edit.reason)
            self.changes.append(
                f"{', '.join(edit.files)}, since {edit.reason}: it gets {edit.replace.removeprefix('${1}')}"
            )

    def find_dependencies(self) -> None:
        project, with_torch = self.project, self.rules["come_with_torch"]
        declared = list(map(normalized, project.dependencies()))
        for start in project.packages().values():
            base = (project.root / start).parent.parent
            files = project.reached_from(start, base, with_functions=False)
            for module, file in project.foreign_imports(files, base, with_functions=False).items():
                package = "torch" if module == "torch" and not self.uses_torch else self.rules["packages"].get(module)
                has_torch = self.uses_torch or "torch" in declared
                if package and package not in declared and not (has_torch and module in with_torch):
                    self.recipe.append("dependencies.add", package, f"{file} imports {module}")
                # The build files name the package's own compiled modules.
                named = [*declared, *with_torch, "torch", *re.findall(r"\w+", project.build_text)]
                if not package and module not in named and normalized(module) not in declared:
                    self.warn(f"{file} imports {module}; if no dependency has it, add its package to dependencies.add")
