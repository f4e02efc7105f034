"""Fits NGBoost as its paper does, and writes the mean and sd of each test row, and its seconds."""

import sys
import time
from pathlib import Path

import numpy as np
from ngboost import NGBRegressor

folder = Path(sys.argv[1])
train, test = (np.loadtxt(folder / name, ndmin=2) for name in ("train", "test"))
x, y = train[:, 1:], train[:, 0]
held = np.arange(len(y)) % 5 == 0

start = time.perf_counter()
pilot = NGBRegressor(n_estimators=2000, verbose=False, random_state=1)
pilot.fit(x[~held], y[~held], X_val=x[held], Y_val=y[held], early_stopping_rounds=50)
model = NGBRegressor(n_estimators=pilot.best_val_loss_itr + 1, verbose=False, random_state=1)
model.fit(x, y)
seconds = time.perf_counter() - start

parameters = model.pred_dist(test).params
np.savetxt(folder / "predicted", np.column_stack([parameters["loc"], parameters["scale"]]))
print(seconds)
