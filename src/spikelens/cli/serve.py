"""`spikelens serve`."""

from typing import Annotated

from typer import Argument, Option


def serve(
    data: Annotated[
        list[str] | None, Argument(help="Sessions and studies; the simulated demos if none.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")] = 8050,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the dashboard in a browser.")] = True,
) -> None:
    """Serve the dashboard."""
    from spikelens.dashboard import server

    server.serve(*data or (), host=host, port=port, browser=browser)
