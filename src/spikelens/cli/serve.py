"""`spikelens serve`."""

import logging
from typing import Annotated

from typer import Argument, Option

from spikelens.cli.plugins import PluginFiles, load_plugins
from spikelens.cli.startup import importing


def serve(
    data: Annotated[
        list[str] | None, Argument(help="Sessions and studies; the simulated demos if none.")
    ] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="The port; 0 takes a free one. By default 8050, or any if it is busy."),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback requires a token.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the dashboard in a browser.")] = True,
    token: Annotated[
        bool, Option("--token", help="Require a token on loopback too, as behind a proxy.")
    ] = False,
    prefix: Annotated[str, Option(help="The path that a proxy serves it under. Requires a token.")] = "/",
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler to send sweeps to.")
    ] = None,
    verbose: Annotated[bool, Option("--verbose", help="Log every request.")] = False,
    plugins: PluginFiles = None,
) -> None:
    """Serve the dashboard."""
    with importing():
        from spikelens.dashboard import server

    logging.getLogger("spikelens").setLevel(logging.DEBUG if verbose else logging.INFO)
    load_plugins(plugins)
    server.serve(
        *data or (), host=host, port=port, browser=browser, token=token, prefix=prefix, scheduler=scheduler
    )
