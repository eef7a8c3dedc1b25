"""Serving the dashboard."""

import webbrowser
from urllib.parse import urlsplit

import flask
import waitress

from spikelens.analysis.data.references import Reference
from spikelens.analysis.errors import InputError
from spikelens.dashboard.application import create_app
from spikelens.dashboard.views.catalog import Catalog

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def serve(*data: Reference, host: str = "127.0.0.1", port: int = 8050, browser: bool = True) -> None:
    """Serve sessions and studies, or with none the simulated demos, until interrupted."""
    if host not in _LOOPBACK:
        raise InputError(f"--host: {host} is not this machine's loopback. Use 127.0.0.1.")
    app = create_app(Catalog(data))

    @app.server.before_request
    def refuse_foreign_host() -> None:
        # Otherwise any website could point a name of its own at this port and read the data.
        if urlsplit(f"//{flask.request.host}").hostname not in _LOOPBACK:
            flask.abort(400, "This server answers only to localhost.")

    try:
        server = waitress.create_server(app.server, host=host, port=port, threads=32)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port."
        ) from None
    address = f"http://{host}:{getattr(server, 'effective_port', port)}/"
    print(f"Spikelens is at {address}", flush=True)
    if browser:
        webbrowser.open(address)
    server.run()
