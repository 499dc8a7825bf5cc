"""The routes. Whatever people type travels in a body, since proxies and browsers keep URLs."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer

from egolink.errors import InputError
from egolink.service import checking
from egolink.service.guard import Guard, refuse
from egolink.service.messages import About, Answer, Entities, Matches, Question, Refusal, Search
from egolink.service.snapshot import Snapshot

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# The report's styles are inline, so it is shown in a frame that allows those, and no script at all.
_REPORT_POLICY = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "The token is missing or wrong."},
    413: {"model": Refusal, "description": "The request is too large."},
    422: {"model": Refusal, "description": "A name is not recognised, a limit is passed, or the request is malformed."},
}
_CHECKS_AT_ONCE = 2
_FAULTS_SHOWN = 3


def create_app(current: Callable[[], Snapshot], token: str) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="egolink", version=version("egolink"), docs_url=None, redoc_url=None)
    files = {"/" if path.name == "index.html" else f"/{path.name}": path for path in _STATIC.iterdir()}
    for url, path in files.items():
        if path.suffix in _MEDIA_TYPES:
            app.get(url, include_in_schema=False)(_file_route(path))

    @app.get("/health")
    async def health() -> dict[str, Literal["ok"]]:
        """Answers once the catalogue is loaded. It needs no token and gives no data."""
        return {"status": "ok"}

    app.include_router(_data_routes(current))
    app.exception_handler(InputError)(_refuse_input)
    app.exception_handler(RequestValidationError)(_refuse_malformed)
    app.add_middleware(Guard, token=token, open_paths={*files, "/health", "/openapi.json"})
    return app


def _file_route(path: Path) -> Callable[[], Response]:
    content, headers = path.read_bytes(), _REPORT_POLICY if path.name == "frame.html" else None
    return lambda: Response(content, headers=headers, media_type=_MEDIA_TYPES[path.suffix])


def _data_routes(current: Callable[[], Snapshot]) -> APIRouter:
    # `Guard` checks the token. This only puts it in the description.
    router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))], responses=_REFUSALS)
    # Checks queue here, so that a search is answered while they wait.
    checks = ThreadPoolExecutor(_CHECKS_AT_ONCE, "check")

    @router.get("/about")
    async def about() -> About:
        """The project, its catalogue and the run in use."""
        return current().about()

    @router.post("/check")
    async def check(question: Question) -> Answer:
        """Documented edges, deduced ones with proofs, the prediction, and what leaving out each member changes."""
        snapshot = current()
        checking.require_few_enough(snapshot.layout, len(question.members))
        return await asyncio.wrap_future(checks.submit(checking.check, snapshot, question))

    @router.post("/members")
    def search_members(search: Search) -> Matches:
        """The members whose name or synonym contains the text, or else is spelt like it."""
        found = current().directory.search(search.text, search.offset + search.limit)
        return Matches(matches=found.matches[search.offset :], approximate=found.approximate)

    @router.post("/entities")
    def search_entities(search: Search) -> Entities:
        """The cohort's entities that have each word of the text in their name, their class or a member's name."""
        snapshot = current()
        return snapshot.cohort.search(search, snapshot.directory)

    @router.get("/report", response_class=HTMLResponse)
    async def report() -> HTMLResponse:
        """The run's report.html."""
        if (page := current().run.report) is None:
            raise HTTPException(404, "There is no report yet. `egolink run` writes one.")
        return HTMLResponse(page, headers=_REPORT_POLICY)

    return router


async def _refuse_input(_: Request, error: InputError) -> Response:
    unrecognised = error.unrecognised if isinstance(error, checking.UnrecognisedNames) else []
    return refuse(422, Refusal(detail=str(error), unrecognised=unrecognised))


async def _refuse_malformed(_: Request, error: RequestValidationError) -> Response:
    faults = [
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}."
        for fault in error.errors()[:_FAULTS_SHOWN]
    ]
    advice = "Send JSON as /openapi.json describes it, with `Content-Type: application/json`."
    return refuse(422, Refusal(detail=" ".join([*faults, advice])))
