"""What `carveout run` costs the program. Needs a GPU, nvcc and PyTorch."""

import argparse
import operator
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import COMMAND, verdict
from workload import FOLDER, run, take_turns, words_of

Ways = dict[str, list[object]]


def watched(*options: object, command: Path = COMMAND) -> list[object]:
    return [command, "run", *options, "--"]


def recorders(folder: Path, peer: Path | None) -> Ways:
    ways = {"recording": watched("-o", folder / "ours.csv")}
    if peer:
        ways["recording with the peer"] = watched("-o", folder / "peer.csv", command=peer)
    return ways


def time_ways(ways: Ways, processes: int, rounds: int) -> dict[str, list[float]]:
    """A process keeps a speed of its own, 0.2% apart on ResNet-50, so each way gets several."""
    times_us: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(processes):
        for way, times in zip(ways, take_turns(*ways.values(), rounds=rounds), strict=True):
            times_us[way] += times
    return times_us


def print_costs(
    times_us: dict[str, list[float]], cost_of: Callable[[float, float], float], style: str
) -> dict[str, float]:
    """Returns each way's median cost against the plain program in the same round."""
    medians = {}
    for way, times in times_us.items():
        costs = map(cost_of, times, times_us["plain"])
        low, medians[way], high = statistics.quantiles(costs, n=4)
        added = f"{medians[way]:{style}} (quartiles {low:{style}} and {high:{style}})"
        print(f"  {way:28} {statistics.median(times):9.2f} us", "" if way == "plain" else added)
    return medians


def measure_launches(folder: Path, peer: Path | None, processes: int) -> None:
    program = folder / "launch_loop"
    run(["nvcc", "-arch=native", "-O2", "-o", program, FOLDER / "launch_loop.cu"])
    applying: Ways = {
        "applying, to another kernel": watched("--set", "other=100"),
        "applying, to this kernel": watched("--set", "tiny=100"),
        "capping this kernel": watched("--cap", "tiny=2"),
    }
    ways: Ways = {"plain": [], "plain again": [], **applying, **recorders(folder, peer)}
    times_us = time_ways({way: [*ways[way], program] for way in ways}, processes, rounds=15)
    print("The host's time for a launch")
    added_us = print_costs(times_us, operator.sub, "+.2f")
    verdict("applying adds under 0.5 us", all(added_us[way] < 0.5 for way in applying))


def measure_training(folder: Path, peer: Path | None, processes: int) -> None:
    plain = words_of("resnet")
    ways: Ways = {
        "plain": plain,
        "plain again": plain,
        "applying": [*watched("--set", "other=100"), *plain],
        **{way: [*words, *plain] for way, words in recorders(folder, peer).items()},
        "torch.profiler": [*plain, "--profile"],
    }
    times_us = time_ways(ways, processes, rounds=5)
    print("A ResNet-50 training step")
    added = print_costs(times_us, lambda time, plain_time: time / plain_time - 1, "+.2%")
    verdict("recording adds under 1%", added["recording"] < 0.01)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=5, help="for each way")
    parser.add_argument("--peer", type=Path, help="another build of the command")
    parser.add_argument("--only", choices=["launches", "training"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "training":
            measure_launches(Path(folder), options.peer, options.processes)
        if options.only != "launches":
            measure_training(Path(folder), options.peer, options.processes)


main()
