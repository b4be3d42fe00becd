"""The plugin ABI, with plugins compiled against the public header alone."""

import json
import shutil
from pathlib import Path

import pytest
from support import PURE, ROOT, member, record_of, run, write

OPTIONS = """.options = (const struct cw_option[]){
    { "fast", CW_BOOL, "true", NULL, "be fast", 0 },
    { "depth", CW_INT, "2", NULL, "how deep", 0 },
    { "mode", CW_STRING, "a", "a b", "which mode", 0 },
    { "dims", CW_SET, "32 64", "32 64 128", "head sizes", CW_TRIMS },
    { 0 } }"""


def test_hooks_and_services(cuwheel):
    hooks = r"""
        HOOK(patch) { return host->apply_patch(job, "add.patch"); }
        HOOK(trim) {
            host->left_out(job, "the rest");
            return host->edit(job, &(struct cw_edit){ "added", "(o)n(e)", "$2$1", 1, CW_REGEX, NULL }) ||
                   host->remove_glob(job, "*.cu");
        }
        HOOK(env) {
            const char *said;
            host->run(job, (const char *const[]){ "cat", "added", NULL }, &said);
            host->set_env(job, "FACTS", host->format(job, "%s %d %ld %s %d %s %d", said, host->option_bool(job, "fast"),
                          host->option_int(job, "depth"), host->option(job, "dims"),
                          host->option_has(job, "dims", "64"), host->cell(job, "version"),
                          host->when(job, "platform", "linux_*")));
            return 0;
        }
        HOOK(verify) { return *host->wheel_files(job, "*.txt") ? 0 : host->fail(job, "no text"); }
        HOOK(smoke) {
            return host->smoke_script(job, "skip.py", 0) || host->smoke_script(job, "skip.py", CW_NEEDS_GPU);
        }
    """
    folder = cuwheel.plugin(
        "demo", hooks, OPTIONS + ", .patch=patch, .trim=trim, .env=env, .verify=verify, .smoke=smoke"
    )
    write(folder / "add.patch", "--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+one\n")
    write(folder / "skip.py", "import os; print(os.environ['CUWHEEL_OPTIONS']); raise SystemExit(77)")
    steps = "import os; open('out/facts.txt', 'w').write(os.environ['FACTS'])"
    cuwheel.pure_package(
        steps, plugin="demo", options={"dims": [128, 32], "fast": "no"}, build={"env": {"FACTS": "lost"}}
    )
    cell = cuwheel.build("tiny")
    assert member(cell["wheel"], "facts.txt") == b"eo 0 2 32 128 0 1.0 1"
    assert "-1.0+trimmed-" in cell["wheel"]
    assert record_of(cell["wheel"])["left_out"] == ["kernel.cu", "the rest"]
    scripts = [check for check in cell["checks"] if check["name"] == "script skip.py"]
    assert [check["result"] for check in scripts] == ["skipped", "skipped"]
    assert json.loads(scripts[0]["detail"]) == {"fast": False, "depth": 2, "mode": "a", "dims": ["32", "128"]}
    cuwheel.pure_package("", plugin="demo")
    assert cuwheel.failure("tiny") == "plugin demo: no text"


def test_options_are_listed(cuwheel):
    cuwheel.plugin("demo", fields=OPTIONS)
    assert "dims: [32, 64]" in cuwheel("plugins").stdout
    [plugin] = cuwheel.json("plugins", "demo")["plugins"]
    assert [(o["name"], o["type"]) for o in plugin["options"]][::3] == [("fast", "bool"), ("dims", "set")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"dimz": 1}, "did you mean 'dims'?"),
        ({"fast": 3}, "true or false"),
        ({"depth": "deep"}, "whole number"),
        ({"depth": [1]}, "single value"),
        ({"mode": "c"}, "not one of: a b"),
        ({"dims": [32, 96]}, "'96' is not one of"),
        ({"dims": []}, "at least one"),
    ],
)
def test_options_are_validated(cuwheel, options, words):
    cuwheel.plugin("demo", fields=OPTIONS)
    message = cuwheel.refusal("build", cuwheel.recipe(plugin="demo", options=options))
    assert "tiny.yaml:11:" in message
    assert words in message


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ('"f", "absent", "", 1, 0, "marker"', "f: expected 'absent' once, found it 0 times"),
        ('"f", "twice", "", 1, 0, "done"', "f: expected 'twice' once, found it 2 times"),
        ('"f", "tw.ce", "", 3, CW_REGEX, NULL', "f: expected 'tw.ce' 3 times, found it 2 times"),
        ('"f", "absent", "", CW_SOME, 0, NULL', "at least once"),
        ('"g", "x", "", 1, 0, NULL', "can't edit g at 'x'"),
        ('"../lock", "x", "", 1, 0, NULL', "outside the source tree"),
        ('"f", "absent", "", 1, 0, "done"', None),
    ],
)
def test_edits_are_counted_even_if_the_plugin_ignores_the_result(cuwheel, edit, words):
    cuwheel.plugin(
        "demo", f"HOOK(patch) {{ host->edit(job, &(struct cw_edit){{ {edit} }}); return 0; }}", ".patch=patch"
    )
    write(cuwheel.dir / "tiny/f", "twice twice done")
    error = cuwheel.cell("source", cuwheel.recipe(plugin="demo"), status=1 if words else 0)["error"]
    assert words in error if words else error is None


@pytest.mark.parametrize(
    ("code", "fields"),
    [
        ("HOOK(trim) { return raise(SIGSEGV); }", ".trim=trim"),
        ("__attribute__((constructor)) static void load(void) { raise(SIGSEGV); }", ""),
    ],
)
def test_a_crashing_plugin_costs_one_cell(cuwheel, code, fields):
    cuwheel.plugin("crash", code, fields)
    cuwheel.pure_package()
    cuwheel.recipe("bad", plugin="crash", label="bad", **PURE)
    bad, good = cuwheel.json("build", "bad", "tiny", status=1)["cells"]
    assert (bad["status"], good["status"]) == ("failed", "built")
    assert "crashed" in bad["error"]
    assert "plugin crash" in bad["error"]


@pytest.mark.parametrize("version", ["2, .abi_minor = 0", "1, .abi_minor = 999"])
def test_other_abis_are_refused(cuwheel, version):
    cuwheel.plugin("demo", head=f".abi_major = {version}, .size = sizeof(struct cw_plugin)")
    assert "was built for plugin ABI" in cuwheel.refusal("build", cuwheel.recipe(plugin="demo"))


def test_fields_beyond_a_plugins_size_are_not_read(cuwheel):
    head = ".abi_major = 1, .size = offsetof(struct cw_plugin, trim)"
    cuwheel.plugin("demo", "HOOK(trim) { return -1; }", ".trim=trim", head)
    assert cuwheel.source(cuwheel.recipe(plugin="demo", source={"path": "."})).is_dir()


def test_broken_and_duplicate_plugins(cuwheel):
    folder = cuwheel.plugin("demo")
    shutil.copy(folder / "demo.so", folder.parent / "renamed.so")
    shutil.copy(folder / "demo.so", folder.parent / "demo.so")
    write(folder.parent / "junk.so", "junk")
    run("gcc", "-shared", "-x", "c", "/dev/null", "-o", folder.parent / "empty.so")
    errors = {plugin["name"]: plugin.get("error") for plugin in cuwheel.json("plugins", status=2)["plugins"]}
    assert "two plugins named demo" in errors["demo"]
    assert "calls itself 'demo'" in errors["renamed"]
    assert "junk.so" in errors["junk"]
    assert "does not export cw_plugin" in errors["empty"]
    assert errors["mamba_ssm"] is None


def test_code_and_data_are_in_the_key(cuwheel):
    folder = cuwheel.plugin("demo")
    cuwheel.package(plugin="demo")
    keys = [cuwheel.key("tiny")]
    write(folder / "README.md", "words")
    assert cuwheel.key("tiny") == keys[0]
    write(folder / "smoke.py", "")
    keys.append(cuwheel.key("tiny"))
    cuwheel.plugin("demo", fields='.summary = "other"')
    assert len({*keys, cuwheel.key("tiny")}) == 3


def test_a_new_folder_is_built_with_no_other_edit(cuwheel):
    tree = cuwheel.dir / "checkout"
    shutil.copytree(
        ROOT, tree, ignore=lambda folder, _: [".git", "build", "wheelhouse"] if Path(folder) == ROOT else []
    )
    run("cmake", "-S", tree, "-B", tree / "build", "-G", "Ninja")
    cuwheel.env["CUWHEEL_PLUGIN_PATH"] = str(cuwheel.dir / "found")
    digests = set()
    for summary in ["first", "second"]:
        fields = f'CW_PLUGIN_HEAD, .name = "fresh", .summary = "{summary}"'
        code = f"CW_EXPORT const struct cw_plugin cw_plugin = {{ {fields} }};"
        write(tree / "plugins/fresh/plugin.c", f"#include <cuwheel/plugin.h>\n{code}\n")
        run("cmake", "--build", tree / "build", "--target", "plugin_fresh")
        shutil.copytree(tree / "build/lib/cuwheel/plugins/fresh", cuwheel.dir / "found/fresh", dirs_exist_ok=True)
        [plugin] = cuwheel.json("plugins", "fresh")["plugins"]
        assert plugin["summary"] == summary
        digests.add(plugin["digest"])
    assert len(digests) == 2


def test_the_config_names_plugin_folders_and_a_plugin_brings_its_recipes(cuwheel):
    folder = cuwheel.plugin("demo")
    del cuwheel.env["CUWHEEL_PLUGIN_PATH"]
    cuwheel.pure_package()
    recipe = cuwheel.recipe("brought", plugin="demo", source={"path": str(cuwheel.dir / "tiny")}, **PURE)
    assert "no plugin is named 'demo'" in cuwheel.refusal("recipes", "brought")
    write(cuwheel.dir / "cuwheel.yaml", "packages: brought\nplugins: [plugin]\n")
    assert f"{cuwheel.dir}/plugin, which does not exist" in cuwheel.refusal("build")

    write(cuwheel.dir / "cuwheel.yaml", "packages: brought\nplugins: plugins\n")
    key = cuwheel.key()
    (folder / "recipes").mkdir()
    recipe.rename(folder / "recipes/brought.yaml")
    assert cuwheel.build()["key"] == key
    assert "brought" in cuwheel("recipes").stdout and "demo" in cuwheel("plugins").stdout
    cuwheel("verify", *cuwheel.out.glob("*.whl"), "--recipe", "brought")

    write(cuwheel.dir / "cuwheel.yaml", "packages: [")
    assert "cuwheel.yaml:2" in cuwheel("recipes").stderr


def test_a_recipe_that_extends_its_namesake_passes_over_its_own_copy(cuwheel):
    write(cuwheel.plugin("demo") / "recipes/mamba-ssm.yaml", "extends: mamba-ssm\nlabel: stale\n")
    write(cuwheel.dir / "recipes/mamba-ssm.yaml", "extends: mamba-ssm\n")
    assert cuwheel.json("recipes", "mamba-ssm")["recipes"][0]["label"] is None
