"""What every request passes first: the token and the size limit. It also keeps what was asked out of the log."""

import logging
import secrets
import traceback
from collections.abc import Collection

from fastapi import HTTPException, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from egolink.service.messages import Refusal

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 * 1024
_TOO_LARGE = f"The request is larger than {MAX_BODY_BYTES // 1024} KiB, which is the limit."
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def refuse(status: int, refusal: Refusal) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(refusal.model_dump_json(), status, headers, "application/json")


class Guard:
    def __init__(self, app: ASGIApp, token: str, open_paths: Collection[str]) -> None:
        """Any path that is not listed as open needs the token, so a new route cannot be left open by mistake."""
        self._app, self._token, self._open_paths = app, token.encode(), open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive_within_limit, send_with_headers)
        except Exception as error:
            # The error's own message may quote the request.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s:\n%s", type(error).__name__, frames)
            failure = Refusal(detail="The server failed, and nothing was checked. Its log says where.")
            await refuse(500, failure)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode(), self._token)
        if not (has_token or scope["path"] in self._open_paths):
            return refuse(401, Refusal(detail="This needs the server's token, as `Authorization: Bearer TOKEN`."))
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return refuse(413, Refusal(detail=_TOO_LARGE))
        return None
