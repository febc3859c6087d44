"""Solara's server, set to talk to nobody but the pages that it served."""

from __future__ import annotations

import ipaddress
import os
import socket
import warnings
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

import solara
import solara.server.settings
import solara.settings
import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from abm.errors import InputError
from abm.visualizations.browser import site

USUAL_PORT = 8765


def listen(host: str, port: int | None) -> socket.socket:
    """A socket on this port; or, given None, on the usual one if that is free."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {reason}") from None


def is_local(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def only_own_pages(app: ASGIApp, local: bool) -> ASGIApp:
    """Whoever has a page's connection can run code, and browsers let any site connect to this machine."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            foreign_page = "origin" in headers and urlsplit(headers["origin"]).netloc != host
            foreign_name = local and not is_local(urlsplit(f"//{host}").hostname)
            if foreign_page or foreign_name:
                refusal = PlainTextResponse("This server answers only its own pages, at its own address.", 403)
                answer = refusal if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)

    return guarded


def serve(routes: Sequence[solara.Route], listener: socket.socket, ready: Callable[[], None]) -> None:
    """Show these pages until Ctrl-C. Solara allows one server to a process."""
    site.routes[:] = routes
    settings = solara.server.settings
    settings.main.mode = "production"  # which also leaves out a check that calls solara.dev
    settings.telemetry.mixpanel_enable = False
    settings.kernel.cull_timeout = "10m"  # how long the model of a tab that has lost touch is kept
    settings.theme.loader, settings.theme.title, settings.theme.show_banner = "plain", "abm", False
    # Scripts and fonts come from the solara-assets package, and one that it lacks is not fetched.
    solara.settings.assets.proxy, solara.settings.assets.cdn = True, ""
    warnings.filterwarnings("ignore", "Cookies with samesite=none")  # only for pages embedded in other sites
    os.environ["SOLARA_APP"] = site.__name__
    from solara.server.starlette import app

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                ready()

    config = uvicorn.Config(
        only_own_pages(app, is_local(listener.getsockname()[0])),
        log_level="warning",
        ws_per_message_deflate=False,  # frames are compressed already
        timeout_graceful_shutdown=2,
    )
    Server(config).run([listener])
