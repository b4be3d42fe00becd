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


def test_every_recipe_key_is_in_the_manual():
    manual = (ROOT / "docs/reference/recipes.md").read_text() + (ROOT / "docs/reference/suites.md").read_text()
    keys = re.findall(r'^\t(?:[A-Z_]+\(|\{ \.key = )"(\w+)"', (ROOT / "core/config/keys.c").read_text(), re.MULTILINE)
    assert len(keys) > 40
    assert [key for key in keys if not re.search(rf"[`.]{key}[`.]", manual)] == []


def test_every_key_of_a_wheelhouse_is_in_the_manual():
    manual = (ROOT / "docs/reference/wheelhouse.md").read_text() + (ROOT / "docs/reference/ci.md").read_text()
    keys = re.findall(r'^\t(?:[A-Z_]+\(|\{ \.key = )"(\w+)"', (ROOT / "core/config/config.c").read_text(), re.MULTILINE)
    assert len(keys) > 20
    assert [key for key in keys if not re.search(rf"[`.]{key}[`.]", manual)] == []


def test_links_in_the_manual_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/README.md")]
    for page in pages:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page}: {file}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    assert [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in pages[0].read_text()] == []
