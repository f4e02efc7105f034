"""Checks an ONNX file, and runs it on the columns in the JSON file beside it."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

path = Path(sys.argv[1])
onnx.checker.check_model(onnx.load(path), full_check=True)
session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
columns = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
feed = {}
for wanted in session.get_inputs():
    cells = columns[wanted.name]
    if wanted.type == "tensor(double)":
        feed[wanted.name] = np.array([[float(cell)] for cell in cells])
    else:
        feed[wanted.name] = np.array([[cell] for cell in cells], dtype=object)
np.savetxt(path.with_suffix(".txt"), session.run(None, feed)[0])
