"""`egolink serve`."""

import errno
import logging
import os
import re
import secrets
import socket
from ipaddress import ip_address

import uvicorn

from egolink.errors import EgolinkError, InputError
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.service.api import create_app
from egolink.service.watcher import Watcher

logger = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 5


def serve(project: Project, options: Options) -> None:
    """Answer until interrupted."""
    given = _given_token()
    token = given or secrets.token_urlsafe(24)
    # Before the catalogue, which can take minutes to load.
    with _listen(options.host, options.port) as listener:
        watcher = Watcher(project, options)
        config = uvicorn.Config(
            create_app(lambda: watcher.snapshot, token),
            access_log=False,
            log_level="warning",
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        about = watcher.snapshot.about()
        dated = f"dated {about.basis.catalogue_date}" if about.basis.catalogue_date else "with no date"
        print(f"The catalogue has {about.catalogue_entries:,} {about.words['edge']}s, {dated}.")
        if watcher.snapshot.run.model is None:
            print(watcher.snapshot.run.why_no_model)
        # A browser never sends a fragment, so no proxy can log the token.
        link = f"{_url(listener)} and give the token in EGOLINK_TOKEN" if given else f"{_url(listener)}#token={token}"
        print(f"Open {link}", flush=True)
        with watcher.watching():
            uvicorn.Server(config).run([listener])


def _given_token() -> str:
    token = os.environ.get("EGOLINK_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(
            "EGOLINK_TOKEN must fit in an HTTP header. Use ASCII letters, digits and signs, with no space."
        )
    return token


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise EgolinkError(f"Port {port} of {host} is in use. Choose another with --port.") from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not ip_address(listener.getsockname()[0]).is_loopback:
        logger.warning("The service speaks plain HTTP. Let other machines reach it only through a proxy with TLS.")
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
