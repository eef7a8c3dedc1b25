"""`spikelens inspect`."""

from typing import Annotated

from typer import Argument

from spikelens.cli.startup import importing

_MOST_ROWS = 60


def inspect(data: Annotated[str, Argument(help="A session or study.")]) -> None:
    """Show the units, trials, labels and time span, and all that was left out or assumed."""
    with importing():
        from spikelens.analysis.runtime.run import run
        from spikelens.cli.progress import progress_bar

    with progress_bar():
        result = run({"analysis": "overview", "data": data})
    for name, table in result.tables.items():
        if len(table):
            most = None if table is result.table else _MOST_ROWS
            text = table.astype(object).fillna("").to_string(index=False, max_rows=most)
            print(f"{name.replace('_', ' ').capitalize()}\n{text}")
            if most and len(table) > most:
                print(f"All {len(table):,} rows: spikelens run overview data=DATA --table {name}")
            print()
    print("\n".join(result.notes) or "Nothing was left out or assumed.")
