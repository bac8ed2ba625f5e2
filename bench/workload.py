"""Running the programs of bench/workloads, for the benchmarks that need a GPU."""

import contextlib
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from measure import ROOT

FOLDER = ROOT / "bench" / "workloads"


@dataclass(frozen=True)
class Figure:
    time_us: float
    checksum: str


def words_of(name: str) -> list[object]:
    """A workload's name, or the path of a Python program that reports in the same words."""
    return [sys.executable, name if "/" in name else FOLDER / f"{name}.py"]


def run(words: Sequence[object]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([*map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{words} ended with {done.returncode}: {done.stderr}")
    return done


def figure_in(output: str) -> Figure:
    found = re.search(r"([\d.]+) us a \w+, checksum (\S+)", output)
    if not found:
        raise SystemExit(f"no figure in: {output}")
    return Figure(float(found[1]), found[2])


def compare(*commands: Sequence[object], repeats: int) -> list[Figure]:
    """The median of each program's own figure. They take turns, to meet the same noise."""
    rounds = [[figure_in(run(words).stdout) for words in commands] for _ in range(repeats)]
    return [
        Figure(statistics.median(figure.time_us for figure in figures), figures[0].checksum)
        for figures in zip(*rounds, strict=True)
    ]


def take_turns(*commands: Sequence[object], rounds: int) -> list[list[float]]:
    """Each program's own time in each round, in us.

    A shared host changes its speed within seconds, by more than the costs that we look for. So all
    the programs stay alive, and are woken for a moment each, in random order."""
    times_us: list[list[float]] = [[] for _ in commands]
    order = list(range(len(commands)))
    shuffler = random.Random(0)
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+"))
        programs = [
            stack.enter_context(
                subprocess.Popen(
                    [*map(str, words), "--turns"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                )
            )
            for words in commands
        ]
        for program in programs:
            read_figure(program, log)
        for _ in range(rounds):
            shuffler.shuffle(order)
            for i in order:
                print(file=programs[i].stdin, flush=True)
                times_us[i].append(read_figure(programs[i], log).time_us)
        for program in programs:
            program.terminate()  # a profiler would take long to sum up
    return times_us


def read_figure(program: subprocess.Popen[str], log: IO[str]) -> Figure:
    line = program.stdout.readline() if program.stdout else ""
    if not line:
        log.seek(0)
        raise SystemExit(f"{program.args!r} ended early: {log.read()}")
    return figure_in(line)
