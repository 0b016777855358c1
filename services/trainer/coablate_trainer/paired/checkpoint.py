"""Lets a long training go on from its last finished epoch."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class Checkpoint:
    """The weights are all the state there is, since every draw is a function of its place."""

    def __init__(self, folder: Path, seconds_between: float) -> None:
        self._folder = folder
        self._seconds_between = seconds_between
        self._last = time.monotonic()
        self.resumed_epochs = 0

    def restore(self, weights: NDArray[np.float32]) -> int:
        """Gives the number of epochs that the weights have had."""
        try:
            with (self._folder / "weights").open("rb") as file:
                if os.fstat(file.fileno()).st_size == 8 + weights.nbytes:
                    self.resumed_epochs = int.from_bytes(file.read(8))
                    file.readinto(weights.data)
        except FileNotFoundError:
            pass
        return self.resumed_epochs

    def save_if_due(self, weights: NDArray[np.float32], epochs: int) -> None:
        if time.monotonic() - self._last < self._seconds_between:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
            draft.write(epochs.to_bytes(8))
            draft.write(weights.data)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(self._folder / "weights")
        self._last = time.monotonic()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
