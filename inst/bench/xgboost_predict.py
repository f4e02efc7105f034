"""Times XGBoost's prediction and SHAP on the GPU, from host memory, for predict.R."""

import sys
from pathlib import Path

import cupy
import numpy as np
import xgboost
from worker import await_data, read_columns, serve, timer

EXPLAINED_ROWS = 100_000


def main(folder: Path, columns: int) -> None:
    await_data()
    x = read_columns(folder / "x", columns)
    matrix = xgboost.QuantileDMatrix(cupy.asarray(x), cupy.asarray(np.fromfile(folder / "y")))
    params = {"objective": "binary:logistic", "eta": 0.1, "max_depth": 8, "device": "cuda"}
    fit = xgboost.train(params, matrix, 500)
    explained = np.asfortranarray(x[:EXPLAINED_ROWS])
    runs = {
        "batch": lambda: fit.inplace_predict(cupy.asarray(x)).get(),
        "SHAP": lambda: fit.predict(xgboost.DMatrix(cupy.asarray(explained)), pred_contribs=True),
    }
    serve({name: timer(run) for name, run in runs.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
