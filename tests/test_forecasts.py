"""A forecast counts the files that a recipe's options leave."""

import json

import pytest
from support import write

KNOBS = """.options = (const struct cw_option[]){
    { "sizes", CW_SET, "1 2 4", "1 2 4" }, { "extra", CW_BOOL, "true" }, { "mode", CW_STRING, "a" }, { 0 } }"""
ONE_CORE = ["--jobs", "1", "--memory", "100GB"]


def forecast(cuwheel, recipe, *flags, **options):
    """Seconds on one core, and the memory of the largest file."""
    settings = [f"--set=options.{name}={json.dumps(value)}" for name, value in options.items()]
    [cell] = cuwheel.plan(recipe, *ONE_CORE, *flags, *settings)
    return cell["seconds"], cell["memory"]


def test_each_kind_of_option_leaves_its_share(cuwheel):
    rows = [
        {"count": 6, "time": "1000s", "options": {"sizes": [1, 2], "extra": [False, True]}},
        {"time": "300s", "options": {"sizes": [1, 2, 4]}},
        {"time": "20s", "memory": "2GB", "options": {"extra": True, "mode": ["a", "b"]}},
        {"time": "1s"},
    ]
    cuwheel.plugin("knobs", fields=KNOBS)
    cuwheel.package(plugin="knobs", build={"estimates": [{"files": "*.cu", "memory": "1GB"} | row for row in rows]})
    write(cuwheel.dir / "recipes/trim.yaml", "extends: tiny\noptions: {sizes: [1]}\n")
    small, large = 1_050_000_000, 2_100_000_000
    assert forecast(cuwheel, "tiny") == forecast(cuwheel, "tiny", mode="b") == (6321, large)
    assert forecast(cuwheel, "trim") == (3121, large)
    assert forecast(cuwheel, "trim", extra=False) == (1601, small)
    assert forecast(cuwheel, "trim", sizes=[4], mode="c") == (101, small)

    cuwheel.package(plugin="knobs", build={"estimates": rows[3] | {"files": "*", "memory": "1GB", "options": {"x": 1}}})
    assert "the plugin knobs has no option 'x'" in cuwheel.refusal("plan", "tiny")


def test_what_the_whole_build_took_is_not_the_forecast_of_a_trim(cuwheel):
    cuwheel.plugin("knobs", fields=KNOBS)
    row = {"files": "*.cu", "count": 3, "time": "10s", "memory": "1GB", "options": {"sizes": [1, 2, 4]}}
    cuwheel.package(plugin="knobs", build={"estimates": row})
    files = {f"{size}.cu": {"cuda": True, "seconds": 500.0, "memory": 1000} for size in [1, 2, 4]}
    write(cuwheel.home / "costs/tiny.json", json.dumps({"format": 1, "complete": True, "files": files}))
    assert [forecast(cuwheel, "tiny")[0], forecast(cuwheel, "tiny", sizes=[2])[0]] == [1500, 10]


@pytest.mark.parametrize(
    ("recipe", "options", "seconds"),
    [
        ("flash-attn", {}, 12 * 1375 + 41),
        ("flash-attn", {"dtypes": ["fp16"], "head_dims": [64, 256]}, 2 * 1375 + 41),
        ("flash-attn", {"backward": False, "splitkv": False, "causal": "only"}, 12 * 170 + 41),
        ("flash-attn-train", {}, 2 * 475 + 760 + 47),
        ("flash-attn-train", {"head_dims": [128]}, 475 + 400 + 47),
        ("flash-attn-3", {}, 10 * 500 + 88 * 180 + 132 * 240 + 280),
        ("flash-attn-3", {"dtypes": ["bf16"], "head_dims": [128], "paged_kv": False}, 500 + 6 * 240 + 280),
        ("flash-attn-3-train", {}, 225 + 270 + 225 + 185 + 126),
        ("mamba-ssm", {"dtypes": ["bf16"], "complex": False}, 88 + 48 + 25),
        ("causal-conv1d", {"dtypes": ["bf16"]}, 135 + 11 + 25),
    ],
)
def test_trims_of_the_bundled_recipes(cuwheel, recipe, options, seconds):
    cell = ["--archs", "9.0a" if "-3" in recipe else "9.0", "--python", "3.12", "--torch", "2.13.0", "--cuda", "13.0"]
    assert forecast(cuwheel, recipe, *cell, **options)[0] == seconds
