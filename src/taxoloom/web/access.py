"""Who may ask: those with the token, from this machine's own names, and from no other site's page."""

import hmac
import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOADS = "/api/uploads"
MOST_JSON_BYTES = 5_000_000

# Any port, since a tunnel may change it. A name that someone else's DNS points here is refused.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NEEDS_TOKEN = "Open the link that `taxoloom serve` printed when it started, or send its token as a bearer token."
_NEEDS_LINK = (
    "This browser is not signed in. Taxoloom makes a new link each time that it starts.\n"
    "Open the latest link, which `taxoloom serve` printed in its terminal. Your runs are all still there."
)


class Access:
    def __init__(self, app: ASGIApp, token: str, upload_limit: int) -> None:
        self._app, self._token, self._upload_limit = app, token, upload_limit
        # Browsers send a cookie to every port of a host, so it is not the token, which may outlast this server.
        self._session = secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        await (self._own_reply(request) or self._app)(scope, self._limited(request), send_guarded)

    def _own_reply(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        if not _OWN_HOST.fullmatch(host):
            return _refusal(path, 403, "This server answers only as 127.0.0.1 or localhost.")
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if is_foreign or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(path, 403, "This server takes no request from another site's page.")
        cookie = f"taxoloom-{host.partition(':')[2]}"
        if path == "/" and _same(request.query_params.get("token", ""), self._token):
            entry = _entry(request)
            entry.set_cookie(cookie, self._session, httponly=True, samesite="strict")
            return entry
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(bearer, self._token):
            return None
        if _same(request.cookies.get(cookie, ""), self._session):
            return None
        return _refusal(path, 401, _NEEDS_TOKEN if path.startswith("/api/") else _NEEDS_LINK)

    def _limited(self, request: Request) -> Receive:
        """Counts the body as it arrives, since a sender need not state its length."""
        what, limit = (
            ("An upload", self._upload_limit) if request.scope["path"] == UPLOADS else ("A request", MOST_JSON_BYTES)
        )
        stated, received = int(request.headers.get("content-length", 0)), 0

        async def receive() -> Message:
            nonlocal received
            if stated <= limit:
                message = await request.receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise HTTPException(
                413, f"{what} can have up to {limit / 1e6:g} MB. Copy a larger corpus into the workspace."
            )

        return receive


def _entry(request: Request) -> Response:
    if request.headers.get("sec-fetch-site") != "cross-site":
        return RedirectResponse("/", 303)
    # A redirect would still count as the other site's request, and go without the cookie. A refresh is our own.
    return PlainTextResponse("Signing in…", headers={"Refresh": "0; url=/", "Referrer-Policy": "no-referrer"})


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(path: str, status: int, detail: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    if path.startswith("/api/"):
        return JSONResponse({"detail": detail}, status, headers)
    return PlainTextResponse(detail, status, headers)
