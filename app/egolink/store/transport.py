"""HTTP for one account at one URL: login, TLS, back-off, and failures in plain words with no secret in them."""

import logging
import ssl
import string
import time
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urljoin

import requests
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from egolink.errors import EgolinkError, InputError
from egolink.store.network import failure_reason, is_loopback
from egolink.store.settings import Account, Connection, public_url

logger = logging.getLogger(__name__)

BACK_OFF_SECONDS = (0.5, 1.0, 2.0, 4.0, 8.0)
CONNECT_SECONDS = 10
ANSWER_SECONDS = 900

USE_LOGIN = "On Virtuoso, log in at /sparql-auth: /sparql is always anonymous."

_FORM = "application/x-www-form-urlencoded"
_UNESCAPED = f"{string.ascii_letters}{string.digits}_.-~ ".encode()

_BUSY = {408, 429, 502, 503, 504}
_VIRTUOSO_DEADLOCK = "Virtuoso 40001"
_VIRTUOSO_OVER_ROW_CAP = "D1CTX"
_TIME_LIMIT = "Raise the server's time limit (MaxQueryExecutionTime on Virtuoso), or narrow the query."
_NO_RIGHT = f"This account lacks the right. {USE_LOGIN}"
_VIRTUOSO_ADVICE = {
    "S1T00": _TIME_LIMIT,
    "S1TAT": _TIME_LIMIT,
    "SR186": _NO_RIGHT,
    "SQ070": _NO_RIGHT,
    "SR619": "Give this account permission on that graph (RDF_GRAPH_USER_PERMS_SET).",
    "RPERM": "Give this account permission on that graph (RDF_GRAPH_USER_PERMS_SET).",
}


class RequestRefusedError(EgolinkError):
    """The server understood who we are, and would not or could not run this request."""


class RequestTooLargeError(RequestRefusedError):
    """The same work may be accepted in smaller requests."""


class _PassingFaultError(EgolinkError):
    """The same request may succeed in a moment."""


class Channel:
    def __init__(self, url: str, account: Account, connection: Connection) -> None:
        self.address = public_url(url)
        self.user = account.user
        self.login_ignored = False
        """Whether the server answered without asking for the password, so that we were anonymous to it."""
        self._url = url
        self._auth = connection.auth
        self._secrets = [secret.get_secret_value() for secret in (account.password, account.token) if secret]
        self._session = _session(account, connection)
        self._has_answered = False
        self._software = ""
        if self._secrets and self._auth != "digest" and url.startswith("http:") and not is_loopback(url):
            logger.warning("%s is not https, so its credentials cross the network in clear.", self.address)

    def is_virtuoso(self) -> bool:
        return self._software.startswith("Virtuoso")

    def post(self, form: Sequence[tuple[str, str]], accept: str = "*/*") -> bytes:
        """The whole answer. Always form-encoded: Virtuoso 7.2.5 hangs on a body of application/sparql-query."""
        body = b"&".join(b"=".join(map(_escape, field)) for field in form)
        for pause in BACK_OFF_SECONDS:
            try:
                return self._post_once(body, accept)
            except _PassingFaultError as fault:
                logger.info("%s Trying again in %g s.", fault, pause)
                time.sleep(pause)
        return self._post_once(body, accept)

    def _post_once(self, body: bytes, accept: str) -> bytes:
        try:
            response = self._session.post(
                self._url,
                data=body,
                headers={"Accept": accept, "Content-Type": _FORM},
                timeout=(CONNECT_SECONDS, ANSWER_SECONDS),
                allow_redirects=False,
            )
        except requests.ReadTimeout:
            raise EgolinkError(f"{self.address} did not answer within {ANSWER_SECONDS} s. Narrow the query.") from None
        except requests.exceptions.SSLError as error:
            raise EgolinkError(
                f"No secure connection to {self.address}: {failure_reason(error)}. "
                "Set ca_file for a private CA, and client_cert if the server asks for one."
            ) from None
        except requests.RequestException as error:
            # A server that was never there is a wrong address, and waiting will not mend that.
            kind = _PassingFaultError if self._has_answered else EgolinkError
            raise kind(
                f"Cannot reach {self.address}: {failure_reason(error)}. Check the URL, and that the server is running."
            ) from None
        self._has_answered = True
        self._software = response.headers.get("Server", "")
        self._check(response)
        if self.user and "Authorization" not in response.request.headers and not self.login_ignored:
            self.login_ignored = True
            logger.warning(
                '%s never asks for a login, so "%s" is anonymous there. %s', self.address, self.user, USE_LOGIN
            )
        return response.content

    def _check(self, response: requests.Response) -> None:
        status = response.status_code
        # Virtuoso sends the state 00000, which is success, once it has got past a deadlock by itself.
        cut_short = response.ok and response.headers.get("X-SQL-State", "00000") != "00000"
        if status == HTTPStatus.PARTIAL_CONTENT or cut_short:
            raise RequestRefusedError(f"{self.address} ran out of time and sent a partial result. {_TIME_LIMIT}")
        if HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
            return
        if response.is_redirect:
            target = self._scrub(public_url(urljoin(self.address, response.headers["Location"])))
            raise EgolinkError(
                f"{self.address} redirects to {target}, and egolink sends nothing to an address that you did not name. "
                "If that is the endpoint, use it as the URL."
            )
        if status == HTTPStatus.UNAUTHORIZED:
            raise EgolinkError(self._login_failure(response))
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            raise EgolinkError(f"{self.address} is not a SPARQL endpoint (HTTP {status}). Check the path of the URL.")
        # Only the first line: Virtuoso goes on to quote the whole request, which can hold patient data.
        said = self._scrub(response.text.strip().partition("\n")[0])[:300].strip(" .\r")
        if said.startswith("<"):
            said = ""
        message = f"{self.address} answered HTTP {status}{': ' if said else ''}{said}."
        if status in _BUSY or said.startswith(_VIRTUOSO_DEADLOCK):
            raise _PassingFaultError(message)
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _VIRTUOSO_OVER_ROW_CAP in said:
            raise RequestTooLargeError(message)
        advice = next((advice for code, advice in _VIRTUOSO_ADVICE.items() if code in said), "")
        raise RequestRefusedError(f"{message} {advice}".strip())

    def _login_failure(self, response: requests.Response) -> str:
        offered = response.headers.get("WWW-Authenticate", "").lower()
        schemes = [scheme for scheme in ("digest", "basic", "bearer") if scheme in offered]
        if not self._secrets:
            return f"{self.address} needs a login. Set a user and password, or a token."
        if schemes and self._auth not in schemes:
            return f'{self.address} does not take {self._auth} logins. Set auth = "{schemes[0]}".'
        if self.user:
            # Virtuoso answers a Basic login with a Basic challenge, though it accepts none.
            hint = ' On Virtuoso, set auth = "digest".' if self._auth == "basic" else ""
            return f'{self.address} refused the login of "{self.user}". Check the user and password.{hint}'
        return f"{self.address} refused the token. Check that it has not expired."

    def _scrub(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return "".join(filter(str.isprintable, text))


def _escape(text: str) -> bytes:
    """What `quote_plus` gives, in one pass for each distinct byte. Its step for every byte slowed publishing."""
    data = text.encode().replace(b"%", b"%25")
    for byte in set(data.translate(None, _UNESCAPED + b"%")):
        data = data.replace(bytes([byte]), b"%%%02X" % byte)
    return data.replace(b" ", b"+")


def _session(account: Account, connection: Connection) -> requests.Session:
    session = requests.Session()
    # Otherwise a proxy variable would reroute patient data, and ~/.netrc or a CA variable would override the settings.
    session.trust_env = False
    if account.token:
        session.headers["Authorization"] = f"Bearer {account.token.get_secret_value()}"
    elif account.user and account.password:
        password = account.password.get_secret_value()
        digest = connection.auth == "digest"
        session.auth = (
            HTTPDigestAuth(account.user, password)
            if digest
            else HTTPBasicAuth(account.user.encode(), password.encode())
        )
    _check_certificates(connection)
    if connection.ca_file:
        session.verify = str(connection.ca_file)
    if connection.client_cert:
        session.cert = (str(connection.client_cert), str(connection.client_key or connection.client_cert))
    return session


def _check_certificates(connection: Connection) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if path := connection.ca_file:
            context.load_verify_locations(path)
        if path := connection.client_cert:
            context.load_cert_chain(path, connection.client_key, password="")
    except OSError as error:
        raise InputError(
            f"{path}: {failure_reason(error)}. Certificates and keys are PEM files, and a key has no passphrase."
        ) from None
