"""Shared by the benchmarks: running a program against the clock, and printing a table."""
import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, Callable, Optional, Sequence

BUILD = Path(os.environ.get("GPUTOPO_BUILD", Path(__file__).parents[2] / "build")).resolve()
GPUTOPO = str(BUILD / "gputopo")


@dataclass
class Run:
    output: str
    seconds: float
    code: int
    peak_mib: float
    cpu_seconds: float

    def json(self) -> Any:
        return json.loads(self.output)


def run(*command: str, variables: Optional[dict[str, str]] = None) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **(variables or {})}) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return Run(output, time.perf_counter() - start, process.returncode, usage.ru_maxrss / 1024,
               usage.ru_utime + usage.ru_stime)


def interleaved(count: int, *commands: Callable[[], Run]) -> list[list[Run]]:
    turns = [[command() for command in commands] for _ in range(count)]
    return [list(runs) for runs in zip(*turns)]


def seconds(runs: list[Run]) -> float:
    return median(result.seconds for result in runs)


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(columns: Sequence[str]) -> None:
    print()
    row(*columns)
    print("|" + "---|" * len(columns))


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"
