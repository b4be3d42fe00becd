"""A build backend with no requirements: runs steps.py, then packs the folder `out` as tiny 1.0."""

import runpy
import zipfile
from pathlib import Path


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    Path("out").mkdir(exist_ok=True)
    facts = runpy.run_path("steps.py", {"SETTINGS": config_settings})
    metadata = "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n" + facts.get("METADATA", "")
    name = "tiny-1.0-py3-none-any.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for file in sorted(Path("out").rglob("*")):
            wheel.write(file, file.relative_to("out"))
        wheel.writestr("tiny-1.0.dist-info/METADATA", metadata)
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    return name
