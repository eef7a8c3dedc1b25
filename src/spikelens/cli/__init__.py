"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import logging
import sys
from collections.abc import Callable

import typer

from spikelens import __version__
from spikelens.analysis.errors import InputError
from spikelens.cli import batch, cache, fetch, fields, inspect, run, serve

app = typer.Typer(
    help="Explore what neural recordings encode. With no command, or just a path, serves the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS: dict[str, Callable[..., None]] = {
    "serve": serve.serve,
    "run": run.run,
    "batch": batch.batch,
    "inspect": inspect.inspect,
    "fields": fields.fields,
    "fetch": fetch.fetch,
    "cache": cache.cache,
}
for name, command in COMMANDS.items():
    app.command(name)(command)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(__version__)
        return
    if not arguments or arguments[0] not in (*COMMANDS, "--help"):
        arguments = ["serve", *arguments]
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    try:
        app(arguments, prog_name="spikelens")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
