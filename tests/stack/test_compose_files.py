import json
import os
import re
import shutil
import subprocess

import pytest

from egolink.project.connection import SECRET_VARIABLES
from egolink.project.options import Options
from tests.support.stack import ROOT, read_services

SERVICES = read_services({})


def resolved(*overrides, **variables):
    """The services as Compose itself reads them. That needs no container engine."""
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is missing: micromamba install -c conda-forge docker-compose")
    files = [f"--file=docker-compose{name}.yml" for name in ("", *overrides)]
    done = subprocess.run(
        ["docker-compose", f"--env-file={variables.pop('env_file', os.devnull)}", *files, "config", "--format=json"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("name", SERVICES)
def test_each_service_is_confined(name):
    service = SERVICES[name]
    assert service["user"].split(":")[0] not in ("", "0", "root")
    assert (service["cap_drop"], service["read_only"]) == (["ALL"], True)
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    assert ("healthcheck" in service) == ("ports" in service)
    for volume in service["volumes"]:
        assert not volume.startswith("/")
        assert volume.endswith(":ro") or not volume.startswith("./")


def test_services_see_only_the_passwords_that_they_need():
    def passwords(name):
        return {volume.split(":")[0] for volume in SERVICES[name]["volumes"]} - {"./queries", "./data", "out"}

    assert passwords("serve") == {"reader"}
    assert passwords("deduce") == passwords("train") == {"reader", "writer"}
    assert passwords("load") == {"reader", "loader"}


def test_the_image_owns_each_folder_that_a_volume_is_first_mounted_on():
    made = {
        word
        for line in (ROOT / "app/Dockerfile").read_text().splitlines()
        if "install -d" in line
        for word in line.split()
    }
    mounts = [volume.split(":") for name in ("setup", "deduce") for volume in SERVICES[name]["volumes"]]
    assert {target for source, target, *_ in mounts if not source.startswith("./")} <= made


def test_the_plain_stack_needs_no_set_up_and_no_gpu():
    services = resolved()
    assert services.keys() == SERVICES.keys()
    assert not any("deploy" in service for service in services.values())
    for name in ("virtuoso", "load", "serve"):
        assert services[name]["environment"] == SERVICES[name]["environment"]


@pytest.mark.parametrize("overrides", [(), (".endpoint",)])
def test_the_image_is_built_once_by_the_service_that_all_others_wait_for(overrides):
    """`docker compose run` starts what a service needs before it builds that service's own image."""
    services = resolved(*overrides, EGOLINK_ENDPOINT="https://kg.example/sparql", EGOLINK_GRAPH="urn:hospital:kg")
    first = [name for name, service in services.items() if not service.get("depends_on")]
    assert len(first) == 1
    assert [name for name, service in services.items() if "build" in service] == first


def test_the_build_context_has_each_file_that_the_image_copies():
    copies = re.findall(r"^COPY (?!--from)(.+) \S+$", (ROOT / "app/Dockerfile").read_text(), re.MULTILINE)
    allowed = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert sorted(" ".join(copies).split()) == sorted(allowed)
    assert all((ROOT / name).exists() for name in allowed)


def test_the_gpu_override_changes_only_the_worker():
    plain, services = resolved(), resolved(".gpu")
    assert services["train"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert [name for name in services if services[name] != plain[name]] == ["train"]


def test_the_authors_cohort_has_a_ready_made_env_file():
    environment = resolved(env_file="p4lucat.env")["load"]["environment"]
    assert environment["EGOLINK_PROJECT"] == "queries/p4lucat"
    assert environment["EGOLINK_DATA"].endswith("/G1.ttl")


def test_the_endpoint_override_starts_no_virtuoso_and_loads_nothing():
    given = {"EGOLINK_ENDPOINT": "https://kg.example/sparql", "EGOLINK_GRAPH": "urn:hospital:kg"}
    services = resolved(".endpoint", ".gpu", **given, EGOLINK_UPDATE_PASSWORD="pw")
    assert services.keys() == {"deduce", "train", "serve"}
    assert not services["deduce"].get("depends_on")
    known = {f"EGOLINK_{name.upper()}" for name in [*Options.model_fields, "project", "token"]} | {*SECRET_VARIABLES}
    for name, service in services.items():
        environment = service["environment"]
        assert given.items() <= environment.items()
        assert environment.keys() - known <= {"no_proxy"}
        assert environment.get("EGOLINK_UPDATE_ENDPOINT") is None
        assert ("EGOLINK_UPDATE_PASSWORD" in environment) == (name != "serve")


def test_the_endpoint_override_says_what_to_set():
    with pytest.raises(ValueError, match=r"EGOLINK_ENDPOINT.*set it in \.env"):
        resolved(".endpoint", EGOLINK_GRAPH="urn:hospital:kg")
