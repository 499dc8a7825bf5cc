"""The real `egolink serve`, on a free loopback port."""

import os
import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.support.commands import EGOLINK


@dataclass(frozen=True)
class Service:
    url: str
    token: str
    log: Path
    """Everything that it printed."""

    @property
    def link(self):
        return f"{self.url}#token={self.token}"

    def client(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)


@contextmanager
def serving(log, *arguments, token=None):
    env = {name: value for name, value in os.environ.items() if not name.startswith("EGOLINK_")}
    command = [EGOLINK, "serve", "--port", "0", *map(str, arguments)]
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=env | {"EGOLINK_TOKEN": token or ""}, stdout=file, stderr=file) as process,
    ):
        try:
            while not (link := re.search(r"Open (http://[^/]+/)(?:#token=(\S+))?.*\n", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield Service(link[1], token or link[2], log)
        finally:
            process.terminate()
