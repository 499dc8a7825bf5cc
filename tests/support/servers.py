"""Real SPARQL servers on loopback, each in a temporary folder and ended by its own process id.

EGOLINK_TEST_VIRTUOSO names the `virtuoso-t` to run, for a version other than the one on PATH.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
from requests.auth import HTTPDigestAuth

from egolink.store.settings import Connection

PASSWORDS = {"dba": "dba", "reader": "reader-secret", "writer": "writer-secret"}
START_SECONDS = 120

ACCOUNTS = f"""
DB.DBA.USER_CREATE('reader', '{PASSWORDS["reader"]}');
GRANT SPARQL_SELECT TO "reader";
DB.DBA.USER_CREATE('writer', '{PASSWORDS["writer"]}');
GRANT SPARQL_UPDATE TO "writer";
DB.DBA.RDF_DEFAULT_USER_PERMS_SET('nobody', 0);
DB.DBA.RDF_DEFAULT_USER_PERMS_SET('reader', 1);
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def require_program(name, how_to_install):
    """The program's path. Without it a test is skipped, except under CI, where it fails."""
    found = shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing: {how_to_install}")
    return Path(found)


def virtuoso_programs():
    """The server, and the SQL client that came with it. Debian calls the client isql-vt."""
    server = require_program(
        os.environ.get("EGOLINK_TEST_VIRTUOSO", "virtuoso-t"), "apt-get install virtuoso-opensource-7-bin"
    )
    return server, next(path for name in ("isql-vt", "isql") if (path := server.with_name(name)).exists())


class Server:
    def __init__(self, command, folder, port):
        self.command, self.folder, self.port = command, folder, port
        self.base_url = f"http://127.0.0.1:{port}"
        self.process = None

    def start(self):
        log = self.folder / "output.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=output, stderr=output)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                requests.get(self.base_url, timeout=START_SECONDS)
            except requests.ConnectionError:
                time.sleep(0.1)
            else:
                return
        self.kill()
        raise RuntimeError(f"{self.command[0]} did not start:\n{log.read_text()[-2000:]}")

    def kill(self):
        """End the server as a power cut would."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()


class Virtuoso(Server):
    """Has the accounts `reader` and `writer`. Anonymous users may read nothing."""

    def __init__(self, folder, row_cap, query_seconds):
        program, self.client = virtuoso_programs()
        super().__init__([program, "+foreground", "+configfile", "virtuoso.ini"], folder, free_port())
        self.sql_port = free_port()
        self.url = self.update_url = f"{self.base_url}/sparql-auth"
        self.anonymous_url = f"{self.base_url}/sparql"
        self.configure(row_cap=row_cap, query_seconds=query_seconds)

    def configure(self, *, row_cap, query_seconds=None):
        """Takes effect at the next start."""
        limits = {"ResultSetMaxRows": row_cap, "MaxQueryExecutionTime": query_seconds}
        (self.folder / "virtuoso.ini").write_text(
            "[Database]\nDatabaseFile = virtuoso.db\n"
            f"[Parameters]\nServerPort = 127.0.0.1:{self.sql_port}\nDisableUnixSocket = 1\nCaseMode = 2\n"
            "DirsAllowed = .\nNumberOfBuffers = 40000\nMaxDirtyBuffers = 30000\n"
            f"[HTTPServer]\nServerPort = 127.0.0.1:{self.port}\nServerThreads = 10\n"
            "[SPARQL]\n" + "".join(f"{key} = {value}\n" for key, value in limits.items() if value)
        )

    def start(self):
        (self.folder / "virtuoso.lck").unlink(missing_ok=True)
        super().start()

    def sql(self, statements):
        command = [self.client, f"127.0.0.1:{self.sql_port}", "dba", PASSWORDS["dba"]]
        done = subprocess.run(command, input=statements, capture_output=True, text=True, check=True)
        assert "*** Error" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done.stdout

    def connection(self, **changes):
        """Queries as `reader`, and updates as `writer`."""
        settings = {"url": self.url, "user": "reader", "password": PASSWORDS["reader"]}
        settings |= {"update_url": self.update_url, "update_user": "writer", "update_password": PASSWORDS["writer"]}
        return Connection(**settings | changes)

    def load(self, graph, turtle):
        """Replace a graph with Turtle or N-Triples, blank nodes included, without going through egolink."""
        requests.put(
            f"{self.base_url}/sparql-graph-crud-auth",
            params={"graph": graph},
            data=turtle.encode(),
            headers={"Content-Type": "text/turtle"},
            auth=HTTPDigestAuth("dba", PASSWORDS["dba"]),
        ).raise_for_status()


class Oxigraph(Server):
    def __init__(self, folder):
        port = free_port()
        program = require_program("oxigraph", "pip install oxigraph")
        super().__init__([program, "serve", "--location", "data", "--bind", f"127.0.0.1:{port}"], folder, port)
        self.url, self.update_url = f"{self.base_url}/query", f"{self.base_url}/update"

    def connection(self, **changes):
        return Connection(**{"url": self.url, "update_url": self.update_url} | changes)

    def load(self, graph, turtle):
        """Replace a graph with Turtle or N-Triples, blank nodes included, without going through egolink."""
        requests.put(
            f"{self.base_url}/store",
            params={"graph": graph},
            data=turtle.encode(),
            headers={"Content-Type": "text/turtle"},
        ).raise_for_status()


@contextmanager
def _running(make):
    with tempfile.TemporaryDirectory(prefix="egolink-server-") as folder:
        server = make(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.kill()


@contextmanager
def virtuoso(*, row_cap=10_000, query_seconds=None, writable_graphs=None):
    """`writer` may write everywhere, or only to `writable_graphs` if they are given."""
    with _running(lambda folder: Virtuoso(folder, row_cap, query_seconds)) as server:
        rights = [f"DB.DBA.RDF_DEFAULT_USER_PERMS_SET('writer', {3 if writable_graphs is None else 1});"]
        rights += [f"DB.DBA.RDF_GRAPH_USER_PERMS_SET('{graph}', 'writer', 3);" for graph in writable_graphs or ()]
        server.sql("\n".join([ACCOUNTS, *rights, "checkpoint;\n"]))
        yield server


def oxigraph_server():
    return _running(Oxigraph)
