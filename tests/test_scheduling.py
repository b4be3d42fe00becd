"""The queue with real processes, and what is learned from them. unit/admission.c has the cases of its policy."""

import contextlib
import itertools
import json
import re
import shutil
import sys
import time
from pathlib import Path

import pytest
from support import NVCC, PYTHON, edit, other_python, wait_until, write

# Real compilers can't be told how much memory to take. Each source's first line says what this one does first.
COMPILER = """#!{python} -S
import os, signal, sys, time
source = next((word for word in sys.argv if word.endswith(".c") and "-c" in sys.argv), None)
if source:
    name, orders = os.path.basename(source), dict(word.split("=") for word in open(source).readline().split()[1:])
    def say(what):
        with open("{diary}", "a") as diary:
            diary.write(what + " " + name + "\\n")
    say("start")
    held = b"x" * (int(orders.get("mb", 1)) * 1_000_000)
    if open("{diary}").read().count("start " + name) <= int(orders.get("dies", 0)):
        say("end")
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(float(orders.get("seconds", 0)))
    while "awaits" in orders and orders["awaits"] not in open("{diary}").read():
        time.sleep(0.05)
    say("end")
os.execv("{gcc}", ["{gcc}", *sys.argv[1:]])
"""
NINJA = """
    import glob, subprocess
    sources = sorted(glob.glob("*.c"))
    with open("build.ninja", "w") as file:
        file.write("rule cc\\n command = gcc -fPIC -c $in -o $out\\nrule ld\\n command = gcc -shared $in -o $out\\n")
        file.writelines(f"build {name}.o: cc {name}\\n" for name in sources)
        file.write("build out/libtiny.so: ld " + " ".join(name + ".o" for name in sources) + "\\n")
    subprocess.run(["ninja", "-j", "100"], check=True)
"""
# Holds a cell's build until another has come as far.
MEET = """import glob, os, time
open({folder!r} + "/came-%d" % os.getpid(), "w")
limit = time.time() + 60
while len(glob.glob({folder!r} + "/came-*")) < 2 and time.time() < limit:
    time.sleep(0.05)
"""


class Project:
    def __init__(self, cuwheel, files, **keys):
        self.diary = write(cuwheel.dir / "diary", "")
        script = COMPILER.format(python=sys.executable, diary=self.diary, gcc=shutil.which("gcc"))
        cuwheel.env["CC"] = write(cuwheel.dir / "stand-in-cc", script)
        cuwheel.env["CC"].chmod(0o755)
        self.source = cuwheel.package(steps=NINJA, cuda=False, **keys)
        for name, orders in files.items():
            write(self.source / f"{name}.c", f"// {orders}\nint {name};\n")

    def moments(self):
        """The files that were running, after each start and end. A restart ends the try before it."""
        running = set()
        for what, name in map(str.split, self.diary.read_text().splitlines()):
            running = running | {name[:-2]} if what == "start" else running - {name[:-2]}
            yield running

    def starts(self):
        return re.findall(r"start (\w+)", self.diary.read_text())


def estimates(**seconds):
    return [{"files": f"{name}.c", "time": span, "memory": "50MB"} for name, span in seconds.items()]


@pytest.mark.full
def test_the_budget_holds_and_a_killed_file_is_retried_alone(cuwheel):
    files = {f"f{number}": "mb=300 seconds=0.3" for number in range(8)} | {"f3": "mb=300 seconds=0.3 dies=1"}
    project = Project(cuwheel, files)
    document = cuwheel.json("build", "tiny", "--memory", "1GB", "--jobs", 8)
    moments = list(project.moments())
    assert max(map(len, moments)) in [2, 3] and 300e6 < document["peak_memory"] < 1e9
    second_try = [
        at for at, running in enumerate(moments) if "f3" in running and (at == 0 or "f3" not in moments[at - 1])
    ][1]
    assert moments[second_try : second_try + 2] == [{"f3"}, set()]
    assert (
        "f3.c was killed, most likely for lack of memory, and run again alone"
        in Path(document["cells"][0]["log"]).read_text()
    )


def test_a_file_that_is_killed_again_fails_with_memory_as_the_cause(cuwheel):
    project = Project(cuwheel, {"doomed": "dies=9"})
    assert "doomed.c ran out of memory" in cuwheel.failure("tiny")
    assert project.starts() == ["doomed"] * 2


@pytest.mark.full
def test_a_real_compiler_whose_program_is_killed(cuwheel):
    """nvcc reports that in words, and not by its own status."""
    marker = cuwheel.dir / "once"
    die_once = f'case "$*" in *cudafe1*) mkdir {marker} 2>/dev/null && kill -9 $$;; esac'
    script = f'#!/bin/sh\n{die_once}\nexec {shutil.which("g++")} "$@"\n'
    write(cuwheel.dir / "wrapped-g++", script).chmod(0o755)
    cuwheel.package()
    cell = cuwheel.build("tiny", env={"CXX": cuwheel.dir / "wrapped-g++"})
    assert "kernel.cu was killed" in Path(cell["log"]).read_text()


@pytest.mark.full
def test_wrong_estimates_are_caught_and_then_learned(cuwheel):
    files = {"first": "mb=300 seconds=3", "second": "mb=300 seconds=3"}
    project = Project(cuwheel, files, build={"estimates": estimates(first="9s", second="1s")})
    flags = ["tiny", "--memory", "500MB", "--jobs", 2]
    log = Path(cuwheel.build(*flags)["log"]).read_text()
    [stopped] = re.findall(r"(\w+)\.c was stopped to keep memory within 500.0 MB", log)
    assert sorted(project.starts()) == sorted([*files, stopped])

    write(project.diary, "")
    for name in files:
        edit(project.source / f"{name}.c", "seconds=3", "seconds=0.5")
    cuwheel.build(*flags)
    assert max(map(len, project.moments())) == 1
    assert re.search(
        r"2 files take about \d+ s from an empty cache; the largest needs 3\d\d", cuwheel("doctor", "tiny").stdout
    )
    [cell] = cuwheel.plan("tiny", "--force")
    assert 300e6 < cell["memory"] < 400e6 and cell["seconds"] is not None


def test_the_longest_start_first_and_small_ones_fill_the_gaps(cuwheel):
    sizes = {"a": ("1s", "100MB"), "b": ("50s", "600MB"), "c": ("90s", "600MB"), "d": ("2s", "100MB")}
    rows = [{"files": f"{name}.c", "time": span, "memory": memory} for name, (span, memory) in sizes.items()]
    project = Project(cuwheel, dict.fromkeys(sizes, "") | {"c": "awaits=a.c"}, build={"estimates": rows})
    cuwheel.build("tiny", "--memory", "1GB", "--jobs", 2)
    assert (sorted(project.starts()[:2]), project.starts()[2:]) == (["c", "d"], ["a", "b"])


@pytest.mark.full
def test_a_slow_look_into_the_cache_does_not_cost_the_longest_file_its_memory(cuwheel):
    rows = [{"files": f"{name}.c", "time": span, "memory": "600MB"} for name, span in [("a", "5s"), ("b", "90s")]]
    project = Project(cuwheel, {"a": "", "b": ""}, build={"estimates": rows})
    slow = f'#!/bin/sh\ncase "$*" in *b.c*) sleep 0.5;; esac\nexec {shutil.which("ccache")} "$@"\n'
    write(cuwheel.dir / "path/ccache", slow).chmod(0o755)
    cuwheel.build("tiny", "--memory", "1GB", "--jobs", 2)
    assert project.starts() == ["b", "a"]


def test_a_failure_does_not_wait_for_the_files_in_the_queue(cuwheel):
    project = Project(cuwheel, {f"f{number}": "" for number in range(8)}, build={"estimates": estimates(broken="1h")})
    write(project.source / "broken.c", "// seconds=2\nint a = mistake;\n")
    assert "mistake" in cuwheel.failure("tiny", "--jobs", 1)
    assert project.starts() == ["broken"]


def test_cells_overlap_and_compile_each_object_once(cuwheel):
    project = Project(cuwheel, {"shared": "seconds=2", "other": "seconds=1"}, build={"disk": "1MB"})
    edit(project.source / "steps.py", "import glob", MEET.format(folder=str(cuwheel.dir)) + "import glob")
    flags = ["--python", f"{PYTHON},{other_python()}", "--jobs", 4, "--memory", "16GB", "--trace", "trace.json"]
    cells = cuwheel.json("build", "tiny", *flags)["cells"]
    assert sorted(project.starts()) == ["other", "shared"]
    assert sorted(file["reused"] for cell in cells for file in cell["files"]) == [False, False, True, True]

    events = json.loads((cuwheel.dir / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    first, second = sorted((span["ts"], span["ts"] + span["dur"]) for span in spans if span["name"] == "compile")
    assert second[0] < first[1]
    assert all(span["args"]["peak_memory"] > 1e6 for span in spans if span["name"].endswith(".c"))
    assert max(event["args"]["bytes"] for event in events if event["name"] == "memory") > 1e6
    for _, lane in itertools.groupby(
        sorted(spans, key=lambda span: (span["tid"], span["ts"])), lambda span: span["tid"]
    ):
        assert all(x["ts"] + x["dur"] <= y["ts"] for x, y in itertools.pairwise(lane))


def test_a_file_that_reads_pythons_headers_is_not_shared(cuwheel):
    project = Project(cuwheel, {"version": "seconds=1"})
    write(project.source / "version.c", "// seconds=1\n#include <patchlevel.h>\nint minor = PY_MINOR_VERSION;\n")
    edit(project.source / "steps.py", "gcc -fPIC", 'gcc -I" + __import__("sysconfig").get_path("include") + " -fPIC')
    cuwheel.recipe("twin", label="twin", cuda=False)
    cuwheel.json("build", "tiny", "twin", "--python", f"{PYTHON},{other_python()}", "--jobs", 4)
    assert project.starts() == ["version"] * 2


def folders_that_compile(cuwheel, name):
    folders = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if name in (process / "cmdline").read_bytes():
                folders.add((process / "cwd").readlink())
    return {folder for folder in folders if folder.is_relative_to(cuwheel.home.resolve())}


@pytest.mark.full
def test_two_runs_share_the_machine_and_a_dead_one_holds_nothing(cuwheel):
    project = Project(
        cuwheel, {"hog": "awaits=never"}, build={"estimates": [{"files": "*", "time": "1s", "memory": "900TB"}]}
    )
    with cuwheel.running("build", "tiny") as first:
        wait_until(project.starts)
        edit(project.source / "hog.c", "awaits=never", "")
        with cuwheel.running("build", "tiny") as second:
            wait_until(lambda: len(folders_that_compile(cuwheel, b"hog.c")) == 2)
            time.sleep(1)  # in which it would start
            assert project.starts() == ["hog"]
            first.kill()
            second.communicate()
    assert (second.returncode, project.starts()) == (0, ["hog"] * 2)


@pytest.mark.full
def test_idle_cores_become_nvccs_threads(cuwheel):
    cuwheel.package(archs="8.0;8.9;9.0+PTX", build={"job_memory": "300MB"})
    assert [file["threads"] for file in cuwheel.build("tiny", "--jobs", 8)["files"]] == [3]


def test_progress_and_the_closing_summary(cuwheel):
    Project(cuwheel, {"quick": "", "slow": "seconds=1"}, build={"estimates": estimates(quick="1m", slow="9m")})
    assert "compiling takes about 10 min" in cuwheel("plan", "tiny", "--jobs", 1).stdout
    errors = cuwheel("build", "tiny", "--jobs", 1).stderr
    assert re.search(r"compile, \d of 2 files done, 0 reused, about \d+ min left", errors)
    assert re.search(r"The slowest:\n.* slow\.c\n.* quick\.c\n", errors)


@pytest.mark.full
def test_progress_gives_no_time_without_a_forecast(cuwheel):
    """The files of a build that was cut short say nothing of those that follow."""
    Project(cuwheel, {"quick": "", "slow": "seconds=13"})  # past the pause between two lines of progress
    learned = {name: {"cuda": False, "memory": 10**7, "seconds": 600} for name in ["quick.c", "slow.c"]}
    write(cuwheel.home / "costs/tiny.json", json.dumps({"format": 1, "complete": False, "files": learned}))
    assert "compile, 1 file done, 0 reused; now slow.c" in cuwheel("build", "tiny", "--jobs", 2).stderr


def test_a_failure_that_the_build_tolerates_cancels_nothing(cuwheel):
    project = Project(cuwheel, {f"f{number}": "" for number in range(4)})
    edit(project.source / "steps.py", "command = gcc -fPIC", "command = gcc -no-such-flag -c $in -o $out || gcc -fPIC")
    assert cuwheel.build("tiny", "--jobs", 1)["compiles"]["host"]["compiled"] == 4


def test_assembly_and_cubins_wait_their_turn_too(cuwheel):
    project = Project(cuwheel, {f"f{number}": "seconds=0.3" for number in range(3)})
    edit(project.source / "steps.py", "command = gcc -fPIC", "command = gcc -S -c $in -o $out.s && gcc -fPIC")
    cuwheel.build("tiny", "--jobs", 1)
    assert (len(project.starts()), max(map(len, project.moments()))) == (6, 1)


@pytest.mark.full
def test_cells_leave_room_for_the_largest_file(cuwheel):
    Project(cuwheel, {"large": ""}, build={"estimates": [{"files": "*", "time": "1s", "memory": "6GB"}]})
    cuwheel(
        "build",
        "tiny",
        "--python",
        f"{PYTHON},{other_python()}",
        "--jobs",
        8,
        "--memory",
        "7GB",
        "--trace",
        "trace.json",
    )
    events = json.loads((cuwheel.dir / "trace.json").read_text())["traceEvents"]
    steps = [
        event["name"] for event in sorted(events, key=lambda event: event["ts"]) if event["name"] in ["fetch", "record"]
    ]
    assert steps == ["fetch", "record"] * 2


# nvcc's shape in memory: for each arch a slow rise to a peak, and then a stretch with a third of that.
PEAKING = """#!{python} -S
import os, sys, time
def say(what):
    open("{diary}", "a").write(what + " " + name + "\\n")
def is_awaited_there():
    words = open("{diary}").read().split()
    return "peak" in words[-2:-1] and words[-1] == "b" or "pid" in words and ") T" in open(
        "/proc/%s/stat" % words[words.index("pid") + 1]).read()
if source := next((word for word in sys.argv if word.endswith(".cu") and "-c" in sys.argv), None):
    name = os.path.basename(source)[0]
    if name == "b":
        say("pid %d" % os.getpid())
    for arch in [word for word in sys.argv if word.startswith("-gencode")]:
        held = []
        while len(held) < 120:
            held.append(b"x" * 5_000_000)
            time.sleep(0.02 if name == "b" else 0)
        say("peak")
        time.sleep(1)
        del held[40:]
        say("rest")
        time.sleep(1)
    limit = time.time() + 60
    while name == "a" and not is_awaited_there() and time.time() < limit:
        time.sleep(0.05)
    say("end")
    os.execv("{gcc}", ["{gcc}", "-x", "c", "-c", source, *sys.argv[sys.argv.index("-MD") :]])
os.execv("{nvcc}", ["{nvcc}", *sys.argv[1:]])
"""


@pytest.mark.full
def test_a_file_starts_after_anothers_last_peak_and_is_paused_until_that_ends(cuwheel):
    diary, toolkit = write(cuwheel.dir / "diary", ""), cuwheel.dir / "toolkit"
    script = PEAKING.format(python=sys.executable, diary=diary, gcc=shutil.which("gcc"), nvcc=NVCC)
    write(toolkit / "bin/nvcc", script).chmod(0o755)
    rows = [{"files": f"{name}.cu", "time": span, "memory": "610MB"} for name, span in [("a", "9s"), ("b", "8s")]]
    steps = NINJA.replace("*.c", "?.cu").replace("gcc -fPIC -c", "nvcc -c")
    source = cuwheel.package(steps=steps, archs="8.0;9.0", build={"estimates": rows})
    for name in "ab":
        write(source / f"{name}.cu", f"int {name};\n")
    cuwheel("build", "tiny", "--memory", "800MB", "--jobs", 2, env={"CUDA_HOME": toolkit}, status=None)
    order = [re.sub(r"pid \d+", "start", line) for line in diary.read_text().splitlines()]
    assert order[:7] == ["peak a", "rest a", "peak a", "rest a", "start b", "end a", "peak b"]
    assert order.count("start b") == 1


@pytest.mark.full
def test_doctor_says_when_estimates_were_made_for_other_options(cuwheel):
    def is_warned(recipe, *flags):
        [detail] = [c["detail"] for c in cuwheel.cell("doctor", recipe, *flags)["checks"] if c["name"] == "forecast"]
        return "for other options" in detail

    estimates = {"estimates": {"files": "*.cu", "time": "1m", "memory": "1GB"}}
    cuwheel.plugin("knobs", fields='.options = (const struct cw_option[]){ { "fast", CW_BOOL, "true" }, { 0 } }')
    cuwheel.package(plugin="knobs", options={"fast": True}, build=estimates)
    write(cuwheel.dir / "recipes/trim.yaml", "extends: tiny\noptions: {fast: false}\n")
    write(cuwheel.dir / "recipes/labelled.yaml", "extends: trim\nlabel: mine\n")
    assert [is_warned(each) for each in ["tiny", "trim", "labelled"]] == [False, True, True]
    assert is_warned("tiny", "--set", "options=null")
    assert not is_warned("trim", "--set", f"build={estimates}")
