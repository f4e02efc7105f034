"""Times XGBoost on many settings and one binned matrix, from host memory, for many-models.R."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xgboost
from worker import await_data, read_columns, serve, timer


def main(folder: Path, work: dict[str, Any]) -> None:
    await_data()
    x = read_columns(folder / "x", work["columns"])
    y = np.fromfile(folder / "y")
    arrays = import_module("cupy" if work["device"] == "cuda" else "numpy")
    common = {"device": work["device"], "nthread": work["threads"]}

    def train_all() -> None:
        matrix = xgboost.QuantileDMatrix(
            arrays.asarray(x), arrays.asarray(y), nthread=work["threads"]
        )
        for settings in work["settings"]:
            xgboost.train(settings | common, matrix, work["rounds"])

    serve({"time": timer(train_all)})


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
