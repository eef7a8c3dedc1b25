"""Who may ask the server: the token, the refusal of other sites, and the headers that guard a page."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

import flask
from flask import request
from werkzeug import Response

LOOPBACK = ("127.0.0.1", "localhost", "::1")
HEALTH = "/health"
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via")
_SIGNED_IN_S = 30 * 24 * 3600
_SIGN_IN = """<!DOCTYPE html>
<html lang="en"><meta name="viewport" content="width=device-width"><title>Sign in · Spikelens</title>
<link rel="icon" href="data:,">
<body style="color-scheme: light dark; background: Canvas; color: CanvasText; font: 16px/1.5 system-ui">
<form method="post" style="max-width: 26em; margin: 20vh auto"><h1>Spikelens</h1>
<p><label for="token">{} Whoever started this server has it.</label></p>
<input id="token" name="token" type="password" size="28" style="font: inherit" autofocus required>
<button style="font: inherit">Sign in</button></form></body></html>"""


def refusal(sentence: str, status: int) -> Response:
    flask.g.refusal = sentence  # for the log
    return Response(sentence, status, mimetype="text/plain")


@dataclass(frozen=True)
class Access:
    """With no token, only this machine's own browser is answered."""

    token: str | None = None
    prefix: str = "/"

    def check(self) -> Response | None:
        """A refusal or a redirect, or None if the request may go on."""
        if request.path == HEALTH and request.method in ("GET", "HEAD"):
            return Response("ok\n", mimetype="text/plain")
        if self.token is None and not _is_direct():
            return refusal(
                "This server answers only at localhost. Behind a proxy, start it with --token.", 403
            )
        if request.method not in ("GET", "HEAD") and _is_cross_site():
            return refusal("The request came from another site, or a proxy did not pass on its Host.", 403)
        return None if self.token is None else self._check_token(self.token)

    def _check_token(self, token: str) -> Response | None:
        # Browsers send a host's cookies to all of its ports, so each server's has its own name.
        name = f"spikelens-{request.environ['SERVER_PORT']}"
        proof = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()
        offered = request.args.get("token") if request.method == "GET" else None
        is_form = request.method == "POST" and request.mimetype == "application/x-www-form-urlencoded"
        if is_form and (request.content_length or 0) < 4096:
            offered = request.form.get("token")
        known = _same(request.cookies.get(name), proof) or _same(
            request.headers.get("Authorization"), f"Bearer {token}"
        )
        if offered is None and known:
            return None
        if not known and not _same(offered and offered.strip(), token):
            flask.g.refusal = "No token." if offered is None else "Wrong token."
            sentence = "Enter the access token." if offered is None else "That is not the access token."
            return Response(_SIGN_IN.format(sentence), 401, {"WWW-Authenticate": "Bearer"}, "text/html")
        response = flask.redirect(_address_without_token(), 303)
        secure = request.headers.get("X-Forwarded-Proto") == "https"
        response.set_cookie(
            name, proof, _SIGNED_IN_S, path=self.prefix, secure=secure, httponly=True, samesite="Lax"
        )
        return response


def _same(given: str | None, secret: str) -> bool:
    return given is not None and hmac.compare_digest(given.encode(), secret.encode())


def _is_direct() -> bool:
    """Whether the request came neither through a proxy nor by a host name that a website controls."""
    host = request.headers.get("Host", "").lower()
    name, _, port = host.rpartition(":")
    return (
        (name if port.isdecimal() else host) in _LOOPBACK_HOSTS
        and not any(header in request.headers for header in _PROXY_HEADERS)
        # A proxy that adds no header may still show in this, which no browser speaks.
        and request.environ["SERVER_PROTOCOL"] != "HTTP/1.0"
        # Otherwise a browser still names the address that it really has open.
        and request.headers.get("Origin", f"http://{host}") == f"http://{host}"
    )


def _is_cross_site() -> bool:
    """Browsers send Sec-Fetch-Site to HTTPS and localhost, and Origin everywhere. Scripts send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    own = (request.headers.get("Host"), request.headers.get("X-Forwarded-Host"))
    return origin is not None and origin.partition("://")[2] not in own


def _address_without_token() -> str:
    """The address is relative, so that it works behind any proxy and cannot lead to another site."""
    query = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "token"])
    return f"./{quote(request.path.rpartition('/')[2], safe='')}{'?' * bool(query)}{query}"


def guarding_headers(script_hashes: Sequence[str]) -> dict[str, str]:
    policy = [
        "default-src 'self'",
        f"script-src 'self' 'unsafe-eval' {' '.join(script_hashes)}",  # Plotly's WebGL traces compile code
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data: blob:",
        "font-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
    return {
        "Content-Security-Policy": "; ".join(policy),
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
