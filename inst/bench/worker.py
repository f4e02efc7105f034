"""The other end of python.R: reads jobs and their arguments, and answers each with figures."""

import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Job = Callable[..., list[float]]

# The libraries print too.
replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


def await_data() -> None:
    if not sys.stdin.readline():
        sys.exit()


def read_columns(path: Path, columns: int) -> NDArray[np.float64]:
    return np.fromfile(path).reshape(columns, -1).T


def timer(run: Callable[..., object]) -> Job:
    def job(*arguments: int) -> list[float]:
        start = time.perf_counter()
        result = run(*arguments)
        seconds = time.perf_counter() - start
        del result  # freeing it is not timed
        return [seconds]

    return job


def serve(jobs: dict[str, Job]) -> None:
    print(file=replies, flush=True)
    for line in sys.stdin:
        name, patience, *arguments = line.split()
        signal.alarm(int(patience))
        figures = jobs[name](*map(int, arguments))
        signal.alarm(0)
        print(*figures, file=replies, flush=True)
