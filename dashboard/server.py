"""Serving the dashboard."""

import errno
import gc
import logging
import os
import re
import secrets
import socket
import sys
import time
import webbrowser
from contextlib import ExitStack
from urllib.parse import quote

import flask
import waitress
from flask import g, request
from werkzeug import Response

from ..analysis import settings
from ..analysis.data.references import Reference
from ..analysis.errors import InputError
from ..analysis.runtime import turns
from ..analysis.runtime.compile_ahead import compile_ahead
from ..analysis.runtime.compiling import announce_compiling
from ..analysis.runtime.jobs import Jobs
from ..analysis.runtime.run import Runner
from ..analysis.runtime.workers import cluster
from .access import LOOPBACK, Access, guarding_headers
from .application import create_app
from .controller.catalog import Catalog

log = logging.getLogger(__name__)
USUAL_PORT = 8050
TOKEN_VARIABLE = "SPIKELENS_TOKEN"
_SHORTEST_TOKEN = 16
_LARGEST_MESSAGE_BYTES = 20_000_000  # unlike an upload, a message is read into memory
_SLOW_S = 2.0


def serve(
    *data: Reference,
    host: str = "127.0.0.1",
    port: int | None = None,
    browser: bool = True,
    token: bool = False,
    prefix: str = "/",
    scheduler: str | None = None,
) -> None:
    """Serve sessions and studies, or with none the simulated demos, until interrupted.

    Parameters
    ----------
    *data
        Sessions and studies: their paths, or the objects themselves.
    host
        The address to listen on. Any but this machine's loopback makes a token necessary.
    port
        By default 8050, or a free one if that is taken.
    browser
        Whether to open the dashboard in a browser.
    token
        Whether to ask for a token on loopback too. It is printed, or taken from SPIKELENS_TOKEN;
        setting that variable also makes it necessary.
    prefix
        The path under which a proxy serves the dashboard, such as "/spikelens/". It makes a token necessary.
    scheduler
        The address of a Dask cluster that sweeps are sent to.
    """
    access = access_for(host, token, prefix)
    announce_compiling()
    # A thread that wants the interpreter back waits this long behind each busy one; the default is 5 ms.
    sys.setswitchinterval(0.0005)
    with ExitStack() as stack:
        listener = stack.enter_context(_bound(host, port))
        workers = stack.enter_context(cluster(scheduler)) if scheduler else None
        jobs = Jobs(Runner(workers=workers))
        server = waitress.create_server(
            guarded_app(Catalog(data), access, jobs),
            sockets=[listener],
            url_prefix=access.prefix.rstrip("/"),
            threads=48,  # most of them only wait for a job
            connection_limit=500,  # a browser holds six
            asyncore_use_poll=True,
            channel_request_lookahead=1,  # without which a cancelled download goes unnoticed
            max_request_body_size=max(int(settings.UPLOAD_MB.value * 1e6), _LARGEST_MESSAGE_BYTES) + 1,
            clear_untrusted_proxy_headers=False,  # they grant nothing, and give a proxy away
        )
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}{access.prefix}"
        _greet(address, access, demos=not data)
        if browser:
            webbrowser.open(address)  # without the token, which other users could read from its command line
        gc.freeze()  # or each full collection walks all that was imported, in the middle of an answer
        compile_ahead(lambda: not jobs.idle or turns.foreground_is_busy())
        server.run()


def access_for(host: str, token: bool, prefix: str) -> Access:
    prefix = f"/{prefix.strip('/')}/".replace("//", "/")
    if not re.fullmatch(r"(/\w[\w.~-]*)*/", prefix, re.ASCII):
        raise InputError(f"--prefix: '{prefix}' is not a plain path. Give one such as /spikelens/.")
    given = os.environ.get(TOKEN_VARIABLE)
    if given is not None and len(given.strip()) < _SHORTEST_TOKEN:
        raise InputError(f"{TOKEN_VARIABLE} is easy to guess. Give it at least {_SHORTEST_TOKEN} characters.")
    if given or token or prefix != "/" or host not in LOOPBACK:
        return Access(given.strip() if given else secrets.token_urlsafe(24), prefix)
    return Access()


def guarded_app(catalog: Catalog, access: Access, jobs: Jobs | None = None) -> flask.Flask:
    dashboard = create_app(catalog, access.prefix, jobs)
    app, headers = dashboard.server, guarding_headers(dashboard.csp_hashes())

    def begin() -> Response | None:
        g.began, g.stack = time.monotonic(), ExitStack()
        if not request.environ["PATH_INFO"]:  # the prefix without its slash, which relative links need
            return flask.redirect(access.prefix, 308)
        if request.method == "POST":
            request.max_content_length = _LARGEST_MESSAGE_BYTES
        if (answer := access.check()) is None:
            g.stack.enter_context(turns.foreground())
        return answer

    @app.after_request
    def finish(response: Response) -> Response:
        response.headers.update(headers)
        response.headers["Cache-Control"] = _cache_control(response)
        _log_request(response)
        return response

    app.before_request_funcs.setdefault(None, []).insert(0, begin)  # ahead of Dash's own
    app.teardown_request(lambda _: g.pop("stack", ExitStack()).close())
    return app


def _cache_control(response: Response) -> str:
    """How long a browser may keep an answer. Bundles have their version in their address."""
    is_asset = request.path.startswith("/assets/")
    if response.status_code not in (200, 304):
        return "no-store"
    if response.cache_control.max_age or (is_asset and "m" in request.args):
        return "private, max-age=31536000, immutable"
    if is_asset or request.path.startswith("/_dash-component-suites/"):
        return "private, no-cache"
    return "no-store"


def _log_request(response: Response) -> None:
    """Never the query, which may hold the token."""
    took_s = time.monotonic() - g.began
    notable = response.status_code >= 400 or took_s > _SLOW_S or "Set-Cookie" in response.headers
    forwarded = quote(request.headers.get("X-Forwarded-For", "")[:100], safe=":, ")
    log.log(
        logging.INFO if notable else logging.DEBUG,
        "%s %s %s %d in %.0f ms. %s",
        f"{request.remote_addr} for {forwarded}" if forwarded else request.remote_addr,
        request.method,
        quote(request.path[:200]),
        response.status_code,
        1000 * took_s,
        "Signed in." if "Set-Cookie" in response.headers else g.get("refusal", ""),
    )


def _bound(host: str, port: int | None) -> socket.socket:
    number = USUAL_PORT if port is None else port
    try:
        return socket.create_server((host, number), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _bound(host, 0)
        raise InputError(
            f"Cannot listen on {host}:{number}: {error.strerror}. Choose another --host or --port."
        ) from None


def _greet(address: str, access: Access, demos: bool) -> None:
    if access.token is None:
        lines = [f"Spikelens is at {address}"]
    elif TOKEN_VARIABLE in os.environ:  # a service's output is its log
        lines = [f"Spikelens is at {address}", f"It asks for the token in {TOKEN_VARIABLE}."]
    else:
        lines = [
            f"Spikelens is at {address}?token={access.token}",
            "Anyone with this token can read the data.",
        ]
    if demos:
        lines.append("It shows simulated demo studies, and generates each session when it is first opened.")
    print("\n".join(lines), flush=True)
