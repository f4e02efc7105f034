"""Times a round of XGBoost on the GPU with its pages on the host, for pages.R."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import xgboost
from worker import await_data, read_columns, serve

BATCH_ROWS = 1_000_000
ROUNDS = 20


class Batches(xgboost.DataIter):  # type: ignore[misc]
    def __init__(self, folder: Path, columns: int) -> None:
        self.x = read_columns(folder / "x", columns)
        self.y = np.fromfile(folder / "y")
        self.first = 0
        super().__init__(cache_prefix=str(folder / "cache"), on_host=True, min_cache_page_bytes=0)

    def next(self, input_data: Callable[..., None]) -> bool:
        rows = slice(self.first, self.first + BATCH_ROWS)
        if self.first >= len(self.y):
            return False
        input_data(data=cupy.asarray(self.x[rows]), label=cupy.asarray(self.y[rows]))
        self.first += BATCH_ROWS
        return True

    def reset(self) -> None:
        self.first = 0


def used_megabytes() -> float:
    cupy.get_default_memory_pool().free_all_blocks()
    free, total = cupy.cuda.runtime.memGetInfo()
    return float(total - free) / 1e6


def time_round(matrix: Any, sample_size: float) -> float:
    params = {"device": "cuda", "eta": 0.1, "max_depth": 8, "subsample": sample_size}
    fit = xgboost.Booster(params, [matrix])
    seconds = []
    for iteration in range(ROUNDS):
        start = time.perf_counter()
        fit.update(matrix, iteration)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[1:]))


def main(folder: Path, columns: int) -> None:
    await_data()
    before = used_megabytes()
    # Left alone, it joins the batches into one page, and keeps that on the device.
    matrix = xgboost.ExtMemQuantileDMatrix(Batches(folder, columns), cache_host_ratio=0.75)
    held = used_megabytes() - before
    serve(
        {
            "megabytes": lambda: [held],
            "all": lambda: [time_round(matrix, 1.0)],
            "tenth": lambda: [time_round(matrix, 0.1)],
        }
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
