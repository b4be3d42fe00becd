"""`cuwheel ci slurm`, on a real Slurm."""

import json
import os
import re

import pytest
from servers import running_slurm
from stand_ins import Proxy
from stores import OnGitea, pinned_recipe, write_config
from support import PURE, PYTHON, other_python, run, wait_until, write

# Stays in a stage for as long as a file of that name exists, and says which task it is.
HOLD = """
import os, time
job = next(
    dict(line.split("=", 1) for line in open(f"/proc/{{pid}}/environ").read().split("\\0") if "=" in line)
    for pid in [open(f"/proc/{{os.getppid()}}/stat").read().rsplit(")", 1)[1].split()[1]]
)
assert "GITEA_TOKEN" not in job
stage = job["SLURM_JOB_NAME"].split("-")[1]
if os.path.exists(hold := {folder!r} + "/hold-" + stage) and job["SLURM_ARRAY_TASK_ID"] == "0":
    open(hold + "-by-" + job["SLURM_ARRAY_JOB_ID"] + "_0", "w")
    time.sleep(300)
"""


@pytest.fixture(scope="module")
def slurm():
    with running_slurm() as variables:
        yield variables


def states(document):
    return {task["name"].split("/")[0]: task["state"] for job in document["jobs"] for task in job["tasks"]}


@pytest.mark.full
def test_a_sharded_matrix_survives_killed_tasks_and_ends_published(cuwheel, slurm, gitea):
    source = cuwheel.package(test={"suites": {"unit": {"run": "true"}}})
    write(source / "second.cu", "__global__ void second() {}\n")
    write(source / "steps.py", HOLD.format(folder=str(cuwheel.dir)) + (source / "steps.py").read_text())
    holds = [write(cuwheel.dir / f"hold-{stage}", "") for stage in ["warm", "build"]]
    cuwheel.env |= slurm
    with Proxy(gitea.url) as proxy:
        store = OnGitea(cuwheel, "v1", gitea, proxy)
        write_config(
            cuwheel,
            packages="tiny",
            matrix={"python": [PYTHON, other_python()]},
            shards=2,
            store=store.spec,
            ci={"cores": 2, "memory": "5GB"},
        )
        with cuwheel.running("ci", "slurm", "--dir", "shared 100% é", "--json") as process:
            for hold in holds:
                pattern = f"{hold.name}-by-*"
                wait_until(lambda pattern=pattern: any(cuwheel.dir.glob(pattern)) or process.poll() is not None)
                [task] = [file.name.split("-")[-1] for file in cuwheel.dir.glob(pattern)]
                hold.unlink()
                run("scancel", "--batch", "--signal=KILL", task, env=os.environ | slurm)
            out, errors = process.communicate()
        assert process.returncode == 0, errors
        assert "1 tasks were killed" in errors and re.search(r"\[4 of 4 done\] publish: done", errors)
        assert [task["name"][-7:] for task in json.loads(out)["jobs"][0]["tasks"]] == ["-1-of-2"]
        assert len(store.wheels()) == 2
        [log] = cuwheel.dir.glob("shared*/logs/build-*")
        assert re.findall(r"CUDA files: (\d+) compiled", log.read_text()) == ["0", "0"]
        assert cuwheel.json("ci", "slurm", "--dir", "shared 100% é")["jobs"] == []


@pytest.mark.full
def test_a_rerun_does_only_what_failed(cuwheel, slurm):
    marker = write(cuwheel.dir / "broken", "")
    cuwheel.pure_package(
        f"import os; assert not ('FRAGILE' in os.environ and os.path.exists({str(marker)!r}))", test={}
    )
    cuwheel.recipe("fragile", label="fragile", build={"env": {"FRAGILE": "1"}}, **PURE)
    cuwheel.env |= slurm
    command = ["ci", "slurm", "tiny", "fragile", "--store", "dir:public"]
    assert "submitting publish" not in cuwheel(*command, "--sbatch=--partition=none", status=1).stderr
    first = cuwheel.json(*command, status=1)
    assert states(first) == {"build tiny": "done", "test tiny": "done", "build fragile": "failed", "publish": "blocked"}
    assert not (cuwheel.dir / "public").exists()
    marker.unlink()
    assert states(cuwheel.json(*command, "--no-wait")) == {"build fragile": "submitted", "publish": "submitted"}
    assert cuwheel.json(*command)["jobs"] == []
    assert len(list(cuwheel.dir.glob("public/*.whl"))) == 2
    marker.touch()
    assert states(cuwheel.json("ci", "slurm", "fragile", "--force", status=1)) == {"build fragile": "failed"}
    assert states(cuwheel.json("ci", "slurm", "fragile", "--dry-run")) == {"build fragile": "planned"}


def test_a_dry_run_shows_resources_from_the_costs_and_changes_nothing(cuwheel):
    write(cuwheel.dir / "path/sinfo", "#!/bin/sh\nexit 1\n").chmod(0o755)
    estimate = {"files": "*.cu", "count": 12, "time": "10m", "memory": "1GB"}
    pinned_recipe(cuwheel, device_code="all", archs="9.0", build={"estimates": estimate})
    keys = {"sbatch": "--partition=cpu", "gpu_sbatch": "--gres=gpu:1", "ci": {"cores": 8, "memory": "64GB"}}
    write_config(cuwheel, packages="pkg", matrix={"torch": ["2.13.0", "2.14.1"]}, shards=4, store="dir:public", **keys)

    def commands():
        return [
            " ".join(job["command"])
            for job in cuwheel.json("ci", "slurm", "--dry-run", "--dir", "shared", "--sbatch=--account=lab")["jobs"]
        ]

    warm, build, test, publish = commands()
    assert "--array=0-7 --cpus-per-task=3 --time=45 --mem=4911M --partition=cpu --account=lab" in warm
    assert "--dependency=afterany:JOB1 --array=0-1 --cpus-per-task=8" in build
    assert "afterany:JOB2 " in test and "--partition=cpu --account=lab --gres=gpu:1" in test
    assert "afterany:JOB1:JOB2:JOB3 " in publish and "--partition=cpu --account=lab" in publish
    files = {f"{number}.cu": {"cuda": True, "seconds": 3600, "memory": 10**10} for number in range(4)}
    write(cuwheel.home / "costs/pkg.json", json.dumps({"format": 1, "complete": True, "files": files}))
    assert "--cpus-per-task=1 --time=145 --mem=11920M" in commands()[0]
    assert not (cuwheel.dir / "shared").exists()
    write_config(cuwheel, packages="pkg", matrix={"platform": ["linux_x86_64", "linux_aarch64"]})
    assert "pass --platform" in cuwheel.refusal("ci", "slurm", "--dry-run")
    assert "is cuwheel's to set" in cuwheel.refusal("ci", "slurm", "--sbatch=--array=1")
    assert "`ci slurm` takes no --check" in cuwheel.refusal("ci", "slurm", "--check")


@pytest.mark.full
def test_hidden_jobs_are_seen_and_a_cancelled_one_is_not_submitted_again(cuwheel, slurm):
    cuwheel.pure_package(HOLD.format(folder=str(cuwheel.dir)))
    write(cuwheel.dir / "hold-build", "")
    cuwheel.env |= slurm | {"SQUEUE_STATES": "PENDING", "SQUEUE_PARTITION": "other", "SQUEUE_USERS": "nobody"}
    with cuwheel.running("ci", "slurm", "tiny") as process:
        wait_until(lambda: any(cuwheel.dir.glob("hold-build-by-*")) or process.poll() is not None)
        [task] = [file.name.split("-")[-1] for file in cuwheel.dir.glob("hold-build-by-*")]
        assert process.poll() is None
        run("scancel", task, env=os.environ | slurm)
        _, errors = process.communicate()
    assert process.returncode == 1 and "once more" not in errors


def test_jobs_on_another_cluster_are_asked_for_there(cuwheel):
    """One node can't show a second cluster, so scripts answer as Slurm's programs do."""
    cuwheel.pure_package()
    queue = 'case "$*" in --clusters=big*) echo "CLUSTER: big"; cat queued;; esac'
    for name, script in {"sinfo": "exit 1", "sbatch": "echo Priority >queued; echo '7;big'", "squeue": queue}.items():
        write(cuwheel.dir / "path" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    command = ["ci", "slurm", "tiny", "--sbatch=--clusters=big", "--no-wait"]
    cuwheel(*command)
    assert "1 tasks for" in cuwheel.refusal(*command)
    write(cuwheel.dir / "queued", "")
    cuwheel(*command)


@pytest.mark.parametrize(
    ("node", "keys", "asked", "is_warned"),
    [(128000, {}, 21934, False), (18000, {}, 18000, True), (128000, {"ci": {"memory": "10GB"}}, 9536, True)],
)
def test_a_job_has_the_memory_for_its_largest_file_or_the_plan_says_so(cuwheel, node, keys, asked, is_warned):
    write(cuwheel.dir / "path/sinfo", f"#!/bin/sh\necho 'all* 32 {node} infinite'\n").chmod(0o755)
    estimate = {"files": "*.cu", "count": 8, "time": "10m", "memory": "20GB"}
    pinned_recipe(cuwheel, device_code="all", archs="9.0", build={"estimates": estimate})
    write_config(cuwheel, packages="pkg", **keys)
    said = cuwheel("ci", "slurm", "--dry-run")
    assert (f"--mem={asked}M" in said.stdout + said.stderr, "ci.memory" in said.stderr) == (True, is_warned)
