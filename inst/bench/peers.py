"""Trains one peer for run.R: prints its time and GPU memory, and writes its predictions."""

import json
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Model = Callable[[Matrix], Any]

LEARN_RATE = 0.1
WARM_UP_ROWS = 2000


@dataclass(frozen=True)
class Workload:
    rows: int
    columns: int
    depth: int
    rounds: int
    task: str
    outputs: int
    leaves: str
    levels: list[int]
    device: str
    threads: int

    @property
    def factor_columns(self) -> list[int]:
        return list(range(self.columns, self.columns + len(self.levels)))


def train_xgboost(work: Workload, x: Matrix, y: Matrix) -> Model:
    import xgboost

    objectives = {
        "number": "reg:squarederror",
        "binary": "binary:logistic",
        "classes": "multi:softprob",
    }
    params: dict[str, Any] = {
        "objective": objectives[work.task],
        "eta": LEARN_RATE,
        "max_depth": work.depth,
        "device": work.device,
        "nthread": work.threads,
    }
    if work.task == "classes":
        params["num_class"] = work.outputs
    if work.leaves == "vector":
        params["multi_strategy"] = "multi_output_tree"
    # Its fastest ingest is from an array that is already on the device.
    arrays = import_module("cupy" if work.device == "cuda" else "numpy")
    matrix = xgboost.QuantileDMatrix(
        arrays.asarray(x),
        arrays.asarray(y),
        feature_types=["q"] * work.columns + ["c"] * len(work.levels),
        enable_categorical=True,
        nthread=work.threads,
    )
    fit = xgboost.train(params, matrix, work.rounds)
    return lambda rows: fit.inplace_predict(arrays.asarray(rows)).tolist()


def leafwise_params(work: Workload) -> dict[str, Any]:
    objectives = {"number": "regression", "binary": "binary", "classes": "multiclass"}
    return {
        "objective": objectives[work.task],
        "num_class": work.outputs,
        "learning_rate": LEARN_RATE,
        "max_depth": work.depth,
        "num_leaves": 2**work.depth,
        "min_data_in_leaf": 1,
        "min_sum_hessian_in_leaf": 1,
        "lambda_l2": 1,
        "device_type": work.device,
        "num_threads": work.threads,
        "verbosity": -1,
    }


def train_lightgbm(work: Workload, x: Matrix, y: Matrix) -> Model:
    import lightgbm

    data = lightgbm.Dataset(x, y, categorical_feature=work.factor_columns)
    fit = lightgbm.train(leafwise_params(work), data, work.rounds)
    return lambda rows: fit.predict(rows)


def train_falcata(rounding: str, work: Workload, x: Matrix, y: Matrix) -> Model:
    import cupy
    import falcata

    params = leafwise_params(work) | {"quant_mode": rounding, "cuda_precision": "fp32"}
    if max(work.levels, default=0) > 255:
        params["quant_mode"] = "none"  # it cannot round with so many levels
    if y.ndim == 2:
        # Its vector leaves hold at most 16 targets.
        leaves = "vector_leaf" if work.outputs <= 16 else "scalar"
        params |= {"objective": "multi_regression", "tree_mode": leaves}
    data = falcata.Dataset(
        cupy.asarray(x), y, categorical_feature=work.factor_columns, params=params
    )
    fit = falcata.train(params, data, work.rounds)
    return lambda rows: fit.predict(rows)


def train_catboost(work: Workload, x: Matrix, y: Matrix) -> Model:
    import catboost
    import pandas

    def pool(rows: Matrix, labels: Matrix | None = None) -> Any:
        if not work.levels:
            return catboost.Pool(rows, labels)
        frame = pandas.DataFrame(rows).astype(dict.fromkeys(work.factor_columns, "int32"))
        return catboost.Pool(frame, labels, cat_features=work.factor_columns)

    losses = {"number": "RMSE", "binary": "Logloss", "classes": "MultiClass"}
    params = {
        "loss_function": "MultiRMSE" if y.ndim == 2 else losses[work.task],
        "iterations": work.rounds,
        "learning_rate": LEARN_RATE,
        "depth": work.depth,
        "l2_leaf_reg": 1,
        "border_count": 254,
        "bootstrap_type": "No",
        "boosting_type": "Plain",
        "leaf_estimation_iterations": 1,
        "task_type": "GPU" if work.device == "cuda" else "CPU",
        "thread_count": work.threads,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }
    fit = catboost.CatBoost(params).fit(pool(x, y))
    kind = "RawFormulaVal" if work.task == "number" else "Probability"
    return lambda rows: fit.predict(pool(rows), prediction_type=kind)


LEARNERS: dict[str, Callable[[Workload, Matrix, Matrix], Model]] = {
    "xgboost": train_xgboost,
    "lightgbm": train_lightgbm,
    "catboost": train_catboost,
    "falcata": partial(train_falcata, "fixedpoint"),
    "falcata_stochastic": partial(train_falcata, "stochastic"),
}


def watch_device_memory(readings: list[int]) -> None:
    import pynvml

    pynvml.nvmlInit()
    device = pynvml.nvmlDeviceGetHandleByIndex(0)

    def read() -> None:
        while True:
            readings.append(pynvml.nvmlDeviceGetMemoryInfo(device).used)
            time.sleep(0.05)

    threading.Thread(target=read, daemon=True).start()
    time.sleep(0.01)


def main(library: str, folder: Path, work: Workload) -> None:
    has_vector_leaves = library in ("xgboost", "catboost") or (
        library != "lightgbm" and work.task == "number"
    )
    if work.leaves == "vector" and not has_vector_leaves:
        return
    columns = work.columns + len(work.levels)
    x = np.fromfile(folder / "x").reshape(columns, -1).T
    y = np.fromfile(folder / "y").reshape(-1, work.rows).T.squeeze()
    train = LEARNERS[library]
    train(replace(work, rounds=1), x[:WARM_UP_ROWS].copy(), y[:WARM_UP_ROWS].copy())
    readings: list[int] = []
    if work.device == "cuda":
        watch_device_memory(readings)
    start = time.perf_counter()
    model = train(work, x, y)
    seconds = time.perf_counter() - start
    predicted = model(np.fromfile(folder / "test").reshape(columns, -1).T)
    np.asarray(predicted, dtype=np.float64).T.tofile(folder / "predicted")
    print(seconds, max(readings) - readings[0] if readings else "NA")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Workload(**json.loads(sys.argv[3])))
