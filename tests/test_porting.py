"""Old sources are ported by the rules of recipes/known/porting.yaml, and other people's ways get their true cause."""

import pytest
import yaml
from support import ROOT, commit, device_code, member, record_of, write

RULES = yaml.safe_load((ROOT / "recipes/known/porting.yaml").read_text())
# No call stops the others, as under ninja, so that one failed build shows all errors.
STEPS = """
    import glob, os, subprocess
    include = ["-I", os.environ["CUDA_HOME"] + "/include"]
    calls = [["nvcc", "-Xcompiler=-fPIC", *os.environ.get("FOR_NVCC", "").split(), each] for each in glob.glob("*.cu")]
    calls += [["g++", "-fPIC", *include, *os.environ.get("FOR_HOST", "").split(), each] for each in glob.glob("*.cpp")]
    assert not any([subprocess.run([*call, "-c"]).returncode for call in calls])
    link = ["-L", os.environ["CUDA_HOME"] + "/lib64", "-lcudart_static", *os.environ.get("LINK", "").split()]
    subprocess.run(["g++", "-shared", *glob.glob("*.o"), *link, "-o", "out/libtiny.so"], check=True)
"""
FUNCTORS = """\ufeff// cub::Max stays in this comment.
#include <cub/block/block_reduce.cuh>
const char *name = "cub::Sum";
__global__ void peak(float *x) {
    using Reduce = cub::BlockReduce<float, 64>;
    __shared__ Reduce::TempStorage a;
    x[0] = Reduce(a).Reduce(x[cub::LaneId()], cub::Max());
    cub::CTA_SYNC();
    x[1] = Reduce(a).Reduce(x[threadIdx.x], ::cub::Min{});
    cub::WARP_SYNC(-1);
    x[2] = cub::Sum()(x[0], x[1]);
}
"""
FILL = "template <class T> __global__ void fill(T *p)"
# Each case has its files and its variables, under the rules that it calls for.
CASES = {
    "cccl-folder cfloat cstdint": (
        {
            "a.cpp": "#include <cuda/std/utility>\nint first() { return cuda::std::make_pair(1, 2).first; }",
            "b.cpp": "uint32_t word;",
            "c.cpp": "float most = FLT_MAX;",
        },
        {},
    ),
    "template-stubs": (
        {
            "a.cu": f"{FILL} {{ *p = 1; }}\ntemplate __global__ void fill<float>(float *);",
            "b.cu": f"{FILL};\nvoid go(float *p) {{ fill<float><<<1, 1>>>(p); }}",
        },
        {},
    ),
    "cxx17": ({"a.cu": "#include <thrust/pair.h>\n__global__ void other() {}"}, {"FOR_NVCC": "-std=c++14"}),
    "nvtx": ({"a.cpp": '#include <nvToolsExt.h>\nvoid mark() { nvtxMarkA("a"); }'}, {"LINK": "-lnvToolsExt"}),
    "native-cpu": (
        {"a.cpp": "#ifdef __AVX__\n#error\n#endif"},
        {"FOR_HOST": "-march=native", "FOR_NVCC": "-Xcompiler -O2,-march=native -std=c++11"},
    ),
    "cub-cta-sync cub-lane-id cub-max cub-min cub-sum cub-warp-sync": ({"a.cu": FUNCTORS}, {}),
}
THC = "thc-ceil-div thc-state thc-stream"
ADVICE = {
    "clock-rate": "int rate(cudaDeviceProp &p) { return p.clockRate; }",
    "cub-iterators": "#include <cub/util_type.cuh>\ncub::CountingInputIterator<int> numbers(0);",
    "thrust-bases": "#include <thrust/functional.h>\nstruct Twice : thrust::unary_function<int, int> {};",
}


def package(cuwheel, files, variables=()):
    source = cuwheel.package(steps=STEPS, build={"env": dict(variables)})
    for name, text in files.items():
        write(source / name, f"{text}\n".encode())


def rules_of(cell):
    return " ".join(line.split(":")[0] for line in record_of(cell["wheel"]).get("ported", []))


def test_every_rule_has_a_case():
    assert {*" ".join([*CASES, THC]).split(), *ADVICE} == set(RULES)


@pytest.mark.parametrize(
    "rules", [pytest.param(each, marks=pytest.mark.slow) if i else each for i, each in enumerate(CASES)]
)
def test_a_source_that_fails_is_built_by_its_rules(cuwheel, rules):
    package(cuwheel, *CASES[rules])
    cell = cuwheel.build("tiny")
    assert rules_of(cell) == rules and set(device_code(member(cell["wheel"], ".so"))) == {"sm_90"}
    assert (b"cub::Sum\0" in member(cell["wheel"], ".so")) == ("cub-sum" in rules)


def test_a_sound_source_is_not_changed_whatever_its_log_says(cuwheel):
    cuwheel.pure_package('print(\'a.cu(1): error: namespace "cub" has no member "Max"\')')
    assert rules_of(cuwheel.build("tiny")) == ""


def test_a_rule_that_does_not_help_is_tried_once(cuwheel):
    cuwheel.pure_package("raise SystemExit('a.cpp:1:1: error: FLT_MAX was not declared')")
    said = cuwheel("build", "tiny", status=1).stderr
    assert said.count("FAILED") == 1 and "ported by the rule cfloat" in said


@pytest.mark.slow
def test_a_name_without_an_exact_replacement_gets_advice(cuwheel):
    package(cuwheel, {f"{name}.cu": text for name, text in ADVICE.items()})
    error = cuwheel.failure("tiny")
    assert [name for name in ADVICE if RULES[name]["advice"] not in error] == []


@pytest.mark.upstream
def test_what_is_left_of_thc(cuwheel):
    source = cuwheel.package("torch_extension", name="twice", version="0.1", torch="2.13.0")
    code = "#include <ATen/cuda/CUDAContext.h>\nextern THCState *state;\n"
    code += "cudaStream_t now() { return THCState_getCurrentStream(state); }\nint n = THCCeilDiv(3, 2);\n"
    write(source / "module.cpp", (source / "module.cpp").read_text() + code)
    assert rules_of(cuwheel.build("torch_extension")) == THC


def test_a_package_that_compiles_at_run_time_is_told_as_such(cuwheel):
    write(
        cuwheel.dir / "jit/setup.py", 'from setuptools import setup\nsetup(name="jit", version="1", packages=["jit"])'
    )
    write(cuwheel.dir / "jit/jit/k.cu", "")
    write(cuwheel.dir / "jit/jit/__init__.py", "def kernels():\n    from torch.utils.cpp_extension import load\n")
    assert "on first use" in cuwheel.json("add", "--path", "jit")["warnings"][0]
    assert member(cuwheel.build("jit")["wheel"], "__init__.py")
    cuwheel.recipe("by-hand", name="jit", version="1", source={"path": "../jit"})
    assert "jit/__init__.py compiles kernels at run time" in cuwheel.failure("by-hand")


def test_a_script_that_lacks_the_arch_is_suspected(cuwheel):
    write(cuwheel.package(steps="raise NameError('sm')") / "setup.py", "KNOWN = ['9.0', '12.0']")
    assert "try --archs 12.0" in cuwheel.failure("tiny", "--archs", "12.1")
    assert "--archs" not in cuwheel.failure("tiny", "--archs", "12.0")


def test_a_library_that_no_run_path_leads_to_is_named(cuwheel):
    script = "gcc -shared -fPIC a.c -o out/liba.so && gcc -shared -fPIC b.c -Lout -la -o out/libb.so"
    source = cuwheel.package(steps=f"import os; assert os.system({script!r}) == 0", cuda=False)
    write(source / "a.c", "int a;\n")
    write(source / "b.c", "extern int a;\nint *b = &a;\n")
    assert "the wheel has liba.so, but no run path" in cuwheel.failure("tiny")


def test_empty_folders_and_a_dist_of_headers_are_source(cuwheel):
    source = cuwheel.package()
    (source / "generated").mkdir()
    for name in ["dist/api.h", "dist/vendored.tar.gz"]:
        write(source / name, "")
    tree = cuwheel.source("tiny")
    assert (tree / "generated").is_dir() and (tree / "dist/api.h").exists()


def test_a_known_name_leads_to_its_repository(cuwheel):
    row = yaml.safe_load((ROOT / "recipes/known/sources.yaml").read_text())["apex"]
    commit(repository := cuwheel.dir / "apex", "first")
    write(repository / "setup.py", 'from setuptools import setup\nsetup(name="apex", version="0.1")\n')
    commit(repository, "second")
    settings = f'[url "{repository}"]\n\tinsteadOf = {row["git"]}\n[protocol "https"]\n\tallow = never\n'
    write(cuwheel.dir / ".gitconfig", settings)
    assert "the tag of version 0.1" in cuwheel("add", "apex==0.1", env={"HOME": cuwheel.dir}, status=None).stderr
    said = cuwheel("add", "Apex", env={"HOME": cuwheel.dir}).stderr
    recipe = yaml.safe_load((cuwheel.dir / "recipes/apex.yaml").read_text())
    assert (recipe["source"]["git"], recipe["build"]["env"]) == (row["git"], row["env"])
    assert "an unrelated project" in said and "has not been tried" in said
