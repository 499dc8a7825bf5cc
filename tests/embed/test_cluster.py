import os
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from egolink.embed.settings import Training
from egolink.embed.training import Fit, train
from egolink.errors import EgolinkError, InputError
from tests.support.embeddings import assert_identical, random_graph


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A head node that contacts nothing but loopback."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Despite its name, this is what keeps Ray on 127.0.0.1, on any system. Ray reads it on import.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    # Without this file, the head asks cloud metadata services where it is, even with usage statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    if not os.environ.get("CI"):
        pytest.importorskip("ray", reason="install Ray with: pip install 'egolink[cluster]'")
    from ray._private.ray_constants import ENABLE_RAY_CLUSTER
    from ray.cluster_utils import Cluster

    assert not ENABLE_RAY_CLUSTER
    # pytest's own folders are too long a path for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("RAY_TMPDIR", folder)
        quick_to_notice = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
        started = Cluster(True, head_node_args={"include_dashboard": False, "_system_config": quick_to_notice})
        try:
            yield started
        finally:
            started.shutdown()


def test_a_study_survives_the_loss_of_a_node(cluster, tmp_path):
    import ray

    node = cluster.add_node()
    assert cluster.address.startswith("127.0.0.1:")
    training = Training(model="TransE", epochs=100, batch_size=16, dimensions=8)
    fits = [Fit(random_graph(relations=2 + seed), training, seed) for seed in range(6)]
    checkpoints = tmp_path / "checkpoints"

    def kill_the_node_while_it_trains():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            if any(checkpoints.glob("*.safetensors")) and not ray.available_resources().get("CPU"):
                cluster.remove_node(node, allow_graceful=False)
                return len(list(checkpoints.glob("*.safetensors")))
            time.sleep(0.01)
        raise TimeoutError("both nodes were never busy at once")

    with ThreadPoolExecutor(1) as thread:
        finished_before_the_loss = thread.submit(kill_the_node_while_it_trains)
        embeddings = train(fits, cluster=cluster.address, checkpoints=checkpoints)
    assert 0 < finished_before_the_loss.result() < len(fits)
    assert_identical(embeddings, train(fits, processes=1))


@pytest.mark.parametrize("address", ["local", "127.0.0.1:port", "http://127.0.0.1:1"])
def test_an_address_must_be_host_and_port(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        train([Fit(random_graph(), Training(), 0)], cluster=address)


def test_an_address_where_nothing_listens_fails_at_once():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(EgolinkError, match="No Ray cluster answers"):
            train([Fit(random_graph(), Training(), 0)], cluster=f"127.0.0.1:{reserved.getsockname()[1]}")
