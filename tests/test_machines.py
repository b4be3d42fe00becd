"""Containers, shared folders and login nodes."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from environments import activated, stored
from samples import host_package, pause, small_torch
from stand_ins import Server
from support import (
    PROGRAM,
    PYTHON,
    Cuwheel,
    compile_library,
    compiled,
    find_python,
    other_python,
    run,
    wait_until,
    write,
)

COMPILE = "import subprocess; subprocess.run('gcc -fPIC -c a.c -o a.o && gcc -shared a.o -o out/liba.so', shell=True)"


def mounted(script):
    """Options for running the program after these commands, in a mount namespace."""
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("needs mount namespaces")
    return {"prefix": ["unshare", "-rm", "sh", "-ec", f'{script}; exec "$@"', "-"]}


def read_only(folder):
    return f"mount --bind {folder} {folder}; mount -o remount,bind,ro {folder}"


@pytest.mark.slow
def test_constraints_of_a_container_do_not_bind_the_tools_which_outlive_a_change_of_python3(cuwheel):
    cuwheel.pure_package()
    cuwheel.unshare("tools")
    pins = write(cuwheel.dir / "pins.txt", "ninja==1.11.1.1\nuv==0.1.0\n")
    write(cuwheel.dir / "pip/pip.conf", f"[global]\nconstraint = {pins}\nrequire-hashes = true\n")
    cuwheel.env |= {"PIP_CONSTRAINT": str(pins), "XDG_CONFIG_HOME": str(cuwheel.dir), "UV_BUILD_CONSTRAINT": ""}
    (first := cuwheel.dir / "first/python3").parent.mkdir()
    cuwheel.env["PATH"], made = f"{first.parent}:{cuwheel.env['PATH']}", []
    for minor in [other_python(), PYTHON]:
        first.unlink(missing_ok=True)
        first.symlink_to(find_python(minor))
        cuwheel.build("tiny", "--python", PYTHON)
        made.append({path: path.stat().st_mtime_ns for path in cuwheel.home.glob("tools/*/ready")})
    assert made[0] == made[1] and len(made[0]) == 1


def test_constraints_that_stop_a_build_are_named(cuwheel):
    cuwheel.pure_package(torch=small_torch(cuwheel, "1.93.0"))
    pins = write(cuwheel.dir / "pins.txt", "torch==2.8.0a0\n")
    assert f"{pins}, which UV_CONSTRAINT names" in cuwheel.failure("tiny", env={"UV_CONSTRAINT": pins})


@pytest.mark.parametrize(("status", "remedy"), [(500, "remove it there"), (401, ".netrc")])
def test_an_index_that_fails_is_traced_to_its_setting(cuwheel, status, remedy):
    cuwheel.pure_package()
    cuwheel("doctor", "tiny")  # This installs the tools from the usual index.
    cuwheel.pure_package(build={"requires": ["helper"]})
    env = {name: None for name in cuwheel.env if re.match("(PIP|UV)_.*(INDEX|LINKS|CONFIG)", name)}
    env |= {"XDG_CONFIG_HOME": cuwheel.dir, "UV_CACHE_DIR": cuwheel.dir / "uv", "UV_HTTP_RETRIES": "0"}
    with Server(lambda request: (status, b"")) as server:
        settings = write(cuwheel.dir / "pip/pip.conf", f"[global]\nindex-url =\n    {server.url}/simple\n")
        error = cuwheel.failure("tiny", env=env)
    assert f"index-url in {settings}" in error and remedy in error


def test_a_state_folder_without_locks_or_writes_is_refused_with_the_remedy(cuwheel):
    cuwheel.pure_package()
    code = '#include <errno.h>\nextern "C" int flock(int, int) { errno = ENOSYS; return -1; }'
    env = {"LD_PRELOAD": write(cuwheel.dir / "no.so", compile_library(code))}
    env["ASAN_OPTIONS"] = cuwheel.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    for options, cause in [({"env": env}, "has no locks"), (mounted(read_only(cuwheel.home)), "Read-only")]:
        assert re.search(f"{cause}.*set CUWHEEL_HOME", cuwheel("build", "tiny", status=1, **options).stderr)


def test_a_read_only_home_is_not_needed(cuwheel):
    cuwheel.pure_package()
    (home := cuwheel.dir / "home").mkdir()
    env = {"HOME": home, "XDG_CACHE_HOME": None, "UV_CACHE_DIR": None}
    assert cuwheel.build("tiny", env=env, **mounted(read_only(home)))["status"] == "built"


def test_a_full_temporary_folder_is_named(cuwheel):
    cuwheel.pure_package()
    (small := cuwheel.dir / "small").mkdir()
    options = mounted(f"mount -t tmpfs -o size=64k none {small}")
    error = cuwheel("doctor", "tiny", env={"TMPDIR": small}, status=None, **options).stdout
    assert f"{small} can't be written to (No space left" in error and "set TMPDIR" in error


def test_a_compile_cache_that_is_closed_is_still_read(cuwheel):
    source = host_package(cuwheel, ["a"])
    cuwheel.build("tiny", "--compile-cache", "shared")
    write(source / "b.c", "int b;\n")
    assert compiled(cuwheel.build("tiny", "--compile-cache", "shared", **mounted(read_only("shared")))) == ["b.c"]
    shard = cuwheel(
        "build", "tiny", "--compile-cache", "shared", "--shard", "1/2", status=1, **mounted(read_only("shared"))
    )
    assert "nowhere to put its objects" in shard.stderr


def test_an_awkward_state_folder_is_named_only_if_the_source_is_not_at_fault(cuwheel):
    source = cuwheel.pure_package("raise SystemExit('make: no rule')")
    env = {"CUWHEEL_HOME": cuwheel.home.rename(cuwheel.dir / "a,b")}
    assert "has a ','" in cuwheel.failure("tiny", env=env)
    write(source / "a.c", "int a = missing;\n")
    write(source / "steps.py", COMPILE + "; raise SystemExit(1)")
    assert "has a ','" not in cuwheel.failure("tiny", env=env)
    assert "colon" in cuwheel.failure("tiny", env={"CUWHEEL_HOME": env["CUWHEEL_HOME"].rename(cuwheel.dir / "a:b")})


def test_a_torch_that_does_not_import_is_named(cuwheel):
    venv = activated(cuwheel)
    write(venv.site / "torch/__init__.py", "raise ImportError('libtorch.so: file too short')")
    cuwheel.pure_package("import torch", torch=None)
    error = cuwheel("install", "recipes/tiny.yaml", "--archs", "9.0", status=1).stderr
    assert "torch itself does not import" in error and "file too short" in error


def test_files_from_the_future_keep_their_order(cuwheel):
    steps = """
        import os, time
        old, first, second = (os.stat(name).st_mtime for name in ["old", "first", "second"])
        assert old == 1000 and first < second <= time.time()
    """
    source = cuwheel.pure_package(steps)
    for name, moment in [("old", 1000), ("first", 4e9), ("second", 4e9 + 60)]:
        os.utime(write(source / name, ""), (moment, moment))
    assert cuwheel.build("tiny")["status"] == "built"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"memory.max": "max", "memory.high": 2 * 10**9}, "within 2.0 GB"),
        ({"pids.max": 20, "pids.current": 3}, "up to 1 at once"),
    ],
)
def test_the_least_limit_of_the_cgroup_counts(cuwheel, files, words):
    if "0::" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("needs cgroups of version 2")
    cuwheel.pure_package()
    script = "mount -t tmpfs none /sys/fs/cgroup"
    script += "".join(f"; echo {value} >/sys/fs/cgroup/{name}" for name, value in files.items())
    assert words in cuwheel("doctor", "tiny", **mounted(script)).stdout


def test_ctrl_z_stops_the_compilers_and_holds_no_other_run_up(cuwheel):
    """The compiler is a script, which notes its id and then waits."""
    started, go_on = cuwheel.dir / "started", cuwheel.dir / "go"
    wait = f'case "$*" in *" -c a.c"*) echo $$ >{started}.new; mv {started}.new {started}'
    wait += f"; until [ -e {go_on} ]; do sleep 0.05; done;; esac"
    compiler = write(cuwheel.dir / "cc/gcc", f'#!/bin/sh\n{wait}\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    write(cuwheel.package(steps=COMPILE, cuda=False) / "a.c", "int a;\n")
    one_core = {"prefix": ["taskset", "-c", min(os.sched_getaffinity(0))]}

    def state(pid):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0]

    with cuwheel.running("build", "tiny", env={"CC": compiler}, process_group=0, **one_core) as process:
        wait_until(started.exists)
        process.send_signal(signal.SIGTSTP)
        wait_until(lambda: state(process.pid) == "T")
        assert state(int(started.read_text())) in "TD"
        assert compiled(cuwheel.build("tiny", "--set", "label=other", **one_core)) == ["a.c"]
        go_on.touch()
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0


def test_a_second_install_says_what_it_waits_for_until_its_deadline(cuwheel):
    activated(cuwheel)
    cuwheel.pure_package(pause(cuwheel.dir / "reached", cuwheel.dir / "go"))
    stored(cuwheel, "other-1", {"other.py": ""})
    with cuwheel.running("install", "recipes/tiny.yaml"):
        wait_until((cuwheel.dir / "reached").exists)
        said = cuwheel("install", "other", "--from", "dir:wheelhouse", "--deadline", "1s", status=124).stderr
    assert "waiting for another install" in said and "the deadline passed" in said


@pytest.mark.slow
@pytest.mark.long
def test_two_confined_users_share_a_state_folder_and_its_objects():
    """Each has no home to write to, the umask 077, and room for 256 processes."""
    if os.getuid() != 0 or subprocess.run([PROGRAM, "--version"], user=61001, check=False).returncode:
        pytest.skip("needs root, and a program that others can run")
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        cuwheel, names = Cuwheel(Path(name, "team")), [f"f{number}" for number in range(110)]
        cuwheel.unshare("tools", "envs", "digests", "bytecode")
        steps = "import os, subprocess; subprocess.run(['ninja', '-j', os.environ['MAX_JOBS']], check=True)"
        steps += "; import getpass; getpass.getuser()"
        source = cuwheel.package(steps=steps)
        rules = (
            "rule cc\n command = gcc -fPIC -c $in -o $out\nrule cu\n command = nvcc -Xcompiler -fPIC -c $in -o $out\n"
        )
        rules += "rule link\n command = nvcc -shared $in -o $out\nbuild kernel.o: cu kernel.cu\n"
        rules += "".join(f"build {each}.o: cc {write(source / f'{each}.c', f'int {each};').name}\n" for each in names)
        write(source / "build.ninja", rules + f"build out/libtiny.so: link kernel.o {'.o '.join(names)}.o\n")
        for folder in [cuwheel.dir, cuwheel.home, cuwheel.reports]:
            os.chown(folder, 0, 61000)
            folder.chmod(0o2775)
        env = {"HOME": "/", "PATH": f"{Path(shutil.which('nvcc')).parent}:/usr/bin:/bin", "UV_CACHE_DIR": None}
        env |= {"PYENV_ROOT": None, "XDG_CACHE_HOME": None, "USER": None, "LOGNAME": None}
        options = {"env": env, "group": 61000, "extra_groups": [], "umask": 0o077, "prefix": ["prlimit", "--nproc=256"]}
        first, second = (cuwheel.build("tiny", "--out", str(user), user=user, **options) for user in [61001, 61002])
        assert (len(compiled(first)), compiled(second), list(cuwheel.reports.iterdir())) == (111, [], [])
        assert run("find", cuwheel.home / "tools", "!", "-user", "61001") == ""
