"""The services of docker-compose.yml as local processes, each with its own command, environment and mounts."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

from egolink.store.settings import Connection
from tests.support.servers import START_SECONDS, free_port, virtuoso_programs

ROOT = Path(__file__).parents[2]
IMAGE_ENTRYPOINT = ["egolink"]


def read_services(variables):
    """The services of docker-compose.yml, with ${NAME:-default} filled in."""
    text = (ROOT / "docker-compose.yml").read_text()
    text = re.sub(r"\$\{(\w+):-([^}]*)\}", lambda match: variables.get(match[1]) or match[2], text)
    return yaml.safe_load(text)["services"]


class Stack:
    """`folder` stands for the checkout and holds the volumes. `variables` is what a user would put in .env."""

    def __init__(self, folder, **variables):
        self.folder, self.variables = folder, variables
        self.ports = {port: free_port() for port in ("8890", "8891", "1111", "8000")}
        for name in ("queries", "virtuoso"):
            shutil.copytree(ROOT / name, folder / name)
        for path in (folder / "virtuoso").iterdir():
            path.write_text(self._on_loopback(path.read_text()))
        self.url = f"http://127.0.0.1:{self.ports['8890']}/sparql-auth"

    def volume(self, name):
        path = self.folder / name if name.startswith("./") else self.folder / "volumes" / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def connection(self, account):
        password = (self.volume(account) / "password").read_text()
        return Connection(url=self.url, update_url=self.url, user=account, password=password)

    def sql(self, statements):
        password = (self.volume("database") / "dba_password").read_text()
        command = [virtuoso_programs()[1], f"127.0.0.1:{self.ports['1111']}", "dba", password]
        done = subprocess.run(command, input=statements, capture_output=True, text=True, check=True)
        assert "*** Error" not in done.stdout + done.stderr, done.stdout + done.stderr

    def start(self, name, command=None):
        """Start a service, or another command in its place. Its output goes to `log(name)`."""
        service = read_services(self.variables)[name]
        root = self.folder / "containers" / name
        targets = []
        for source, target, *_ in (volume.split(":") for volume in service["volumes"]):
            targets.append(target)
            link = root / target.lstrip("/")
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.is_symlink():
                link.symlink_to(self.volume(source))
        folders = "|".join({target.split("/")[1] for target in targets})

        def local(text):
            return re.sub(rf"(?<!\S)/(?=({folders})\b)", f"{root}/", self._on_loopback(text))

        working_folder = root / service["working_dir"].lstrip("/")
        working_folder.mkdir(exist_ok=True)
        server, client = virtuoso_programs()
        environment = {key: value for key, value in os.environ.items() if not key.startswith("EGOLINK_")}
        environment["PATH"] = os.pathsep.join(
            [str(Path(sys.executable).parent), str(server.parent), os.environ["PATH"]]
        )
        environment["ISQL"] = str(client)
        for key, value in service.get("environment", {}).items():
            if value is not None or key in self.variables:
                environment[key] = local(self.variables[key] if value is None else _as_text(value))
        arguments = command or [*service.get("entrypoint", IMAGE_ENTRYPOINT), *service["command"]]
        with (self.folder / f"{name}{'-check' if command else ''}.log").open("w") as log:
            return subprocess.Popen(
                list(map(local, arguments)), cwd=working_folder, env=environment, stdout=log, stderr=log
            )

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def run(self, name):
        """Run a one-shot service, which must succeed, and return its log."""
        assert self.start(name).wait() == 0, self.log(name)
        return self.log(name)

    @contextmanager
    def serving(self, name):
        """Run a service until the block ends, which begins once its own health check passes."""
        _, *health_check = read_services(self.variables)[name]["healthcheck"]["test"]
        process = self.start(name)
        try:
            deadline = time.monotonic() + START_SECONDS
            while self.start(name, health_check).wait():
                assert process.poll() is None and time.monotonic() < deadline, self.log(name)
                time.sleep(0.3)
            yield process
        finally:
            process.kill()
            process.wait()

    def _on_loopback(self, text):
        text = text.replace("0.0.0.0", "127.0.0.1").replace("//virtuoso:", "//127.0.0.1:")
        return re.sub(rf"\b({'|'.join(self.ports)})\b", lambda match: str(self.ports[match[0]]), text)


def _as_text(value):
    return str(value).lower() if isinstance(value, bool) else str(value)
