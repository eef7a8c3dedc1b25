"""`spikelens batch`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from spikelens.analysis.errors import InputError
from spikelens.analysis.text import counted
from spikelens.cli.plugins import PluginFiles, load_plugins
from spikelens.cli.run import read_json
from spikelens.cli.startup import importing


def batch(
    file: Annotated[str, Argument(help="A JSON file of one Request or a list of them, or a tour.")],
    data: Annotated[str | None, Argument(help="A study to run them on, in place of their own data.")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler to run them on.")] = None,
    workers: Annotated[
        int | None, Option(min=1, max=256, help="Processes on this machine; one for each core by default.")
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Run many Requests, to fill the cache that the dashboard reads. Run it again to resume."""
    with importing():
        from spikelens.analysis.data.references import open_data
        from spikelens.analysis.runtime.batch import run_batch, spread
        from spikelens.analysis.runtime.run import Runner
        from spikelens.analysis.runtime.workers import cluster, local_processes
        from spikelens.analysis.work import THREADS
        from spikelens.cli.progress import progress_bar

    load_plugins(plugins)
    requests = spread(_listed(file), None if data is None else open_data(data))
    due = [request for request in requests if not Runner().has_cached(request)]
    failed = set()
    with ExitStack() as stack:
        pool = None
        if scheduler:
            pool = stack.enter_context(cluster(scheduler))
        elif (workers or THREADS) > 1:
            pool = stack.enter_context(local_processes(workers or THREADS))
        stack.enter_context(progress_bar())
        for count, (request, error) in enumerate(run_batch(due, pool), 1):
            name = f"[{count}/{len(due)}] {request.analysis} of {getattr(request.data, 'name', 'no data')}"
            if error is not None:
                failed.add(id(request))
                cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                print(f"{name} failed: {cause}", file=sys.stderr)
            elif not sys.stderr.isatty():  # a terminal has the bar
                print(f"{name} is done", file=sys.stderr)
    print(
        f"{counted(len(requests), 'request')}: {len(due) - len(failed):,} computed, "
        f"{len(requests) - len(due):,} cached already, {len(failed):,} failed."
    )
    lost = sum(id(request) not in failed and not Runner().has_cached(request) for request in requests)
    if lost:
        print(
            f"The cache did not keep {counted(lost, 'result')}. Check its disk, or raise SPIKELENS_CACHE_MB.",
            file=sys.stderr,
        )
    if failed or lost:
        raise Exit(1)


def _listed(file: str) -> list[Any]:
    if file == "-" or Path(file).suffix or Path(file).is_file():
        content = read_json(file)
        if not (isinstance(content, dict) and "steps" in content and "analysis" not in content):
            return content if isinstance(content, list) else [content]
    from spikelens.dashboard.library.tours import tour_requests

    return tour_requests(file)
