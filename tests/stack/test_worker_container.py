import json
import os
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from egolink.cli import main
from egolink.cli.options import resolve
from egolink.container import run_worker
from egolink.errors import EgolinkError, InputError
from tests.support.commands import egolink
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


def test_train_in_a_container_passes_on_the_users_choices_and_exits_as_the_worker_did(engine, tmp_path):
    for folder in ("project", "here"):
        (tmp_path / folder).mkdir()
    (tmp_path / "project/egolink.toml").write_text('inherit = "treatments"\npublish_predictions = true\n')
    (tmp_path / "ca.pem").touch()
    source = ["--endpoint=https://kg.example/sparql", "--graph=urn:a", "--graph=urn:b", "--ca-file=../ca.pem"]
    choices = ["-p", "../project", *source, "--user=me", "--no-publish-predictions", "--publish-proofs"]
    variables = {"EGOLINK_PASSWORD": "hunter2", "EGOLINK_EPOCHS": "3", "UNRELATED": "1"}
    log = egolink("train", "--container", *choices, status=2, env=variables, cwd=tmp_path / "here")
    assert log == "Training\ncafé\n"

    created = engine.calls["POST", "/containers/create"]
    assert sorted(created["Env"]) == ["EGOLINK_PASSWORD=hunter2", "USER=egolink"]
    mounts = {Path(mount["Target"]): mount["ReadOnly"] for mount in created["HostConfig"]["Mounts"]}
    assert mounts.items() >= {tmp_path / "project": True, tmp_path / "ca.pem": True}.items()
    assert [path for path, read_only in mounts.items() if not read_only] == [tmp_path / "here/out"]

    command, *arguments = created["Cmd"]
    given = main.egolink.commands[command].make_context(command, arguments).params
    assert not given.pop("container")
    project, options = resolve(given)
    assert (project.folder, options.ca_file, options.out) == tuple(
        tmp_path / name for name in ("project", "ca.pem", "here/out")
    )
    assert (options.graph, options.epochs, options.publish_predictions) == (("urn:a", "urn:b"), 3, False)
    assert (options.publish_proofs, options.confirm_drop) == (True, False)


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
