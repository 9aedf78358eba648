from pathlib import Path

import numpy as np

from clips.errors import ModelUnavailable


class LiteModel:
    """A TensorFlow Lite model with one input and one output."""

    def __init__(self, path: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(str(path), num_threads=1)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]
        self._output = self._interpreter.get_output_details()[0]
        self.input_length = int(self._input["shape"][-1])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        padded = np.pad(values, (0, self.input_length - len(values))).astype(np.float32)
        self._interpreter.set_tensor(self._input["index"], padded.reshape(self._input["shape"]))
        self._interpreter.invoke()
        scores = self._interpreter.get_tensor(self._output["index"])[0]
        if not np.isfinite(scores).all():
            raise ModelUnavailable("The sound model's scores are not numbers, so it cannot be trusted.")
        return scores
