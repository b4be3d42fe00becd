"""Lean headers give the result of all headers, or are not used."""

import json
import re
from pathlib import Path

import pytest
from kits import outcomes
from samples import small_torch
from support import compiled, member, other_python, write

API = "torch/csrc/api/include/torch"
# These headers are laid out as torch's are. Each trap has a meaning without its header too, and so would compile.
HEADERS = {
    "torch/extension.h": "#include <torch/all.h>\n#include <torch/python.h>",
    f"{API}/all.h": "#include <torch/types.h>\n#include <torch/autograd.h>\n#include <torch/nn.h>\n"
    "#include <torch/serialize.h>",
    f"{API}/types.h": "#include <ATen/Functions.h>\n#include <torch/library.h>\nconstexpr int kOnce = 1;",
    f"{API}/autograd.h": f"#include <{API}/types.h>\n#include <torch/csrc/autograd/custom_function.h>",
    "torch/csrc/autograd/custom_function.h": "namespace torch::autograd { inline int apply() { return 6; } }",
    "torch/library.h": """
#define REGISTER torch::Library().def()
namespace torch { class __attribute__((visibility("default"))) Library final { public: int def() { return 7; } }; }
namespace torch { inline bool operator!=(Library, Library) { return false; } }
namespace at { template <class T> int boxed() { return 1; } template <> inline int boxed<Tensor>() { return 2; } }""",
    f"{API}/nn.h": """
#include <c10/Helper.h>
#include <torch/serialize.h>
#define HAS_MODULES 1
namespace torch::nn { struct Module {}; inline int layers() { return 3; } }
namespace at { inline int operator+(Tensor, torch::nn::Module) { return 0; } }
template <> struct at::Traits<torch::nn::Module> { static const int value = 9; };
namespace torch::detail { template <class T> struct Holder; template <> struct Holder<int> {}; }
namespace torch { using at::Tensor; class Announced; }""",
    f"{API}/serialize.h": "namespace torch { [[nodiscard]] inline int save(at::Tensor) { return 2; } }",
    f"{API}/python.h": "#include <torch/nn.h>\n#include <torch/csrc/utils/pybind.h>\n"
    "namespace torch::python { inline int bind() { return nn::layers() + 1; } }",
    "torch/csrc/utils/pybind.h": """
#include <Python.h>
#include <pybind11/pybind11.h>
namespace py = pybind11;
namespace pybind11 { template <> struct caster<at::Tensor> { static const int value = 2; }; }""",
    "pybind11/pybind11.h": "namespace pybind11 { template <class T> struct caster { static const int value = 1; }; }",
    "c10/Helper.h": "namespace at { inline int help(Tensor) { return 2; } }",
    "ATen/Tensor.h": """
#include <cstdlib>
extern "C" double exp(double) noexcept;
namespace at { struct Tensor { int sum() { return 5; } }; }
namespace at { template <class T> struct Traits { static const int value = 1; }; }
namespace torch { using namespace at; }""",
    "ATen/Functions.h": "#include <ATen/Tensor.h>\n"
    + "".join(f"#include <ATen/ops/{name}.h>\n" for name in ["mean", "sum", "var"])
    + "namespace at { inline int spread(Tensor x) { return at::var(x); } }",
    "ATen/ops/mean.h": "namespace at { inline int mean(Tensor) { return 2; } }",
    "ATen/ops/sum.h": "namespace at { inline int sum(Tensor) { return 2; } inline int sum_out(Tensor) { return 2; } }",
    "ATen/ops/var.h": "namespace at { inline int var(Tensor) { return 2; } }",
}
OPTIONAL = {"mean": "ops/mean.h", "sum": "ops/sum.h", "nn": "torch/nn.h", "python": "/Python.h"}
OPTIONAL |= {"autograd": "custom_function.h", "library": "torch/library.h"}
FRONT = "nn autograd library"
ALL = " ".join(OPTIONAL)
# Each case has its declarations, an expression, that expression's value, and the optional headers that it reads.
CASES = {
    "nothing": ("", "at::spread({})", 2, ""),
    "member": ("", "at::Tensor().sum()", 5, ""),
    "abs": ("", "abs(-1.5) * 10", 15, ""),
    "exp": ("", "sizeof exp(1.0f)", 4, ""),
    "pasted": ("#define CALL(x, y) x##y(at::Tensor())", "CALL(me, an)", 2, "mean"),
    "variant": ("template <class T> int sum_out(T) { return 1; }", "sum_out(at::Tensor())", 2, "sum"),
    "after_dots": ("template <class... T> int f(T... mean) { return 1; }", "f(1)", 1, "mean"),
    "helper": ("template <class T> int help(T) { return 1; }", "help(at::Tensor())", 2, ""),
    "overload": ("namespace torch { int save(...) { return 1; } }", "torch::save(at::Tensor())", 2, FRONT),
    "module": ("", "torch::nn::layers()", 3, FRONT),
    "directive": ("using namespace torch; using namespace nn;", "layers()", 3, FRONT),
    "function": ("using namespace torch::autograd;", "apply()", 6, "autograd"),
    "registered": ("", "REGISTER", 7, "library"),
    "library": ("", "torch::Library().def()", 7, "library"),
    "boxed": ("template <class T> int boxed(...) { return 1; }", "at::boxed<at::Tensor>()", 2, "library"),
    "caster": ("", "py::caster<at::Tensor>::value", 2, "python"),
    "own_pybind": ("#include <pybind11/pybind11.h>", "pybind11::caster<at::Tensor>::value", 2, "python"),
    "c_api": ("", "sizeof(Py_ssize_t)", 8, "python"),
    "bindings": ("", "torch::python::bind()", 4, "nn python autograd library"),
    "branch": ("#ifdef HAS_MODULES\nint n = 2;\n#else\nint n = 1;\n#endif", "n", 2, ALL),
    "python_macro": ("#if PY_MAJOR_VERSION\nint n = 2;\n#else\nint n = 1;\n#endif", "n", 2, ALL),
    "announced": ("torch::Announced *none;", "!none", 1, ALL),
}
# Code reaches each of these declarations without naming it. The front end has one of them if the source asks.
NAMELESS = {
    "operator": ("namespace at { inline int operator-(Tensor) { return 2; } }", "-x"),
    "alias": ("namespace at { using Same = Tensor; inline int operator-(Same) { return 2; } }", "-x"),
    "repeated": ("namespace at { struct Tensor; inline int operator-(const Tensor &) { return 2; } }", "-x"),
    "full": ("template <> struct at::Traits<int> { enum { value = 2 }; };", "at::Traits<int>::value"),
    "partial": ("template <class T> struct at::Traits<T *> { enum { value = 2 }; };", "at::Traits<int *>::value"),
    "using": ("namespace other {}\nusing namespace other;", "2"),
}
ANY = "struct Any { Any(at::Tensor) {} }; at::Tensor x; int operator-(Any) { return 1; }"
HEADERS[f"{API}/serialize.h"] += "".join(f"\n#if CASE_{name}\n{text}\n#endif" for name, (text, _) in NAMELESS.items())
CASES |= {name: (ANY, expression, 2, FRONT) for name, (_, expression) in NAMELESS.items()}
STEPS = """
    import glob, importlib.util, json, os, subprocess, sysconfig
    [torch] = importlib.util.find_spec("torch").submodule_search_locations
    folders = [torch + "/include", torch + "/include/torch/csrc/api/include", sysconfig.get_path("include")]
    results = {}
    for source in sorted(glob.glob("*.cpp")):
        name = source.removesuffix(".cpp")
        subprocess.run(["g++", *("-I" + each for each in folders), "-MD", "-c", source, "-o", name + ".o"], check=True)
        subprocess.run(["g++", name + ".o", "-o", name], check=True)
        results[name] = subprocess.run(["./" + name]).returncode, open(name + ".d").read()
    json.dump(results, open("out/results.json", "w"))
"""


def package_of(cuwheel, cases):
    cuwheel.unshare("envs")  # An environment is named by its packages' versions, and not by their files.
    torch = small_torch(cuwheel, "1.95.0", HEADERS)
    source = cuwheel.package(steps=STEPS, torch=torch, verify={"binaries": []}, device_code="none")
    for name, (declarations, expression, *_) in cases.items():
        head = f"#define CASE_{name} 1\n#include <torch/extension.h>\n"
        write(source / f"{name}.cpp", f"{head}{declarations}\nint main() {{ return {expression}; }}\n".encode())


def results_of(cell):
    return {
        name: (value, " ".join(key for key, path in OPTIONAL.items() if path in read))
        for name, (value, read) in json.loads(member(cell["wheel"], "results.json")).items()
    }


def fallbacks(cell):
    [check] = [check for check in cell["checks"] if check["name"] == "lean-headers"]
    return dict(re.findall(r"(?m)^(\S+) (.*)", check["detail"])) if check["result"] == "skipped" else {}


@pytest.mark.slow
def test_each_case_has_the_value_of_all_headers_and_reads_only_what_it_can_reach(cuwheel):
    package_of(cuwheel, CASES)
    cell = cuwheel.build("tiny")
    assert results_of(cell) == {name: case[2:] for name, case in CASES.items()}
    why = fallbacks(cell)
    assert why.keys() == {"branch.cpp", "python_macro.cpp", "announced.cpp"} and "branch.cpp:4" in why["branch.cpp"]


def test_a_lean_compile_that_has_failed_is_not_tried_again(cuwheel):
    def tries(cell):
        return len(re.findall(r"(?m)^\+ .* -c announced\.cpp", Path(cell["log"]).read_text()))

    package_of(cuwheel, {"announced": CASES["announced"]})
    first, again = cuwheel.build("tiny"), cuwheel.build("tiny")
    assert (tries(first), tries(again), compiled(again), fallbacks(again)) == (2, 1, [], fallbacks(first))


def test_a_recipe_can_ask_for_all_headers(cuwheel):
    package_of(cuwheel, {"abs": CASES["abs"]})
    assert results_of(cuwheel.build("tiny", "--set", "build.lean_headers=false")) == {"abs": (15, ALL)}


def test_an_error_is_that_of_all_headers(cuwheel):
    package_of(cuwheel, {"wrong": ("torch::Announced *none;", "missing")})
    error = cuwheel.failure("tiny")
    assert "missing" in error and "Announced" not in error


def test_a_file_that_names_nothing_of_python_serves_every_python(cuwheel):
    package_of(cuwheel, {name: CASES[name] for name in ["abs", "caster"]})
    assert compiled(cuwheel.build("tiny")) == ["abs.cpp", "caster.cpp"]
    assert compiled(cuwheel.build("tiny", "--python", other_python())) == ["caster.cpp"]


KERNEL = """
    #include <torch/extension.h>
    #define OPERATOR(x, y) at::x##y

    __global__ void halve(float *x) { *x = abs(*x) / 2; }

    at::Tensor traps(at::Tensor x) {
        static_assert(sizeof exp(1.0f) == sizeof(float));
        return OPERATOR(cum, sum)(x, 0) * abs(-1.5) + torch::ones({1}, torch::requires_grad());
    }
"""
MODULE = """
    #include <torch/extension.h>

    at::Tensor traps(at::Tensor x);

    PYBIND11_MODULE(twice, module) {
        module.def("traps", traps);
        module.def("cast", [](at::Device device, std::vector<at::Tensor> all, at::IntArrayRef sizes) {
            return std::make_tuple(device, all[0].view(sizes), std::optional<at::Scalar>(2));
        });
    }
"""
CALLS = """
    import torch, twice
    result = twice.traps(torch.tensor([2.0, 4.0]))
    assert result.tolist() == [4, 10] and result.requires_grad
    device, view, two = twice.cast(torch.device("cpu"), [torch.ones(2)], (1, 2))
    assert (device.type, view.shape, two) == ("cpu", (1, 2), 2)
"""


REGISTERED = """
    #include <torch/extension.h>

    struct Double : torch::autograd::Function<Double> {
        static at::Tensor forward(torch::autograd::AutogradContext *, at::Tensor x) { return x * 2; }
        static std::vector<at::Tensor> backward(torch::autograd::AutogradContext *, std::vector<at::Tensor> all) {
            return {all[0] * 3};
        }
    };

    TORCH_LIBRARY(twice, library) { library.def("odd", [](at::Tensor x) { return Double::apply(x); }); }
"""
ODD = """
    x = torch.ones(1, requires_grad=True)
    torch.ops.twice.odd(x).backward()
    assert x.grad.item() == 3
"""


@pytest.mark.upstream
@pytest.mark.parametrize(("torch", "cuda"), [("2.0.1", False), ("2.16.0", True)])
def test_the_oldest_and_the_newest_torch(cuwheel, torch, cuda):
    """The oldest torch needs CUDA 11, which has no pinned toolkit, so it gets C++ files alone."""
    keys = {"name": "twice", "version": "0.1", "torch": torch, "cuda": cuda, "smoke": {"scripts": ["calls.py"]}}
    source = cuwheel.package(
        "torch_extension", **keys, build={"requires": [] if cuda else ["setuptools<70", "numpy<2"]}
    )
    kernel = "kernel.cu" if cuda else "kernel.cpp"
    write(source / kernel, KERNEL if cuda else re.sub("__global__.*", "", KERNEL))
    write(source / "module.cpp", MODULE)
    write(source / "odd.cpp", REGISTERED)
    setup = (source / "setup.py").read_text().replace('"kernel.cu"', f'"{kernel}", "odd.cpp"')
    write(source / "setup.py", setup if cuda else setup.replace("CUDAExtension", "CppExtension"))
    write(cuwheel.dir / "recipes/calls.py", CALLS + ODD)
    cell = cuwheel.build("torch_extension")
    assert outcomes(cell["checks"])["script calls.py"] == "pass" and fallbacks(cell) == {}
    assert Path(cell["log"]).read_text().count(" -I../../../tmp/lean/") == 3


@pytest.mark.slow
@pytest.mark.long
def test_the_traps_of_the_real_torch(cuwheel):
    keys = {"name": "twice", "version": "0.1", "torch": "2.13.0", "smoke": {"scripts": ["calls.py"]}}
    source = cuwheel.package("torch_extension", **keys)
    write(source / "kernel.cu", KERNEL)
    write(source / "module.cpp", MODULE)
    write(cuwheel.dir / "recipes/calls.py", CALLS)
    cell = cuwheel.build("torch_extension")
    assert [check["result"] for check in cell["checks"] if "calls.py" in check["name"]] == ["pass"]
    assert fallbacks(cell) == {} and Path(cell["log"]).read_text().count(" -I../../../tmp/lean/") == 2
