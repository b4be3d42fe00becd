"""`publish` to a package index: real pypiserver, Gitea and devpi, and a stand-in for Warehouse."""

import base64
import email
import hashlib
import json
import re

import pytest
from servers import running_devpi, running_pypiserver
from stand_ins import Server, Warehouse
from stores import pinned_recipe, some_wheel, wheel_for, write_config
from support import PYTHON, UV, make_wheel, run, sha256, write


@pytest.fixture(params=["pypiserver", "gitea", pytest.param("devpi", marks=pytest.mark.slow)])
def index(request, cuwheel):
    """The upload URL and the password."""
    cuwheel.env["HOME"] = cuwheel.dir
    if request.param == "gitea":
        gitea = request.getfixturevalue("gitea")
        yield f"{gitea.url}/api/packages/me/pypi", gitea.token
    else:
        with (running_devpi if request.param == "devpi" else running_pypiserver)(cuwheel.dir / "server") as url:
            yield url, "secret-password"


def test_upload_plan_pick_and_install(cuwheel, index):
    url, password = index
    pinned_recipe(cuwheel)
    write_config(cuwheel, packages="pkg", matrix={"python": PYTHON}, store="pypi:ours")
    write(cuwheel.dir / ".pypirc", f"[ours]\r\nrepository = {url}\r\nusername: me\r\npassword = {password}\r\n")
    [cell] = cuwheel.plan()
    wheel = wheel_for(cuwheel.out, cell)
    refused = cuwheel("publish", env={"TWINE_PASSWORD": "wrong-password"}, status=1).stderr
    assert "HTTP 40" in refused and "wrong-password" not in refused
    assert [cuwheel.publish(), cuwheel.publish()] == [{wheel.name: "upload"}, {wheel.name: "skip"}]
    assert cuwheel.reasons() == cuwheel.reasons("--verify-wheels") == [None]
    assert cuwheel.publish(make_wheel(cuwheel.dir, "other-1-py3-none-any.whl"), "--require-complete")
    assert cuwheel.reasons("--set", "build.debug=true") == ["build debug: false -> true"]

    wheel_for(cuwheel.out, cell, content="CHANGED = True")
    assert "never replaces" in cuwheel.refusal("publish", "--replace")
    [(name, action)] = cuwheel.publish().items()
    assert ("-1-cp" in name, action, cuwheel.publish()) == (True, "upload", {name: "skip"})
    assert cuwheel.json("pick", "pkg", "--torch", "2.13", "--cuda", "13.0")["wheel"] == name
    run(
        UV.with_name("pip"),
        "install",
        "--no-deps",
        "--target",
        cuwheel.dir / "site",
        "--index-url",
        f"{url}/+simple/" if "/me/wheels" in url else f"{url}/simple/",
        "pkg",
    )
    assert "CHANGED" in (cuwheel.dir / "site/pkg.py").read_text()


@pytest.fixture
def warehouse(cuwheel):
    with Warehouse() as server:
        cuwheel.env |= server.env | {"HOME": cuwheel.dir}
        server.flags = ["--to", f"pypi:{server.url}/legacy/"]
        yield server


def test_trusted_publishing(cuwheel, warehouse):
    metadata = "Classifier: A\nClassifier: B\nRequires-Python: >=3.9\n\nThe long text.\n"
    wheel = make_wheel(cuwheel.out, "pkg-1.0-py3-none-any.whl", metadata=metadata)
    write(cuwheel.out / f"{wheel.name}.publish.attestation", '{"version": 1}')
    result = cuwheel("publish", *warehouse.flags)
    assert "secret" not in result.stdout + result.stderr
    [form] = warehouse.forms
    expected = {":action": "file_upload", "protocol_version": "1", "name": "pkg", "version": "1.0", "pyversion": "py3"}
    expected |= {"metadata_version": "2.1", "filetype": "bdist_wheel", "sha256_digest": sha256(wheel)}
    expected |= {"requires_python": ">=3.9", "description": "The long text.\n"}
    assert {name: dict(form)[name].decode() for name in expected} == expected
    assert [value for name, value in form if name == "classifiers"] == [b"A", b"B"]
    assert (dict(form)["content"], json.loads(dict(form)["attestations"])) == (wheel.read_bytes(), [{"version": 1}])
    assert "id-token: write" in cuwheel.refusal("publish", *warehouse.flags, env={"ACTIONS_ID_TOKEN_REQUEST_URL": None})


def test_what_warehouse_would_refuse_is_said_first(cuwheel, warehouse):
    make_wheel(cuwheel.out, "fine-1-py3-none-any.whl")
    make_wheel(cuwheel.out, "Loud-1-py3-none-any.whl")
    make_wheel(cuwheel.out, "far-1-py3-none-any.whl", metadata="Requires-Dist: x @ http://127.0.0.1:9/x.whl\n")
    some_wheel(cuwheel.out, "local")
    some_wheel(cuwheel.out, "linux", local="")
    lines = cuwheel("publish", *warehouse.flags, "--dry-run", status=1).stderr.splitlines()[1:]
    for line, words in zip(lines, ["normal form", "depends on a URL", "manylinux", "local version"], strict=True):
        assert words in line
    assert {method for method, *_ in warehouse.requests} == {"GET"}


def test_an_address_is_never_guessed(cuwheel, warehouse):
    make_wheel(cuwheel.out, "pkg-1-py3-none-any.whl")
    assert "the upload URL of 'pypi' is unknown" in cuwheel.refusal("publish", "--to", "pypi:pypi")
    pinned_recipe(cuwheel)
    write_config(cuwheel, packages="pkg", repositories={"pypi": {"url": f"{warehouse.url}/legacy/"}})
    cuwheel.env["ACTIONS_ID_TOKEN_REQUEST_URL"] = None
    write(cuwheel.dir / ".pypirc", "[pypi]\npassword = minted-secret\n")
    assert "no credentials" in cuwheel.refusal("publish", "--to", "pypi:pypi")
    write(cuwheel.dir / ".pypirc", f"[any]\nrepository = {warehouse.url}/legacy\npassword = minted-secret\n")
    cuwheel.publish("--to", "pypi:pypi")
    assert [method for method, _, headers in warehouse.requests if headers["Authorization"]] == ["POST"]


def test_a_redirect_to_another_index_is_not_ours(cuwheel, warehouse):
    with Server(lambda request: (303, b"", {"Location": f"{warehouse.url}/simple/pkg/"})) as server:
        wheel = make_wheel(cuwheel.out, "pkg-1-py3-none-any.whl")
        assert cuwheel.publish("--to", f"pypi:{server.url}", "--dry-run") == {wheel.name: "upload"}
    assert warehouse.requests == []


def test_a_private_page_that_moved_has_a_yanked_wheel(cuwheel):
    wheel = some_wheel(cuwheel.out, local="")
    cuwheel.env |= {"HOME": cuwheel.dir, "TWINE_PASSWORD": "secret"}

    def answer(request):
        if request.command == "POST":
            return 409, b""
        if not request.headers["Authorization"]:
            return 401, b""
        link = f'<a href="../{wheel.name}#sha256={sha256(wheel)}" {server.mark}>'.encode()
        pages = {"/simple/pkg/": (301, b"", {"Location": "/moved/"}), "/moved/": (200, link)}
        return (pages | {f"/{wheel.name}": (200, wheel.read_bytes())}).get(request.route, (404, b""))

    with Server(answer) as server:
        flags = ["--to", f"pypi:{server.url}"]
        for server.mark in ["data-yanked", ""]:
            assert cuwheel.publish(*flags) == {wheel.name: "skip"}
        for other, words in [({"local": "", "cuda": "12.8"}, "could not tell the two apart"), ({}, "does not list it")]:
            assert words in cuwheel("publish", some_wheel(cuwheel.dir, **other), *flags, status=1).stderr
    assert [method for method, *_ in server.requests].count("POST") == 1


def test_a_private_index_gets_any_name_and_a_signature_after_its_rate_limit(cuwheel):
    """`uv publish` does none of the three."""
    wheel = make_wheel(cuwheel.out, "pkg-1+cxx11abiTRUE-py3-none-any.whl")
    write(cuwheel.out / f"{wheel.name}.asc", "the signature")
    cuwheel.env["HOME"] = cuwheel.dir
    forms = []

    def answer(request):
        if request.command != "POST":
            return (200, f'<a href="/{wheel.name}#sha256={sha256(wheel)}">'.encode()) if forms else (404, b"")
        forms.append(request.body)
        return (429, b"", {"Retry-After": "0"}) if len(forms) == 1 else (200, b"")

    with Server(answer) as server:
        assert cuwheel.publish("--to", f"pypi:{server.url}") == {wheel.name: "upload"}
    assert len(forms) == 2 and wheel.read_bytes() in forms[1] and b"the signature" in forms[1]


def test_fields_that_are_newer_than_the_metadata_are_left_out(cuwheel):
    cuwheel.env["HOME"] = cuwheel.dir
    wheel = make_wheel(cuwheel.out, "pkg-1-py3-none-any.whl", metadata="License-File: A\nDynamic: b\nLicense: MIT\n")
    with Overwriting() as server:
        forms = []
        server.fault = lambda request: forms.append(request.body)
        cuwheel.publish(wheel, "--to", f"pypi:{server.url}")
    names = re.findall(rb'form-data; name="(\w+)"', b"".join(forms))
    assert b"license" in names and not {b"license_file", b"dynamic"} & set(names)


def test_an_index_with_a_password_says_where_that_belongs(cuwheel):
    wheel = make_wheel(cuwheel.out, "pkg-1-py3-none-any.whl")
    page = f'<a href="/{wheel.name}#sha256={sha256(wheel)}">'.encode()

    def answer(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"me:word").decode():
            return 401, b"", {"WWW-Authenticate": "Basic"}
        return {"/simple/pkg/": (200, page), f"/{wheel.name}": (200, wheel.read_bytes())}.get(request.route, (404, b""))

    cuwheel.env["HOME"] = cuwheel.dir
    with Server(answer) as server:
        command = ["pick", "pkg", "--cuda", "13.0", "--from", f"{server.url}/simple/"]
        said = cuwheel(*command, status=None).stderr
        assert "401" in said and ".netrc" in said and "no page" not in said
        assert ".netrc" in cuwheel.refusal(*command[:-1], command[-1].replace("//", "//me:word@"))
        login = write(cuwheel.dir / "elsewhere", "machine 127.0.0.1 login me password word\n")
        assert cuwheel.json(*command, env={"NETRC": login})["wheel"] == wheel.name


class Overwriting(Server):
    """An index that lets an upload replace a file, as devpi does by default."""

    def __init__(self, pages="simple", headers=None, lag=0, has_digests=True):
        super().__init__()
        self.pages, self.headers, self.lag, self.has_digests = pages, headers or {}, lag, has_digests
        self.files, self.stores = {}, lambda content: content

    def answer(self, request):
        if request.command == "POST":
            head = f"Content-Type: {request.headers['Content-Type']}\n\n".encode()
            part = email.message_from_bytes(head + request.body).get_payload()[-1]
            self.files[part.get_filename()] = self.stores(part.get_payload(decode=True))
            return 200, b""
        if request.route[1:] in self.files:
            return 200, self.files[request.route[1:]]
        self.lag -= bool(self.files)
        if request.route != f"/{self.pages}/pkg/" or self.lag >= 0:
            return 404, b"", self.headers
        digests = {name: f"#sha256={hashlib.sha256(content).hexdigest()}" for name, content in self.files.items()}
        return 200, "".join(f'<a href="/{name}{digests[name] * self.has_digests}">' for name in digests).encode()


@pytest.mark.parametrize(
    "kind",
    [{"pages": "+simple", "headers": {"X-Devpi-Server-Version": "6"}}, {"lag": 1}, {"has_digests": False}],
    ids=["devpi", "lagging", "no digests"],
)
def test_an_index_that_would_overwrite_keeps_what_was_published(cuwheel, kind):
    cuwheel.env["HOME"] = cuwheel.dir
    with Overwriting(**kind) as server:
        sent = {}
        for content in ["A = 1", "A = 2"]:
            wheel = make_wheel(cuwheel.out, "pkg-1-py3-none-any.whl", {"pkg.py": content})
            [upload] = cuwheel.json("publish", wheel, "--to", f"pypi:{server.url}")["wheels"]
            sent[upload["name"]] = upload["sha256"]
    assert list(sent) == ["pkg-1-py3-none-any.whl", "pkg-1-1-py3-none-any.whl"]
    assert {name: hashlib.sha256(content).hexdigest() for name, content in server.files.items()} == sent


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        pytest.param({"pages": "elsewhere"}, "/simple/ does not list it", marks=pytest.mark.slow),
        ({}, "lists other bytes"),
        ({"has_digests": False}, "lists other bytes"),
    ],
)
def test_an_upload_that_is_not_listed_as_it_was_sent_ends_the_run(cuwheel, kind, words):
    cuwheel.env["HOME"] = cuwheel.dir
    for version in [1, 2]:
        make_wheel(cuwheel.out, f"pkg-{version}-py3-none-any.whl")
    with Overwriting(**kind) as server:
        server.stores = lambda content: content[:-1]
        assert words in cuwheel("publish", "--to", f"pypi:{server.url}", status=1).stderr
    assert list(server.files) == ["pkg-1-py3-none-any.whl"]
