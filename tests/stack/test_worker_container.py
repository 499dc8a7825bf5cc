import json
import os
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from egolink.container import run_worker
from egolink.errors import EgolinkError, InputError
from tests.support.servers import free_port

WORKER = "/containers/worker"


class EngineApi(BaseHTTPRequestHandler):
    """The calls of Docker's Engine API that one container's life takes."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        call = self.command, urlsplit(self.path).path.removeprefix("/v1.47")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls[call] = json.loads(body) if body else None
        status, content = self.server.answers.get(call, (404, {"message": "page not found"}))
        self.send_response(status)
        self.send_header("Connection", "close")
        self.end_headers()
        if isinstance(content, list):
            for frame in content:
                self.wfile.write(struct.pack(">BxxxL", 2, len(frame)) + frame)
        elif content:
            self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def engine(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), EngineApi)
    server.calls = {}
    server.answers = {
        ("GET", "/version"): (200, {"ApiVersion": "1.47"}),
        ("POST", "/containers/create"): (201, {"Id": "worker"}),
        ("GET", f"{WORKER}/json"): (200, {"Id": "worker", "Config": {"Tty": False}}),
        ("POST", f"{WORKER}/start"): (204, None),
        ("GET", f"{WORKER}/logs"): (200, [b"Training\ncaf\xc3", b"\xa9\n"]),
        ("POST", f"{WORKER}/wait"): (200, {"StatusCode": 2}),
        ("DELETE", WORKER): (204, None),
    }
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.shutdown()
    server.server_close()


def run(mounts=None):
    arguments = ["train", "--out=a b; c"]
    return run_worker(arguments, image="egolink:gpu", environment={"EGOLINK_PASSWORD": "pw"}, mounts=mounts or {})


def test_the_worker_gets_the_gpus_and_hands_back_its_log_and_status(engine, tmp_path, capsys):
    (out := tmp_path / "out: 1").mkdir()
    assert run({tmp_path: False, out: True}) == 2
    assert capsys.readouterr().out == "Training\ncafé\n"
    created = engine.calls["POST", "/containers/create"]
    assert (created["Image"], created["Cmd"]) == ("egolink:gpu", ["train", "--out=a b; c"])
    assert created["User"] == f"{os.getuid()}:{os.getgid()}"
    assert "EGOLINK_PASSWORD=pw" in created["Env"]
    (request,) = created["HostConfig"]["DeviceRequests"]
    assert (request["Count"], request["Capabilities"]) == (-1, [["gpu"]])
    mounts = [(mount["Source"], mount["Target"], mount["ReadOnly"]) for mount in created["HostConfig"]["Mounts"]]
    assert mounts == [(str(tmp_path), str(tmp_path), True), (str(out), str(out), False)]
    assert ("DELETE", WORKER) in engine.calls


def test_train_in_a_container_exits_as_the_worker_did(engine, tmp_path):
    command = [Path(sys.executable).with_name("egolink"), "train", "--container"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "Training\ncafé\n"), done.stderr
    assert f"--out={tmp_path / 'out'}" in engine.calls["POST", "/containers/create"]["Cmd"]


def test_a_machine_with_no_gpu_is_told_so_and_keeps_no_container(engine):
    refusal = 'could not select device driver "" with capabilities: [[gpu]]'
    engine.answers["POST", f"{WORKER}/start"] = (500, {"message": refusal})
    with pytest.raises(EgolinkError, match="NVIDIA Container Toolkit"):
        run()
    assert ("DELETE", WORKER) in engine.calls


def test_a_missing_image_is_not_pulled(engine):
    engine.answers["POST", "/containers/create"] = (404, {"message": "No such image: egolink:gpu"})
    with pytest.raises(EgolinkError, match="no image egolink:gpu"):
        run()
    assert not any("images" in path for _, path in engine.calls)


def test_a_missing_file_is_named_before_docker_is_asked(engine, tmp_path):
    with pytest.raises(InputError, match=r"cohort\.ttl does not exist"):
        run({tmp_path / "cohort.ttl": False})
    assert not engine.calls


def test_an_engine_that_is_not_running(engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{free_port()}")
    with pytest.raises(EgolinkError, match="Cannot reach Docker"):
        run()
