"""A build backend with no requirements, for the pure package that facts.json describes."""

import importlib
import json
import zipfile
from pathlib import Path

FACTS = json.loads(Path("facts.json").read_text())
MODULE = FACTS["name"].replace("-", "_")
INFO = f"{MODULE}-{FACTS['version']}.dist-info"
METADATA = f"Metadata-Version: 2.1\nName: {FACTS['name']}\nVersion: {FACTS['version']}\n" + "".join(
    f"Requires-Dist: {each}\n" for each in FACTS["dependencies"]
)


def get_requires_for_build_wheel(config_settings=None):
    return FACTS["asks_for"]


def prepare_metadata_for_build_wheel(metadata_directory, config_settings=None):
    Path(metadata_directory, INFO).mkdir()
    Path(metadata_directory, INFO, "METADATA").write_text(METADATA)
    return INFO


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    against = {name: importlib.import_module(name).VERSION for name in FACTS["imports"]}
    name = f"{MODULE}-{FACTS['version']}-py3-none-any.whl"
    code = f"VERSION = {FACTS['version']!r}\nBUILT_AGAINST = {against}\n{Path('code.py').read_text()}"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        wheel.writestr(f"{MODULE}.py", code)
        wheel.writestr(f"{INFO}/METADATA", METADATA)
        wheel.writestr(f"{INFO}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n")
        wheel.writestr(f"{INFO}/RECORD", "")
    return name
