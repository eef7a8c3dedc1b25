"""Twenty clients on one loopback server beside a grid search, and memory over a study of 468 sessions."""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from statistics import median, quantiles
from urllib.parse import urlsplit

from painting import serving
from timing import Comparison, report

CLIENTS, ROUNDS = 20, 5
_STEPS = ",".join(f"{2 ** (step / 3):.4g}" for step in range(-24, 24))
GRID = f"grid?data=demo-auditory/rat1-day1-tones-behaving&C_values=[{_STEPS}]&gamma_values=[{_STEPS}]"
_STUDY = """
import resource, sys, spikelens
from spikelens.analysis.data.simulate import demo_parameters, simulated_study
days = ["tones"] * 3 + ["noise"] * 3 + ["speech"] * 3
study = simulated_study("rats", demo_parameters("auditory") | {"subjects": int(sys.argv[1]), "days": days})
result = spikelens.run({"analysis": "contexts", "data": study})
assert len(result.table) == len(study.sources) // 2, result.notes
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(len(study.sources), peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


class Client:
    """Sends what a tab sends, and always asks for the whole page."""

    def __init__(self, server, name):
        self.connection, self.name, self.turn = HTTPConnection(urlsplit(server).netloc, timeout=300), name, 0

    def ask(self, address, polling=False, actions=()):
        self.turn += 1
        message = {"tab": self.name, "turn": self.turn, "address": address, "polling": polling}
        body = {**message, "actions": actions, "shown": {}}
        headers = {"Content-Type": "application/json"}
        self.connection.request("POST", "/exchange", json.dumps(body), headers)
        answer = self.connection.getresponse()
        assert answer.status == 200, answer.status
        return json.loads(answer.read())

    def view(self, address):
        """The seconds until the page is finished, and digests of its figures."""
        start, reply = time.perf_counter(), self.ask(address)
        while reply["progress"]:
            reply = self.ask(address, polling=True)
        figures = {slot: digest for slot, digest in reply["shown"].items() if slot.endswith(":figure")}
        assert figures, f"{address} shows no figure"
        return time.perf_counter() - start, figures


def own_views(number):
    data = f"data=demo-auditory/rat{number % 5 + 1}-day1-tones-behaving&stop_ms={200 + 10 * number}"
    return [f"psth?{data}", f"timecourse?{data}&permutations=0"]


@contextmanager
def fresh_server():
    with (
        tempfile.TemporaryDirectory() as cache,
        serving(env=os.environ | {"SPIKELENS_CACHE_DIR": cache}) as (server, process),
    ):
        yield server
        assert "Traceback" not in process.log(), process.log()


@contextmanager
def grid_search(server):
    """Another tab's search, which must last for as long as the block does."""
    client, over = Client(server, "grid"), threading.Event()

    def poll():
        while not over.is_set():
            assert client.ask(f"{GRID}&repeats=50", polling=True)["progress"], "the grid search ended early"
        client.ask(GRID, actions=[{"type": "cancel"}])

    with ThreadPoolExecutor(1) as pool:
        polling = pool.submit(poll)
        time.sleep(3)
        try:
            yield
        finally:
            over.set()
        polling.result()


def browse(clients, expected, rounds, pause_s):
    """Every client's latencies. Each figure must be the one that a lone client gets."""

    def one(number):
        pauses, latencies = random.Random(number), []
        for address in own_views(number) * rounds:
            time.sleep(pauses.uniform(0, 2 * pause_s))
            latency, figures = clients[number].view(address)
            assert figures == expected[address], f"client {number} got another result for {address}"
            latencies.append(latency)
        return latencies

    with ThreadPoolExecutor(len(clients)) as pool:
        return [latency for latencies in pool.map(one, range(len(clients))) for latency in latencies]


def comparisons():
    with fresh_server() as server:
        lone = Client(server, "lone")
        expected = {address: lone.view(address)[1] for n in range(CLIENTS) for address in own_views(n)}
    assert len({str(figures) for figures in expected.values()}) == len(expected)
    with fresh_server() as server:
        clients = [Client(server, f"tab{number}") for number in range(CLIENTS)]
        with grid_search(server):
            browse(clients, expected, 1, 0)  # all at once, and nothing cached
        for name, load in {
            "one client": (clients[:1], expected, 4 * ROUNDS, 0.1),
            f"{CLIENTS} clients": (clients, expected, ROUNDS, 1.5),
        }.items():
            idle = browse(*load)
            with grid_search(server):
                busy = browse(*load)
            for statistic, of in {
                "median": median,
                "90th percentile": lambda t: quantiles(t, n=10)[-1],
            }.items():
                work = f"Cached view during a grid search, {name}, {statistic}"
                yield Comparison(work, "the same with no search", of(busy), of(idle), 3, within=True)


def memory():
    print("\n| Sessions in `contexts` | Peak memory, MB |\n|---|---|")
    for subjects in (3, 13, 26):
        sessions, peak_mb = subprocess.check_output([sys.executable, "-c", _STUDY, str(subjects)]).split()
        print(f"| {int(sessions)} | {float(peak_mb):,.0f} |", flush=True)


if __name__ == "__main__":
    report(comparisons())
    memory()
