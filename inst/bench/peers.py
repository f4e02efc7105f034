"""Trains one peer for run.R, as often as it asks."""

import json
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from worker import await_data, read_columns, serve, timer

Matrix = NDArray[np.float64]
# Predicts from the first rounds; 0 stands for all.
Model = Callable[[Matrix, int], Any]

LEARN_RATE = 0.1
DEFAULT_ROUNDS = 100
GROUP_ROWS = 100
START_UP_ROWS = 2000
POLL_SECONDS = 0.002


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
    params: dict[str, Any]

    @property
    def factor_columns(self) -> list[int]:
        return list(range(self.columns, self.columns + len(self.levels)))

    def group_sizes(self, y: Matrix) -> list[int] | None:
        return [GROUP_ROWS] * (len(y) // GROUP_ROWS) if self.task == "rank" else None

    def unless_default(self, **params: Any) -> dict[str, Any]:
        """With no rounds, a library has its own defaults."""
        return params if self.rounds > 0 else {}


def train_xgboost(work: Workload, x: Matrix, y: Matrix) -> Model:
    import xgboost

    objectives = {
        "number": "reg:squarederror",
        "binary": "binary:logistic",
        "classes": "multi:softprob",
        "rank": "rank:ndcg",
        "cox": "survival:cox",
    }
    params: dict[str, Any] = {
        "objective": objectives[work.task],
        "device": work.device,
        "nthread": work.threads,
    } | work.unless_default(eta=LEARN_RATE, max_depth=work.depth)
    if work.task == "classes":
        params["num_class"] = work.outputs
    if work.leaves == "vector":
        params |= work.unless_default(multi_strategy="multi_output_tree")
    # Its fastest ingest is from an array that is already on the device.
    arrays = import_module("cupy" if work.device == "cuda" else "numpy")
    matrix = xgboost.QuantileDMatrix(
        arrays.asarray(x),
        arrays.asarray(y),
        feature_types=["q"] * work.columns + ["c"] * len(work.levels),
        enable_categorical=True,
        group=work.group_sizes(y),
        nthread=work.threads,
    )
    fit = xgboost.train(params | work.params, matrix, work.rounds or DEFAULT_ROUNDS)
    return lambda rows, rounds: fit.inplace_predict(
        arrays.asarray(rows), iteration_range=(0, rounds)
    ).tolist()


def leafwise_params(work: Workload) -> dict[str, Any]:
    objectives = {
        "number": "regression",
        "binary": "binary",
        "classes": "multiclass",
        "rank": "lambdarank",
    }
    common = {
        "objective": objectives[work.task],
        "num_class": work.outputs,
        "device_type": work.device,
        "num_threads": work.threads,
        "verbosity": -1,
    }
    equal = work.unless_default(
        learning_rate=LEARN_RATE,
        max_depth=work.depth,
        num_leaves=2**work.depth,
        min_data_in_leaf=1,
        min_sum_hessian_in_leaf=1,
        lambda_l2=1,
    )
    return common | equal | work.params


def train_lightgbm(work: Workload, x: Matrix, y: Matrix) -> Model:
    import lightgbm

    params = leafwise_params(work)
    data = lightgbm.Dataset(
        x, y, group=work.group_sizes(y), categorical_feature=work.factor_columns, params=params
    )
    fit = lightgbm.train(params, data, work.rounds or DEFAULT_ROUNDS)
    return lambda rows, rounds: fit.predict(rows, num_iteration=rounds)


def train_falcata(work: Workload, x: Matrix, y: Matrix) -> Model:
    import cupy
    import falcata

    params = leafwise_params(work)
    if y.ndim == 2:
        # Its vector leaves hold at most 16 targets.
        leaves = "vector_leaf" if work.outputs <= 16 and work.leaves == "vector" else "scalar"
        params |= {"objective": "multi_regression", "tree_mode": leaves}
    data = falcata.Dataset(
        cupy.asarray(x),
        y,
        group=work.group_sizes(y),
        categorical_feature=work.factor_columns,
        params=params,
    )
    fit = falcata.train(params, data, work.rounds or DEFAULT_ROUNDS)
    return lambda rows, rounds: fit.predict(rows, num_iteration=rounds)


def train_catboost(work: Workload, x: Matrix, y: Matrix) -> Model:
    import catboost
    import pandas

    def pool(rows: Matrix, labels: Matrix | None = None) -> Any:
        groups = np.arange(len(rows)) // GROUP_ROWS if work.task == "rank" else None
        if not work.levels:
            return catboost.Pool(rows, labels, group_id=groups)
        frame = pandas.DataFrame(rows).astype(dict.fromkeys(work.factor_columns, "int32"))
        return catboost.Pool(frame, labels, cat_features=work.factor_columns, group_id=groups)

    losses = {
        "number": "RMSE",
        "binary": "Logloss",
        "classes": "MultiClass",
        "rank": "YetiRank",
        "cox": "Cox",
    }
    params = {
        "loss_function": "MultiRMSE" if y.ndim == 2 else losses[work.task],
        "task_type": "GPU" if work.device == "cuda" else "CPU",
        "thread_count": work.threads,
        "logging_level": "Silent",
        "allow_writing_files": False,
    } | work.unless_default(
        iterations=work.rounds,
        learning_rate=LEARN_RATE,
        depth=work.depth,
        l2_leaf_reg=1,
        border_count=254,
        bootstrap_type="No",
        boosting_type="Plain",
        leaf_estimation_iterations=1,
        metric_period=work.rounds,
    )
    fit = catboost.CatBoost(params | work.params).fit(pool(x, y))
    kinds = {"binary": "Probability", "classes": "Probability", "cox": "Exponent"}
    kind = kinds.get(work.task, "RawFormulaVal")
    return lambda rows, rounds: fit.predict(pool(rows), prediction_type=kind, ntree_end=rounds)


LEARNERS: dict[str, Callable[[Workload, Matrix, Matrix], Model]] = {
    "xgboost": train_xgboost,
    "lightgbm": train_lightgbm,
    "catboost": train_catboost,
    "falcata": train_falcata,
}


def with_device_memory(train: Callable[[], Model]) -> tuple[Model, list[float]]:
    """Also gives the most bytes that the library took, and those of CuPy's copy of the input."""
    import cupy
    import pynvml

    pynvml.nvmlInit()
    device = pynvml.nvmlDeviceGetHandleByIndex(0)
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    readings = [pynvml.nvmlDeviceGetMemoryInfo(device).used]
    has_ended = threading.Event()

    def read() -> None:
        while not has_ended.is_set():
            has_ended.wait(POLL_SECONDS)
            readings.append(pynvml.nvmlDeviceGetMemoryInfo(device).used)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    model = train()
    has_ended.set()
    reader.join()
    return model, [max(readings) - readings[0] - pool.total_bytes(), pool.total_bytes()]


def main(folder: Path, library: str, work: Workload) -> None:
    has_vector_leaves = library in ("xgboost", "catboost") or (
        library != "lightgbm" and work.task == "number"
    )
    lacks_loss = work.task == "cox" and library in ("lightgbm", "falcata")
    if lacks_loss or (work.leaves == "vector" and not has_vector_leaves):
        return
    import_module(library)
    await_data()
    columns = work.columns + len(work.levels)
    x = read_columns(folder / "x", columns)
    y = np.fromfile(folder / "y").reshape(-1, work.rows).T.squeeze()
    learner = LEARNERS[library]
    # What a library takes to start, such as a CUDA context, is not the workload's memory.
    learner(replace(work, rounds=1), x[:START_UP_ROWS].copy(), y[:START_UP_ROWS].copy())

    models: list[Model] = []

    def train(rounds: int) -> Model:
        return learner(replace(work, rounds=rounds), x, y)

    def measure(rounds: int) -> list[float]:
        models.clear()
        fit = partial(train, rounds)
        model, sizes = with_device_memory(fit) if work.device == "cuda" else (fit(), [np.nan])
        models.append(model)
        return sizes

    def predict(rounds: int) -> list[float]:
        predicted = models[0](read_columns(folder / "test", columns), rounds)
        np.asarray(predicted, dtype=np.float64).T.tofile(folder / "predicted")
        return [rounds]

    serve({"measure": measure, "predict": predict, "time": timer(train)})


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Workload(**json.loads(sys.argv[3])))
