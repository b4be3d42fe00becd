"""Reads a package's source without running it, and prints as JSON what a first recipe needs: survey FOLDER REQUEST.

REQUEST is JSON with the recipe's `source` and `archs`, the `rules` of recipes/known/add.yaml, and the `name` and
`version` if they are known. `known` is the package's row of recipes/known/sources.yaml, or is empty.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from findings import Findings
from identity import name_of, version_of
from project import Project
from recipe import Recipe


def survey(root: Path, request: dict[str, Any]) -> dict[str, Any]:
    project = Project(root, request["known"].get("subdir"))
    name = request.get("name") or name_of(project)
    version = request.get("version") or version_of(project, request["source"].get("ref", ""))
    if not name or not version:
        sys.exit(f"can't read the package's {'version' if name else 'name'}; give NAME==VERSION beside the flag")
    recipe = Recipe()
    findings = Findings(project, recipe, request["source"], request["rules"])
    recipe.put("name", name)
    recipe.put("version", version)
    for key, value in request["source"].items():
        recipe.put(f"source.{key}", value)
    source_alone = recipe.text()
    findings.find_all(request["archs"])
    for variable, value in request["known"].get("env", {}).items():
        recipe.put(f"build.env.{variable}", value, "it leaves out its kernels without it")
    return {
        "name": name,
        "version": version,
        "recipe": recipe.text(),
        "source_alone": source_alone,
        "warnings": findings.warnings,
        "changes": findings.changes,
        "modules": findings.modules,
        "switches": [f"{key}={value}" for key, value in findings.switches.items()],
        "cuda_files": len(project.kernels),
        "uses_torch": findings.uses_torch,
    }


if __name__ == "__main__":
    print(json.dumps(survey(Path(sys.argv[1]), json.loads(sys.argv[2]))))
