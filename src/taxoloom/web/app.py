"""The ASGI app: the API under /api, the pages beside it, and each error as one sentence."""

import mimetypes
import sqlite3
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from jinja2 import Template

from taxoloom.errors import EditConflict, RunError, RunPaused, TaxoloomError, UserError
from taxoloom.outputs.explorer import explorer_script, explorer_style
from taxoloom.web import routes_calls, routes_results, routes_runs, routes_tree, routes_workspace
from taxoloom.web.access import Access
from taxoloom.web.errors import Busy, NotFound, QueueFull
from taxoloom.web.replies import Problem
from taxoloom.web.service import Service

_HERE = Path(__file__).parent
_DESCRIPTION = (
    'Send the token from the start-up link as `Authorization: Bearer TOKEN`. An error is `{"detail": "..."}`: '
    "401 no token, 403 another host or origin, 404, 409 a stale version or a busy run, 413 too large, "
    "422 a bad config or input, 429 a full queue, 503 a model server or a process failed."
)
_STATUSES = {NotFound: 404, Busy: 409, EditConflict: 409, RunPaused: 409, QueueFull: 429, UserError: 422, RunError: 503}
_PROBLEMS_SHOWN = 3


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Taxoloom",
        description=_DESCRIPTION,
        version=version("taxoloom"),
        openapi_url="/api/openapi.json",
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"auto_configure": False},
    )
    app.state.service = service
    # `Access` checks the token. This dependency only tells the OpenAPI document of it.
    api = APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"4XX": {"model": Problem, "description": "Refused"}},
    )
    for routes in (routes_workspace, routes_runs, routes_tree, routes_calls, routes_results):
        api.include_router(routes.router)
    app.include_router(api)
    _add_pages(app)
    _add_error_handlers(app, service)
    app.add_middleware(Access, token=service.token, upload_limit=service.options.upload_limit)
    return app


def _add_pages(app: FastAPI) -> None:
    def page(address: str, media_type: str, content: Callable[[], str]) -> None:
        app.add_route(address, lambda _: Response(content(), media_type=media_type), include_in_schema=False)

    def text(name: str) -> str:
        return (_HERE / name).read_text(encoding="utf-8")

    page("/", "text/html", lambda: text("pages/index.html"))
    page("/api/docs", "text/html", lambda: Template(text("docs.html"), autoescape=True).render(app.openapi()))
    page("/api/docs.css", "text/css", lambda: text("docs.css"))
    page("/static/explorer.js", "text/javascript", explorer_script)
    page("/static/explorer.css", "text/css", explorer_style)
    # The Windows registry can call a script plain text, which a browser then refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_HERE / "pages"))


def _add_error_handlers(app: FastAPI, service: Service) -> None:
    def problem(status: int, detail: str) -> Response:
        return JSONResponse({"detail": service.workspace.relative(detail).encode(errors="replace").decode()}, status)

    @app.exception_handler(TaxoloomError)
    def refuse(_: Request, error: TaxoloomError) -> Response:
        return problem(next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error))

    @app.exception_handler(RequestValidationError)
    def explain(_: Request, error: RequestValidationError) -> Response:
        """Values are never echoed, since one may be a pasted key."""
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:_PROBLEMS_SHOWN])
        return problem(422, " ".join(faults))

    @app.exception_handler(Exception)
    def apologise(_: Request, error: Exception) -> Response:
        return problem(500, "Something went wrong inside Taxoloom. The server's log says what.")

    @app.exception_handler(OSError)
    @app.exception_handler(sqlite3.DatabaseError)
    def report_file_fault(_: Request, error: Exception) -> Response:
        return problem(503, f"Could not read or write a file: {error}.")
