"""How often each finding is supported on noise, on drift, on unequal groups, and with a planted effect.

python benchmarks/findings.py [RUNS [ANALYSIS...]]

It prints a table, and exits with 1 if a finding is false more often than chance explains.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from conformance import suite


def print_case(case, runs):
    """Returns whether the case passes."""
    false = {
        scenario: suite.false_counts(case, scenario, suite.simulate(case, case.world_of(scenario), runs))
        for scenario in suite.SCENARIOS
    }
    planted_runs = max(runs // 10, 1)
    for name in dict.fromkeys([*case.planted, *(name for counts in false.values() for name in counts)]):
        shares = [
            "true" if name in case.true_in.get(scenario, ()) else f"{counts[name] / runs:.1%}"
            for scenario, counts in false.items()
        ]
        found = steady = "–"
        if world := case.planted.get(name):
            verdicts = [
                suite.verdicts_by_seed(case, world.make(seed), name, 2) for seed in range(planted_runs)
            ]
            found = f"{sum(seen == {'supported'} for seen in verdicts) / planted_runs:.0%}"
            steady = f"{sum(len(seen) == 1 for seen in verdicts) / planted_runs:.0%}"
        print(f"| {case} | {name} | {' | '.join(shares)} | {found} | {steady} |", flush=True)
    return all(count <= suite.most_by_chance(runs) for counts in false.values() for count in counts.values())


def main(runs, analyses):
    print("| Analysis | Finding | Noise | Drift | Unequal | Planted: found | Same verdict for two seeds |")
    print("|---|---|---|---|---|---|---|")
    cases = [case for case in suite.all_cases() if not analyses or case.analysis in analyses]
    failed = [str(case) for case in cases if not print_case(case, runs)]
    return f"Too many false findings: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 200, sys.argv[2:]))
