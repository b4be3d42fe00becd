"""Real servers on loopback: git, Gitea, pypiserver, devpi and Slurm."""

import base64
import contextlib
import hashlib
import itertools
import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from support import ROOT, run, wait_until, write

GITEA = ROOT / "build/conda/bin/gitea"


# Below those that the kernel hands out, so that none is taken before its server starts; and a range for each worker.
PORTS = itertools.count(20000 + os.getpid() % 120 * 100)


def free_port():
    for port in PORTS:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def fetch(url, method="GET", body=None, token=None):
    """The body, or None for a 404."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    body = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        with urllib.request.urlopen(urllib.request.Request(url, body, headers, method=method)) as response:
            return response.read()
    except urllib.error.HTTPError as error:
        with error:
            assert error.code == 404, error.read()
        return None


@contextlib.contextmanager
def serving(argv, port, **options):
    def is_up():
        assert process.poll() is None, argv
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([str(word) for word in argv], stdout=subprocess.DEVNULL, **options) as process:
        try:
            wait_until(is_up)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@contextlib.contextmanager
def git_daemon(folder, *flags):
    """Gives the URL of the folder."""
    port = free_port()
    program = f"{run('git', '--exec-path').strip()}/git-daemon"
    argv = [program, "--listen=127.0.0.1", f"--port={port}", "--export-all", f"--base-path={folder}", *flags]
    with serving(argv, port, stderr=subprocess.DEVNULL):
        yield f"git://127.0.0.1:{port}"


@contextlib.contextmanager
def moving_branch(repository):
    """Gives the URL of the repository, which gains a commit whenever it is asked for."""
    add = f"git -C '{repository}' -c user.name=a -c user.email=a@b commit -q --allow-empty -m more"
    hook = write(repository.with_name("hook"), f"#!/bin/sh\nunset GIT_DIR\n{add}\n")
    hook.chmod(0o755)
    with git_daemon(repository.parent, f"--access-hook={hook}") as url:
        yield f"{url}/{repository.name}"


class Gitea:
    """The user `me` and the repository me/wheels. Files may have 1 MiB."""

    def __init__(self, url, token):
        self.url, self.token = url, token
        self.api("/user/repos", "POST", {"name": "wheels", "auto_init": True})

    def api(self, path, method="GET", body=None):
        answer = fetch(f"{self.url}/api/v1{path}", method, body, self.token)
        return json.loads(answer) if answer else None

    def repo(self, path, *arguments):
        return self.api(f"/repos/me/wheels{path}", *arguments)


@contextlib.contextmanager
def running_gitea():
    if not GITEA.exists():
        pytest.skip("needs Gitea, which ./dev installs if there is micromamba")
    user, port = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid()), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = f"""
            RUN_USER = {user.pw_name}
            WORK_PATH = {folder}
            [server]
            HTTP_ADDR = 127.0.0.1
            HTTP_PORT = {port}
            ROOT_URL = http://127.0.0.1:{port}/
            OFFLINE_MODE = true
            DISABLE_SSH = true
            [database]
            DB_TYPE = sqlite3
            PATH = {folder}/gitea.db
            SQLITE_JOURNAL_MODE = WAL
            SQLITE_TIMEOUT = 20000
            [security]
            INSTALL_LOCK = true
            [attachment]
            MAX_SIZE = 1
            [cron.update_checker]
            ENABLED = false
        """
        for path in [folder, write(folder / "app.ini", settings)]:
            os.chown(path, user.pw_uid, -1)
        # That user may not be able to reach the checkout.
        gitea = [shutil.copy(GITEA, folder / "gitea"), "-w", folder, "-c", folder / "app.ini"]
        options = {"user": user.pw_uid, "cwd": folder, "env": {"HOME": name, "USER": user.pw_name, "PATH": os.defpath}}
        run(*gitea, "migrate", **options)
        account = ["--username=me", "--password=secret-password", "--email=me@localhost.test"]
        run(*gitea, "admin", "user", "create", *account, "--must-change-password=false", **options)
        token = run(*gitea, "admin", "user", "generate-access-token", account[0], "--scopes=all", "--raw", **options)
        with serving([*gitea, "web"], port, **options) as url:
            yield Gitea(url, token.split()[-1])


def running_pypiserver(folder):
    """With the user `me` and the password `secret-password`."""
    port = free_port()
    users = write(
        folder / "users", f"me:{{SHA}}{base64.b64encode(hashlib.sha1(b'secret-password').digest()).decode()}\n"
    )
    (folder / "packages").mkdir()
    flags = ["--host=127.0.0.1", f"--port={port}", f"--passwords={users}", "--disable-fallback", folder / "packages"]
    return serving([sys.executable, "-m", "pypiserver", "run", *flags], port, stderr=subprocess.DEVNULL)


@contextlib.contextmanager
def running_devpi(folder):
    """Gives the URL of the index of the user `me`, whose password is `secret-password`. It mirrors nothing."""
    port, programs = free_port(), Path(sys.executable).parent
    run(programs / "devpi-init", "--serverdir", folder, "--no-root-pypi", "--root-passwd=root-password")
    flags = ["--serverdir", folder, "--offline-mode", "--host=127.0.0.1", f"--port={port}"]
    with serving([programs / "devpi-server", *flags], port, stderr=subprocess.DEVNULL) as url:
        login = base64.b64encode(b"root:root-password").decode()
        headers = {"Content-Type": "application/json", "Accept": "application/json", "X-Devpi-Auth": login}
        for path, body in [("me", b'{"password": "secret-password"}'), ("me/wheels", b'{"bases": []}')]:
            urllib.request.urlopen(urllib.request.Request(f"{url}/{path}", body, headers, method="PUT")).close()
        yield f"{url}/me/wheels"


@contextlib.contextmanager
def running_slurm():
    """One node with four cores on paper. Gives the variables that lead to it."""
    host, user, search = (
        socket.gethostname().split(".")[0],
        pwd.getpwuid(os.getuid()).pw_name,
        f"{os.defpath}:/usr/sbin",
    )
    if not shutil.which("slurmctld", path=search) or not socket.gethostbyname(host).startswith("127."):
        pytest.skip("needs Slurm, and a host name that stands for loopback")
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as daemons:
        folder, ports, address = Path(name), [free_port(), free_port()], socket.gethostbyname(host)
        folder.chmod(0o755)
        for inner in ["state", "spool"]:
            (folder / inner).mkdir()
        settings = f"""
            ClusterName=test
            SlurmctldHost={host}({address})
            SlurmctldPort={ports[0]}
            SlurmdPort={ports[1]}
            SlurmUser={user}
            SlurmdUser={user}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            AuthType=auth/munge
            AuthInfo=socket={folder}/munge.sock
            StateSaveLocation={folder}/state
            SlurmdSpoolDir={folder}/spool
            SlurmctldPidFile={folder}/slurmctld.pid
            SlurmdPidFile={folder}/slurmd.pid
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            MailProg=/bin/true
            ReturnToService=2
            KillWait=1
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU_Memory
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            SlurmdParameters=config_overrides
            NodeName={host} NodeAddr={address} CPUs=4 RealMemory=12000 State=UNKNOWN
            PartitionName=main Nodes=ALL Default=YES MaxTime=120 State=UP
        """
        variables = {"SLURM_CONF": str(write(folder / "slurm.conf", settings))}
        env = variables | {"PATH": search}

        def start(*argv):
            process = daemons.enter_context(subprocess.Popen(argv, env=env, stderr=subprocess.DEVNULL))
            daemons.callback(process.terminate)

        def ask(*argv):
            return subprocess.run(argv, env=env, capture_output=True, text=True, check=False).stdout.strip()

        run("mungekey", "--create", "--keyfile", folder / "key", env=env)
        files = [f"--{kind}-file={folder}/{kind}" for kind in ["key", "pid", "seed"]]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files)
        wait_until((folder / "munge.sock").exists)
        start("slurmctld", "-D", "-c")
        start("slurmd", "-D")
        wait_until(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle")
        try:
            yield variables
        finally:
            ask("scancel", "--user", user)
            wait_until(lambda: not ask("squeue", "--noheader"))
