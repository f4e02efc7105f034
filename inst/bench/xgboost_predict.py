"""Times XGBoost's prediction and SHAP on the GPU, from host memory, for predict.R."""

import sys
import timeit
from pathlib import Path

import cupy
import numpy as np
import xgboost

EXPLAINED_ROWS = 100_000


def main(folder: Path, columns: int) -> None:
    x = np.fromfile(folder / "x").reshape(columns, -1).T
    matrix = xgboost.QuantileDMatrix(cupy.asarray(x), cupy.asarray(np.fromfile(folder / "y")))
    params = {"objective": "binary:logistic", "eta": 0.1, "max_depth": 8, "device": "cuda"}
    fit = xgboost.train(params, matrix, 500)
    runs = {
        "batch": lambda: fit.inplace_predict(cupy.asarray(x)).get(),
        "SHAP": lambda: fit.predict(xgboost.DMatrix(x[:EXPLAINED_ROWS]), pred_contribs=True),
    }
    for name, run in runs.items():
        print(f"xgboost   {name} {np.median(timeit.repeat(run, number=1, repeat=3)):.3f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
