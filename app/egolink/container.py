"""Running egolink in a container that has the machine's GPUs."""

import codecs
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import docker
import requests
from docker.errors import APIError, DockerException, ImageNotFound
from docker.models.containers import Container
from docker.types import DeviceRequest, Mount

from egolink.errors import EgolinkError, InputError

_BUILD = "docker compose -f docker-compose.yml -f docker-compose.gpu.yml build"


def run_worker(
    arguments: Sequence[str], *, image: str, environment: Mapping[str, str], mounts: Mapping[Path, bool]
) -> int:
    """Run `egolink ARGUMENTS` in `image`, print its log as it comes, and return its exit status.

    `mounts` says of each path whether it is writable. Each keeps its absolute path, so arguments mean the same inside.
    """
    for path in mounts:
        if not path.exists():
            raise InputError(f"{path} does not exist, so the worker cannot be given it.")
    try:
        with closing(docker.from_env()) as client:
            # create(), unlike run(), never fetches a missing image from a registry that the user did not name.
            worker = client.containers.create(
                image,
                list(arguments),
                environment={**environment, "USER": "egolink"},  # torch looks up the user, whom the image may not know.
                mounts=[
                    Mount(str(path.absolute()), str(path.resolve()), type="bind", read_only=not writable)
                    for path, writable in mounts.items()
                ],
                device_requests=[DeviceRequest(count=-1, capabilities=[["gpu"]])],
                user=f"{os.getuid()}:{os.getgid()}",
                network_mode="host",  # An endpoint on 127.0.0.1 stays within reach.
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                init=True,
            )
            try:
                return _follow(worker)
            finally:
                worker.remove(force=True)
    except ImageNotFound:
        raise EgolinkError(f"Docker has no image {image}. Build it in egolink's checkout: {_BUILD}") from None
    except APIError as error:
        gpu = "gpu" in str(error.explanation).lower()
        advice = " Install the NVIDIA Container Toolkit, or train without --container." if gpu else ""
        raise EgolinkError(f"Docker could not run the worker: {error.explanation}.{advice}") from None
    except (DockerException, requests.RequestException) as error:
        raise EgolinkError(
            "Cannot reach Docker. Check that it runs and that you may use it (DOCKER_HOST says where it is), "
            "or train without --container."
        ) from error


def _follow(worker: Container) -> int:
    worker.start()
    for text in codecs.iterdecode(worker.logs(stream=True, follow=True), "utf-8", errors="replace"):
        sys.stdout.write(text)
        sys.stdout.flush()
    return int(worker.wait()["StatusCode"])
