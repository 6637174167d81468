"""Serving the page on loopback, to whoever has its address."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from engage_fw.errors import ConfigError
from engage_fw.records.events import LiveStatus
from engage_fw.tools.live_page.view import render

HOST = "127.0.0.1"
# Any other name would be that of a site which has pointed its DNS at this machine.
HOST_NAMES = [HOST, "localhost"]
POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class LivePage:
    """An observer that keeps the latest status, which is all that the page shows."""

    def __init__(self) -> None:
        self._status: LiveStatus | None = None
        self._token = secrets.token_urlsafe(16)

    def __call__(self, event: object) -> None:
        if isinstance(event, LiveStatus):
            self._status = event

    async def _respond(self, request: Request) -> Response:
        if not secrets.compare_digest(request.path_params["token"].encode(), self._token.encode()):
            return PlainTextResponse("Open the address that engage watch printed.", 404)
        template = "panels.html" if "panels" in request.query_params else "page.html"
        nonce = secrets.token_urlsafe(16)
        headers = HEADERS | {"Content-Security-Policy": POLICY.format(nonce)}
        return HTMLResponse(render(template, self._status, nonce), headers=headers)

    @contextmanager
    def serving(self, port: int = 0) -> Iterator[str]:
        """Serve the page on a thread of its own, and give its address."""
        app = Starlette(
            routes=[Route("/{token:path}", self._respond)],
            middleware=[Middleware(TrustedHostMiddleware, HOST_NAMES, www_redirect=False)],
        )
        config = uvicorn.Config(
            app,
            log_config=None,
            log_level="critical",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        try:
            listener = socket.create_server((HOST, port))
        except OSError as error:
            raise ConfigError(f"the page cannot use port {port}; choose another") from error
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], name="engage-page")
        with listener:
            address = f"http://{HOST}:{listener.getsockname()[1]}/{self._token}"
            thread.start()
            try:
                yield address
            finally:
                server.should_exit = True
                thread.join()
