"""Fetching a data file that the user named by URL."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

import requests
import urllib3

from egolink import progress
from egolink.errors import EgolinkError, InputError
from egolink.files import staged
from egolink.store.network import failure_reason, is_loopback, is_web_address
from egolink.store.settings import public_url

MAX_DOWNLOAD_BYTES = 4 * 1024**3
MAX_REDIRECTS = 5
SILENCE_SECONDS = 60


def fetch(url: str, folder: Path) -> Path:
    """Download into a subfolder of `folder` that belongs to this URL, under the file name that the URL ends in."""
    if not is_web_address(url):
        raise InputError("The URL of a data file must look like https://host/path/file.ttl.")
    address, parts = public_url(url), urlsplit(url)
    if parts.scheme != "https" and not is_loopback(url):
        raise InputError(f"{address}: anyone on the network could change a download over http. Use https.")
    name = re.sub(r"[^\w.-]", "_", unquote(PurePosixPath(parts.path).name))[-100:].lstrip(".")
    if not name:
        raise InputError(f"{address} does not end in a file name, which tells the format. Link to the file itself.")
    destination = folder / hashlib.sha256(url.encode()).hexdigest()[:12]
    try:
        with (
            requests.Session() as session,
            _open(session, url) as response,
            staged(destination) as scratch,
            (scratch / name).open("wb") as file,
        ):
            file.writelines(_chunks(response, address))
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise EgolinkError(f"Cannot download {address}: {failure_reason(error)}.") from None
    return destination / name


def _open(session: requests.Session, url: str) -> requests.Response:
    address = public_url(url)
    # A hospital reaches the internet through the proxy and CA in its environment. Loopback needs neither.
    session.trust_env = urlsplit(url).scheme == "https"
    for _ in range(MAX_REDIRECTS + 1):
        response = session.get(
            url, headers={"Accept-Encoding": "identity"}, stream=True, timeout=SILENCE_SECONDS, allow_redirects=False
        )
        if response.status_code == requests.codes.ok:
            return response
        response.close()
        if not response.is_redirect:
            kind = InputError if response.status_code < requests.codes.server_error else EgolinkError
            raise kind(f"Cannot download {address}: the server answered HTTP {response.status_code}. Check the URL.")
        url = urljoin(url, response.headers["Location"])
        if urlsplit(public_url(url))[:2] != urlsplit(address)[:2]:
            raise InputError(
                f"{address} redirects to {public_url(url)}, and egolink contacts no host that you did not name. "
                "If you trust that address, give it instead, or download the file yourself."
            )
    raise EgolinkError(f"Cannot download {address}: it redirects more than {MAX_REDIRECTS} times.")


def _chunks(response: requests.Response, address: str) -> Iterator[bytes]:
    too_large = InputError(f"{address} is larger than {MAX_DOWNLOAD_BYTES / 1024**3:g} GiB. Load it into a server.")
    announced = response.raw.length_remaining
    if announced and announced > MAX_DOWNLOAD_BYTES:
        raise too_large
    with progress.task(f"Downloading {address}", announced) as advance:
        received = 0
        # Undecoded, because some servers label a .gz file as gzip-encoded.
        for chunk in response.raw.stream(1024**2, decode_content=False):
            received += len(chunk)
            if received > MAX_DOWNLOAD_BYTES:
                raise too_large
            advance(len(chunk))
            yield chunk
