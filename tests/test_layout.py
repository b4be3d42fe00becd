"""The rules of docs/explanation/architecture.md."""

import re

from support import ROOT

LAYERS = ["base", "os", "net", "wheel", "config", "spec", "source", "plugin", "env", "launcher", "verify", "stages"]
LAYERS += ["suite", "kit", "store", "plan", "run", "ci", "cli"]


def test_folders_depend_only_on_those_below():
    for file in (ROOT / "core").glob("*/*.[ch]"):
        for used in re.findall(r'#include "(\w+)/', file.read_text()):
            assert LAYERS.index(used) <= LAYERS.index(file.parent.name), f"{file} includes {used}"


def test_yaml_nodes_stay_in_config():
    files = [file for file in (ROOT / "core").glob("*/*.[ch]") if file.parent.name != "config"]
    assert [file for file in files if re.search(r"\bstruct node\b|\bnode_\w+\(", file.read_text())] == []


def test_the_core_names_no_upstream():
    names = [path.parent.name for path in ROOT.glob("plugins/*/plugin.c")]
    pattern = re.compile("|".join(name.replace("_", ".?") for name in names), re.IGNORECASE)
    files = [file for file in (ROOT / "core").rglob("*") if file.suffix in [".c", ".h", ".py"]]
    assert [file for file in files if pattern.search(file.read_text())] == []
