"""The queue with real processes, and what is learned from them. unit/admission.c has the cases of its policy.

No test here depends on how long anything takes. The compilers do what the test tells them, and the test waits until
the queue has taken that in.
"""

import contextlib
import itertools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from stores import write_config
from support import NVCC, PROGRAM, PYTHON, QUICK_NVCC, edit, other_python, wait_until, write
from wheelhouses import add_package, built_against, public_index

MB = 1_000_000

# Real compilers can't be told how much memory to take, or when to end. This one writes a diary, and reads orders in it.
COMPILER = """#!{python} -S
import mmap, os, signal, sys, time
source = next((word for word in sys.argv if word.endswith((".c", ".cu")) and "-c" in sys.argv), None)
if source and (orders := open(source).readline().split())[:1] == ["//"]:
    name, held = os.path.basename(source).split(".")[0], []
    def say(what):
        with open("{diary}", "a") as diary:
            diary.write(" ".join([what, name, str(os.getpid())]) + "\\n")
    def hold(megabytes):
        del held[megabytes:]
        while len(held) < megabytes:  # Unlike the heap, a mapping goes back to the system when it is freed.
            held.append(mmap.mmap(-1, 1_000_000, mmap.MAP_PRIVATE))
            held[-1].write(b"x" * 1_000_000)
    say("start")
    hold(300 if "large" in orders else 1)
    say("holds")
    while "waits" in orders:
        told = [line.split() for line in open("{diary}") if line.endswith("\\n")]
        if ["die", name, str(os.getpid())] in told:
            orders.append("dies")
        if "dies" in orders or ["go", name] in told or ["go", "all"] in told:
            break
        for words in [words for words in told if words[:2] == ["hold", name]][-1:]:
            hold(int(words[2]))
        time.sleep(0.02)
    say("end")
    if "dies" in orders:
        os.kill(os.getpid(), signal.SIGKILL)
os.execv("{real}", ["{real}", *sys.argv[1:]])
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
# Without ninja, the queue does not wait for more files to arrive, so a file that waits has been refused.
IN_TURN = """
    import glob, subprocess
    for name in sorted(glob.glob("*.c")):
        subprocess.run(["gcc", "-fPIC", "-c", name, "-o", name + ".o"], check=True)
    subprocess.run(["gcc", "-shared", *glob.glob("*.o"), "-o", "out/libtiny.so"], check=True)
"""
# This file takes a core before ninja starts, and keeps it until the test has seen ninja's files arrive.
USHER = """
    import subprocess, time
    usher = subprocess.Popen(["gcc", "-fPIC", "-c", "first/usher.c", "-o", "usher.o"])
    while "start usher" not in open({diary!r}).read():
        time.sleep(0.02)
"""


class Project:
    """A package whose compiler obeys the first line of each file: `large`, `waits` or `dies`."""

    def __init__(self, cuwheel, files, steps=NINJA, cuda=False, **keys):
        self.cuwheel, self.diary, self.errors = cuwheel, write(cuwheel.dir / "diary", ""), cuwheel.dir / "errors"
        program = cuwheel.dir / ("toolkit/bin/nvcc" if cuda else "stand-in-cc")
        script = COMPILER.format(python=sys.executable, diary=self.diary, real=NVCC if cuda else shutil.which("gcc"))
        write(program, script).chmod(0o755)
        cuwheel.env |= {"CUDA_HOME": program.parents[1]} if cuda else {"CC": program}
        self.source = cuwheel.package(steps=steps, **{"cuda": None if cuda else False} | keys)
        for name, orders in files.items():
            code = f"__global__ void {name}() {{}}" if cuda else f"int {name};"
            write(self.source / f"{name}.{'cu' if cuda else 'c'}", f"// {orders}\n{code}\n")

    @contextlib.contextmanager
    def building(self, *arguments, status=0):
        """Afterwards it lets all compilers end, and keeps the build's JSON as `document`."""
        with (
            self.errors.open("w") as errors,
            self.cuwheel.running("build", *arguments, "--json", stderr=errors) as build,
        ):
            yield build
            self.tell("go all")
            self.document = json.loads(build.communicate()[0])
        assert build.returncode == status, self.errors.read_text()

    def tell(self, order):
        with self.diary.open("a") as diary:
            diary.write(f"{order}\n")

    def said(self, what):
        """The files that have said so, each with its process."""
        return re.findall(rf"^{what} (\w+) (\d+)\n", self.diary.read_text(), re.MULTILINE)

    def starts(self):
        return [name for name, _ in self.said("start")]

    def moments(self):
        """The files that were running, after each start and end. A restart ends the try before it."""
        running = set()
        for what, name in re.findall(r"^(start|end) (\w+)", self.diary.read_text(), re.MULTILINE):
            running = running | {name} if what == "start" else running - {name}
            yield running

    def log(self):
        return Path(self.document["cells"][0]["log"]).read_text()


class Queue:
    """The table of the machine's compiles, as the launchers see it."""

    def __init__(self, process):
        self.process = process

    def slots(self):
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def files(self, state):
        """Links and preprocessor runs are left out."""
        return sorted(Path(slot["name"]).stem for slot in self.slots() if slot["state"] == state and not slot["brief"])

    def slot(self, name):
        [slot] = [slot for slot in self.slots() if Path(slot["name"]).stem == name]
        return slot

    def wait_for(self, state, *names):
        """It looks twice, since a file is marked as waiting just before the queue decides on it."""
        wait_until(lambda: self.files(state) == sorted(names) == self.files(state))


@pytest.fixture
def queue(cuwheel):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": dict(cuwheel.env)}
    with subprocess.Popen([PROGRAM.with_name("show_queue")], **options) as process:
        yield Queue(process)


def estimates(memory="50MB", **seconds):
    return [{"files": f"{name}.c*", "time": span, "memory": memory} for name, span in seconds.items()]


def hold_build(cuwheel, name):
    """Has the package's build wait, and returns the function that lets it go on."""
    gate = cuwheel.dir / f"{name}-may-go"
    waiting = f"import os, time\n    while not os.path.exists({str(gate)!r}):\n        time.sleep(0.02)\n    against ="
    edit(cuwheel.dir / name / "backend.py", "against =", waiting)
    return gate.touch


def process_state(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def test_the_budget_holds_and_a_killed_file_is_retried_alone(cuwheel, queue):
    project = Project(cuwheel, {f"f{number}": "large waits" for number in range(6)})
    with project.building("tiny", "--memory", "1GB", "--jobs", 8):
        wait_until(project.starts)
        project.tell(f"go {project.starts()[0]}")  # The queue learns from this file that more than one fit.
        wait_until(
            lambda: len(project.said("holds")) >= 3 and len(queue.files("running") + queue.files("waiting")) == 5
        )
        assert len(queue.files("running")) in [2, 3]
        killed, pid = project.said("holds")[1]
        project.tell(f"die {killed} {pid}")
        wait_until(lambda: killed in queue.files("waiting"))
    moments = list(project.moments())
    assert max(map(len, moments)) in [2, 3] and project.document["peak_memory"] < 1e9
    assert all(file["peak_memory"] > 300 * MB for file in project.document["cells"][0]["files"])
    _, second_try = (at for at, running in enumerate(moments) if killed in running and killed not in moments[at - 1])
    assert moments[second_try : second_try + 2] == [{killed}, set()]
    assert f"{killed}.c was killed, most likely for lack of memory, and run again alone" in project.log()


def test_a_file_that_is_killed_again_fails_with_memory_as_the_cause(cuwheel):
    project = Project(cuwheel, {"doomed": "dies"})
    assert "doomed.c ran out of memory" in cuwheel.failure("tiny")
    assert project.starts() == ["doomed"] * 2


def test_a_real_compiler_whose_program_is_killed(cuwheel):
    """nvcc reports that in words, and not by its own status."""
    marker = cuwheel.dir / "once"
    die_once = f'case "$PWD $*" in */src*cudafe1*) mkdir {marker} 2>/dev/null && kill -9 $$;; esac'
    script = f'#!/bin/sh\n{die_once}\nexec {shutil.which("g++")} "$@"\n'
    write(cuwheel.dir / "wrapped-g++", script).chmod(0o755)
    cuwheel.package()
    cell = cuwheel.build("tiny", env={"CXX": cuwheel.dir / "wrapped-g++"})
    assert "kernel.cu was killed" in Path(cell["log"]).read_text()


def test_wrong_estimates_are_caught_and_then_learned(cuwheel, queue):
    files = dict.fromkeys(["first", "second"], "large waits")
    project = Project(cuwheel, files, build={"estimates": estimates(first="9s", second="1s")})
    flags = ["tiny", "--memory", "500MB", "--jobs", 2]
    with project.building(*flags):
        wait_until(lambda: not all(process_state(pid) for _, pid in project.said("start")))
    [stopped] = re.findall(r"(\w+)\.c was stopped to keep memory within 500.0 MB", project.log())
    assert sorted(project.starts()) == sorted([*files, stopped])

    write(project.diary, "")
    for name in files:
        edit(project.source / f"{name}.c", "int ", "long ")
    with project.building(*flags):
        wait_until(lambda: project.said("holds"))
        queue.wait_for("waiting", *files.keys() - project.starts()[:1])
    assert max(map(len, project.moments())) == 1
    assert re.search(
        r"2 files take about \d+ s from an empty cache; the largest needs 3\d\d", cuwheel("doctor", "tiny").stdout
    )
    [cell] = cuwheel.plan("tiny", "--force")
    assert 300 * MB < cell["memory"] < 400 * MB and cell["seconds"] is not None


def test_the_longest_start_first_and_a_failure_does_not_wait_for_the_others(cuwheel, queue):
    times = {"a": "1s", "b": "50s", "broken": "20s", "c": "90s", "d": "2s"}
    steps = USHER.format(diary=str(cuwheel.dir / "diary")) + NINJA
    project = Project(cuwheel, dict.fromkeys(times, ""), steps, build={"estimates": estimates(**times)})
    write(project.source / "first/usher.c", "// waits\n")
    write(project.source / "broken.c", "//\nint a = mistake;\n")
    with project.building("tiny", "--jobs", 1, status=1):
        queue.wait_for("waiting", *times)
    [cell] = project.document["cells"]
    assert (cell["status"], cuwheel.wheels()) == ("failed", []) and "mistake" in cell["error"]
    assert project.starts() == ["usher", "c", "b", "broken"]


def test_cells_overlap_and_compile_each_object_once(cuwheel, queue):
    project = Project(cuwheel, {"shared": "waits", "other": "waits"}, build={"disk": "1MB"})
    flags = ["--python", f"{PYTHON},{other_python()}", "--jobs", 4, "--memory", "16GB", "--trace", "trace.json"]
    with project.building("tiny", *flags):
        queue.wait_for("parked", "other", "shared")
    cells = project.document["cells"]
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


def test_a_file_that_reads_pythons_headers_is_not_shared(cuwheel, queue):
    project = Project(cuwheel, {}, build={"disk": "1MB"})
    write(project.source / "version.c", "// waits\n#include <patchlevel.h>\nint minor = PY_MINOR_VERSION;\n")
    edit(project.source / "steps.py", "gcc -fPIC", 'gcc -I" + __import__("sysconfig").get_path("include") + " -fPIC')
    cuwheel.recipe("twin", label="twin", cuda=False, build={"disk": "1MB"})
    with project.building("tiny", "twin", "--python", f"{PYTHON},{other_python()}", "--jobs", 4, "--memory", "16GB"):
        queue.wait_for("parked", "version", "version")
    assert project.starts() == ["version"] * 2


def test_two_runs_share_the_machine_and_a_dead_one_holds_nothing(cuwheel, queue):
    project = Project(cuwheel, {"hog": "waits"}, IN_TURN, build={"estimates": estimates("900TB", hog="1s")})
    with cuwheel.running("build", "tiny", "--jobs", 2) as first:
        wait_until(project.starts)
        write(project.source / "hog.c", "//\nlong hog;\n")
        with project.building("tiny", "--jobs", 2):
            wait_until(lambda: all("waiting" in [slot["state"] for slot in queue.slots()] for _ in range(2)))
            assert project.starts() == ["hog"]
            first.kill()
            wait_until(lambda: len(project.starts()) == 2)
    assert project.starts() == ["hog"] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "needs", [{"recipe": {"build": {"requires": ["base"], "disk": "1MB"}}}, {"asks_for": ["base"]}]
)
def test_a_cell_starts_when_its_sibling_is_done_although_another_has_many_files_left(cuwheel, queue, needs):
    project = Project(
        cuwheel, {f"f{number}": "waits" for number in range(7)}, build={"disk": "1MB", "job_memory": "50MB"}
    )
    small = {"recipe": {"build": {"disk": "1MB"}}}
    public_index(cuwheel, "base")
    add_package(cuwheel, "top", imports=["base"], **small | needs)
    add_package(cuwheel, "base", **small)
    release_base = hold_build(cuwheel, "base")
    write_config(cuwheel, packages=["top", "base", "tiny"])
    with project.building("--jobs", 2, "--memory", "16GB"):
        wait_until(lambda: len(queue.files("waiting")) == 5 and len(project.starts()) == 2)
        release_base()
        wait_until(lambda: list(cuwheel.out.glob("top-*.whl")))
        assert project.said("end") == []
    top, *_ = cells = project.document["cells"]
    assert [cell["status"] for cell in cells] == ["built"] * 3 and built_against(top["wheel"]) == {"base": "1.0"}


def test_every_cell_is_examined_before_the_first_is_built(cuwheel):
    project = Project(cuwheel, {"slow": "waits"})
    cuwheel.recipe("twin", label="twin", cuda=False, build={"headers": ["no-such-header.h"]})
    with project.building("tiny", "twin", "--jobs", 1, status=1):
        wait_until(project.starts)
        assert re.search("twin/.*: FAILED", project.errors.read_text())
    assert [cell["status"] for cell in project.document["cells"]] == ["built", "failed"]


def test_idle_cores_become_nvccs_threads(cuwheel):
    cuwheel.package(archs="8.0;8.9;9.0+PTX", build={"job_memory": "300MB"})
    assert [file["threads"] for file in cuwheel.build("tiny", "--jobs", 8)["files"]] == [3]


def test_progress_and_the_summary(cuwheel):
    project = Project(cuwheel, {"quick": "", "slow": "waits"}, build={"estimates": estimates(quick="1m", slow="9m")})
    assert "compiling takes about 10 min" in cuwheel("plan", "tiny", "--jobs", 1).stdout
    with project.building("tiny", "--jobs", 1):
        line = r"compile, \d of 2 files done, 0 reused, about \d+ min left"
        wait_until(lambda: re.search(line, project.errors.read_text()))
    slower, quicker = sorted(project.document["cells"][0]["files"], key=lambda file: -file["seconds"])
    assert re.search(rf"The slowest:\n.* {slower['name']}\n.* {quicker['name']}\n", project.errors.read_text())


@pytest.mark.slow
def test_progress_gives_no_time_without_a_forecast(cuwheel, queue):
    """The files of a build that was cut short say nothing of those that follow."""
    project = Project(cuwheel, {"quick": "waits", "slow": "large waits"})
    learned = {name: {"cuda": False, "memory": 10**7, "seconds": 600} for name in ["quick.c", "slow.c"]}
    write(cuwheel.home / "costs/tiny.json", json.dumps({"format": 1, "complete": False, "files": learned}))
    with project.building("tiny", "--jobs", 2):
        wait_until(lambda: len(project.starts()) == 2 and queue.slot("slow")["memory"] > 300 * MB)
        project.tell("go quick")
        wait_until(lambda: "compile, 1 file done, 0 reused; now slow.c" in project.errors.read_text())
    assert 300 * MB < project.document["peak_memory"] < 1e9


def test_a_failure_that_the_build_tolerates_cancels_nothing(cuwheel):
    project = Project(cuwheel, {f"f{number}": "" for number in range(4)})
    edit(project.source / "steps.py", "command = gcc -fPIC", "command = gcc -no-such-flag -c $in -o $out || gcc -fPIC")
    assert cuwheel.build("tiny", "--jobs", 1)["compiles"]["host"]["compiled"] == 4


def test_assembly_and_cubins_wait_their_turn_too(cuwheel, queue):
    project = Project(cuwheel, {f"f{number}": "waits" for number in range(3)})
    edit(project.source / "steps.py", "command = gcc -fPIC", "command = gcc -S -c $in -o $out.s && gcc -fPIC")
    with project.building("tiny", "--jobs", 1):
        wait_until(lambda: project.starts() and len(queue.files("waiting")) == 2)
    assert (len(project.starts()), max(map(len, project.moments()))) == (6, 1)


def test_cells_leave_room_for_the_largest_file(cuwheel):
    Project(cuwheel, {"large": ""}, build={"estimates": estimates("6GB", large="1s"), "disk": "1MB"})
    flags = ["--python", f"{PYTHON},{other_python()}", "--jobs", 8, "--memory", "7GB", "--trace", "trace.json"]
    cuwheel("build", "tiny", *flags)
    events = json.loads((cuwheel.dir / "trace.json").read_text())["traceEvents"]
    steps = [
        event["name"] for event in sorted(events, key=lambda event: event["ts"]) if event["name"] in ["fetch", "record"]
    ]
    assert steps == ["fetch", "record"] * 2


@pytest.mark.slow
def test_a_file_starts_after_anothers_last_peak_and_is_paused_until_that_ends(cuwheel, queue):
    """The compilers have nvcc's shape in memory: for each arch a peak, and then a stretch with a third of that."""

    def hold(name, megabytes, is_seen):
        project.tell(f"hold {name} {megabytes}")
        wait_until(lambda: is_seen(queue.slot(name)))

    steps = NINJA.replace("*.c", "?.cu").replace("gcc -fPIC -c", f"nvcc {QUICK_NVCC} -Xcompiler -fPIC -c")
    build = {"estimates": estimates("610MB", a="9h", b="8h")}
    project = Project(
        cuwheel, {"a": "waits", "b": "waits"}, steps.replace("gcc", "nvcc"), True, archs="8.0;9.0", build=build
    )
    with project.building("tiny", "--memory", "800MB", "--jobs", 2):
        wait_until(project.starts)
        [first] = project.starts()
        [second] = {"a", "b"} - {first}
        for arch in [1, 2]:
            hold(first, 600, lambda slot: slot["memory"] > 600 * MB)
            queue.wait_for("waiting", second)
            assert project.starts() == [first]
            hold(first, 200, lambda slot, arch=arch: slot["peaks"] == arch and slot["memory"] < 230 * MB)
        wait_until(lambda: len(project.said("holds")) == 2)

        held = 1  # The file grows by half of what is left below the 784 MB at which it is paused.
        while not queue.slot(second)["paused"]:
            step = max(4, (784 * MB - sum(slot["memory"] for slot in queue.slots())) // (2 * MB))
            seen, held = queue.slot(second)["memory"], held + step
            hold(second, held, lambda slot, least=seen + (step - 1) * MB: slot["memory"] > least or slot["paused"])
        [(_, pid)] = project.said("start")[1:]
        wait_until(lambda: process_state(pid) == "T")
        project.tell(f"go {first}")
        hold(second, 600, lambda slot: slot["memory"] > 600 * MB)
    assert project.starts() == [first, second]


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
