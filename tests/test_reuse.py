"""Nothing stale is handed out: not an object from the cache, and not a wheel that is called up to date."""

import contextlib
import os
import random
import re
import shutil
from pathlib import Path

import pytest
from support import PURE, QUICK_NVCC, make_index, make_wheel, member, run, write

LINK = "$CXX -shared *.o -o out/libtiny.so"
RETURNS_MARK = '#include "mark.h"\nconst char *mark(void) { return MARK; }\n'


def package(cuwheel, script, **keys):
    steps = "import subprocess; subprocess.run(['sh', '-e', 'build.sh'], check=True)"
    source = cuwheel.package(steps=steps, **{"cuda": False} | keys)
    write(source / "build.sh", script)
    write(source / "host.c", RETURNS_MARK)
    return source


def define(header, mark):
    return write(header, f'#define MARK "mark-{mark}"\n')


def marks(cell):
    return sorted({mark.decode() for mark in re.findall(rb"mark-(\w+)", member(cell["wheel"], "libtiny.so"))})


@pytest.mark.full
def test_an_unchanged_machine_builds_nothing_and_each_change_is_named(cuwheel):
    first, second = cuwheel.dir / "first", define(cuwheel.dir / "second/mark.h", "a").parent
    package(cuwheel, f"$CC -fPIC -I{first} -I{second} -c host.c -o host.o; {LINK}")
    assert marks(cuwheel.build("tiny")) == ["a"]
    write(second / "unread.h", "")
    assert cuwheel.build("tiny")["status"] == "cached"
    before = (second / "mark.h").stat()
    os.utime(define(second / "mark.h", "b"), ns=(before.st_atime_ns, before.st_mtime_ns))
    cell = cuwheel.build("tiny")
    assert (marks(cell), cell["reason"]) == (["b"], f"{second}/mark.h changed")
    define(first / "mark.h", "c")
    cell = cuwheel.build("tiny")
    assert (marks(cell), cell["reason"]) == (["c"], f"{first} appeared")


READERS = {
    "a script": 'echo "#define MARK \\"$(cat DIR/value)\\"" > mark.h',
    "a listing": 'echo "#define MARK \\"$(ls DIR/names)\\"" > mark.h',
    "a link": "ln -s DIR/link/mark.h mark.h",
    "a response file": "touch mark.h; FLAGS=@DIR/flags",
    "a static program": "DIR/../static > mark.h",
}


@pytest.mark.parametrize(
    "reader", [pytest.param(name, marks=[] if name == "a static program" else pytest.mark.full) for name in READERS]
)
def test_however_a_file_was_reached(cuwheel, reader):
    outside = cuwheel.dir / "outside"
    code = f'#include <stdio.h>\nint main() {{ FILE *f = fopen("{outside}/link/mark.h", "r"); '
    code += "for (int c; (c = getc(f)) >= 0;) putchar(c); }"
    run("gcc", "-static", write(cuwheel.dir / "static.c", code), "-o", cuwheel.dir / "static")
    package(cuwheel, READERS[reader].replace("DIR", str(outside)) + f"; $CC -fPIC $FLAGS -c host.c -o host.o; {LINK}")
    for mark in "ab":
        define(outside / mark / "mark.h", mark)
        write(outside / "value", f"mark-{mark}")
        write(outside / "flags", f"'-DMARK=\"mark-{mark}\"'")
        shutil.rmtree(outside / "names", ignore_errors=True)
        write(outside / f"names/mark-{mark}", "")
        (outside / "link").unlink(missing_ok=True)
        (outside / "link").symlink_to(mark)
        assert marks(cuwheel.build("tiny")) == [mark]


@pytest.mark.full
def test_a_file_that_changes_during_the_build(cuwheel):
    header, later = define(cuwheel.dir / "include/mark.h", "a"), define(cuwheel.dir / "later.h", "b")
    package(cuwheel, f"$CC -fPIC -I{header.parent} -c host.c -o host.o; {LINK}; mv {later} {header} || true")
    assert [marks(cuwheel.build("tiny")) for _ in range(2)] == [["a"], ["b"]]


def test_a_build_that_used_the_network_is_never_up_to_date(cuwheel, web):
    define(web.dir / "mark.h", "a")
    fetch = f'python -c \'import urllib.request as r; r.urlretrieve("{web.url}/mark.h", "mark.h")\''
    package(cuwheel, f"{fetch}; $CC -fPIC -c host.c -o host.o; {LINK}")
    cuwheel.build("tiny")
    cell = cuwheel.build("tiny")
    assert (cell["reason"], cell["compiles"]["host"]["compiled"]) == ("the earlier build used the network", 0)


@pytest.mark.full
def test_being_watched_does_not_disturb_a_shell(cuwheel):
    """The end of the pipe's first half must not interrupt the search for its second."""
    for folder, program in [("first", "true"), ("second", "false")]:
        (cuwheel.dir / folder).mkdir()
        (cuwheel.dir / folder / "program").symlink_to(shutil.which(program))
    loop = "for i in $(seq 1000); do hash -r; : | program; done"
    package(cuwheel, f"PATH={cuwheel.dir}/first:{cuwheel.dir}/second:$PATH; {loop}", **PURE)
    assert cuwheel.build("tiny")["status"] == "built"


# A process can have one listener, so under this program cuwheel gets none.
TAKES_LISTENER = """
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(int count, char **words) {
        struct sock_filter all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
        int status;
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        struct sock_fprog filter = { 1, &all };
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
        if (fork() == 0)
            execv(words[1], words + 1);
        wait(&status);
        return WEXITSTATUS(status);
    }
"""


def test_where_the_kernel_reports_nothing_the_build_runs_again_from_the_cache(cuwheel):
    run("gcc", write(cuwheel.dir / "deaf.c", TAKES_LISTENER), "-o", cuwheel.dir / "deaf")
    define(package(cuwheel, f"$CC -fPIC -c host.c -o host.o; {LINK}") / "mark.h", "a")
    *_, cell = (cuwheel.build("tiny", prefix=[cuwheel.dir / "deaf"]) for _ in range(2))
    assert "the kernel did not report" in cell["reason"]
    assert cell["compiles"]["host"] == {"compiled": 0, "reused": 1}


@pytest.mark.full
def test_a_source_is_preprocessed_again_only_if_something_that_it_asked_for_differs(cuwheel):
    calls = cuwheel.dir / "calls"
    compiler = write(cuwheel.dir / "noting-gcc", f'#!/bin/sh\necho "$*" >> {calls}\nexec {shutil.which("gcc")} "$@"\n')
    compiler.chmod(0o755)
    source = package(cuwheel, f"$CC -fPIC -Ifirst -Isecond -c host.c -o host.o; {LINK}")
    for header, mark, runs in [("second/mark.h", "a", 1), ("second/other.h", "a", 1), ("first/mark.h", "b", 2)]:
        define(source / header, mark)
        assert marks(cuwheel.build("tiny", env={"CC": compiler})) == [mark]
        assert len(re.findall(r"host\.c.* -E ", calls.read_text())) == runs


@pytest.mark.parametrize("variable", ["CPATH", pytest.param("C_INCLUDE_PATH", marks=pytest.mark.full)])
def test_a_search_path_into_the_work_folder_does_not_tie_an_object_to_its_cell(cuwheel, variable):
    source = package(cuwheel, f"{variable}=/absent::$PWD/first $CC -fPIC -c host.c -o host.o; {LINK}")
    write(source / "host.c", "#include <here.h>\n" + RETURNS_MARK)
    write(source / "here.h", "")
    for mark, label, compiled in [("a", "one", 1), ("a", "two", 0), ("b", "two", 1)]:
        define(source / "first/mark.h", mark)
        cell = cuwheel.build("tiny", "--set", f"label={label}")
        assert (marks(cell), cell["compiles"]["host"]["compiled"]) == ([mark], compiled)


HIDDEN = {
    "pasted": ('asm(".data; .inc" "BIN \\"value\\"; .text");', "", "mark-{} "),
    "included": ('asm(".include \\"value\\"");', "", '.ascii "mark-{}"\n'),
    "in a flag": ("const char *mark = MARK;", "-specs=value", '*cpp:\n+ -DMARK="mark-{}"\n'),
    "precompiled": ('#include "mark.h"\nconst char *mark = MARK;', "", '#define MARK "mark-{}"\n'),
}


@pytest.mark.parametrize(
    "kind", [pytest.param(name, marks=[] if name == "pasted" else pytest.mark.full) for name in HIDDEN]
)
def test_what_the_compiler_reads_past_its_preprocessor(cuwheel, kind):
    code, flags, value = HIDDEN[kind]
    before = "cp value value.h; $CC -fPIC -c value.h -o mark.h.gch;" if kind == "precompiled" else ""
    source = package(cuwheel, f"{before} $CC -fPIC {flags} -c host.c -o host.o; {LINK}")
    write(source / "host.c", code)
    define(source / "mark.h", "unused")
    for mark in "ab":
        write(source / "value", value.format(mark))
        assert marks(cuwheel.build("tiny")) == [mark]


FROM_PACKAGE = f"$CC -fPIC -I$(python -c 'import marks; print(*marks.__path__)') -c host.c -o host.o; {LINK}"


@pytest.mark.full
@pytest.mark.parametrize("way", ["file", "find-links", "newer", "index"])
def test_a_changed_build_requirement_is_taken_in(cuwheel, web, way):
    package(cuwheel, FROM_PACKAGE)
    cuwheel("doctor", "tiny")  # installs the tools from the usual index
    for number, mark in enumerate("ab"):
        name = f"marks-{number if way in ['newer', 'index'] else 1}-py3-none-any.whl"
        wheel = make_wheel(cuwheel.dir / "own wheels", name, {"marks/mark.h": f'#define MARK "mark-{mark}"\n'})
        os.utime(make_index(web.dir, wheel) / "simple/marks/index.html", (1e9 + number,) * 2)  # counts in seconds
        env = {"UV_DEFAULT_INDEX": f"{web.url}/simple"}
        if way != "index":
            settings = write(cuwheel.dir / "uv.toml", f'no-index = true\nfind-links = ["{wheel.parent.as_uri()}"]\n')
            env = {"UV_CONFIG_FILE": settings}
        flags = ["tiny", "--set", "build.requires=marks" + (f" @ {wheel.as_uri()}" if way == "file" else "")]
        assert marks(cuwheel.build(*flags, env=env)) == [mark]
    assert cuwheel.build(*flags, env=env)["status"] == "cached"


@pytest.mark.full
def test_a_build_requirement_that_is_a_folder(cuwheel):
    package(cuwheel, FROM_PACKAGE)
    folder = shutil.copytree(cuwheel.dir / "tiny", cuwheel.dir / "helper")
    write(folder / "steps.py", "import shutil; shutil.copytree('marks', 'out/marks', dirs_exist_ok=True)")
    for mark in "ab":
        define(folder / "marks/mark.h", mark)
        assert marks(cuwheel.build("tiny", "--set", f"build.requires=tiny @ {folder.as_uri()}")) == [mark]


class Project:
    """Sources that include and probe for headers by a few names, which come and go inside and outside the source."""

    NAMES = ("a.h", "b.def", "sub/c")

    def __init__(self, cuwheel, seed, with_cuda):
        self.dice, self.with_cuda, self.count = random.Random(seed), with_cuda, 0
        self.source = package(cuwheel, "", **{"cuda": None, "archs": "8.0;9.0"} if with_cuda else {})
        self.folders = [self.source / "near", self.source / "inc", cuwheel.dir / "sdk", cuwheel.dir / "other sdk"]
        self.searched, self.flags = self.folders[1:], set()
        self.options = write(cuwheel.dir / "options", "")
        self.units = [self.source / "near" / name for name in ["one.cu" if with_cuda else "one.c", "two.c"]]
        for folder in self.folders[1:]:
            write(folder / self.dice.choice(self.NAMES), self.text())
        for unit in self.units:
            self.edit_source(unit)

    def text(self):
        """Of one length, and under a condition that some passes and flags meet."""
        self.count += 1
        condition = self.dice.choice(["1", "1", "defined A", "!defined B", "__CUDA_ARCH__ == 900", "!__CUDA_ARCH__"])
        return f'#if {condition:30}\n"mark-{self.count:04} "\n#endif\n'

    def edit_source(self, unit=None):
        unit, body = unit or self.dice.choice(self.units), ""
        for name in self.NAMES:
            spelled = self.dice.choice([f'"{name}"', f"<{name}>", f'"../inc/{name}"'])
            found = self.dice.choice([f"#include {spelled}\n"] * 3 + [self.text()])
            body += f"#if __has_include({spelled})\n{found}#endif\n"
        kernel = f'__global__ void k(const char **out) {{ *out = ""\n{body}; }}\n' if unit.suffix == ".cu" else ""
        write(unit, f'const char *{unit.stem} = ""\n{body};\n{kernel}')

    def write_header(self):
        header = self.dice.choice(self.folders) / self.dice.choice(self.NAMES)
        os.utime(write(header, self.text()), (1e9, 1e9))

    def remove_header(self):
        with contextlib.suppress(IndexError):
            self.dice.choice([f / name for f in self.folders for name in self.NAMES if (f / name).exists()]).unlink()

    def reorder_folders(self):
        self.searched = self.dice.sample(self.folders, self.dice.randint(2, 4))

    def toggle_flag(self):
        self.flags ^= {self.dice.choice(["-DA", "-DB", "-O2"])}

    def write_options(self):
        write(self.options, self.dice.choice(["", "-DA", "-DB"]))

    def change(self):
        others = [self.edit_source, self.remove_header, self.reorder_folders, self.toggle_flag, self.write_options]
        self.dice.choice([self.write_header] * 4 + others)()
        folders = [
            os.path.relpath(each, self.source) if self.source in each.parents else each for each in self.searched
        ]
        flags = " ".join([f"'-I{each}'" for each in folders] + sorted(self.flags))
        compilers = {".c": f"$CC @{self.options}", ".cu": f"nvcc {QUICK_NVCC} -optf {self.options} -Xcompiler"}
        lines = [f"{compilers[each.suffix]} -fPIC {flags} -c near/{each.name} -o {each.stem}.o" for each in self.units]
        write(self.source / "build.sh", "\n".join([*lines, LINK.replace("$CXX", "nvcc" if self.with_cuda else "$CC")]))


@pytest.mark.parametrize(
    ("seed", "steps", "with_cuda"),
    [(1, 4, False), *(pytest.param(*each, marks=pytest.mark.full) for each in [(2, 20, False), (3, 8, True)])],
)
def test_random_changes_give_what_an_empty_cache_does(cuwheel, seed, steps, with_cuda):
    project, seen = Project(cuwheel, int(os.environ.get("CUWHEEL_TEST_SEED", seed)), with_cuda), set()
    for step in range(steps):
        project.change()
        empty = Path(cuwheel.dir, f"empty-{step}")
        empty.mkdir()
        for name in ["tools", "envs", "digests"]:
            (empty / name).symlink_to(cuwheel.home / name)
        fresh = cuwheel.build("tiny", "--out", empty / "out", env={"CUWHEEL_HOME": empty})
        assert fresh["compiles"]["host"]["reused"] == 0
        assert member(cuwheel.build("tiny")["wheel"], "libtiny.so") == member(fresh["wheel"], "libtiny.so"), step
        seen.add(member(fresh["wheel"], "libtiny.so"))
    assert len(seen) > 1, "the changes changed nothing"
