"""Lets a long training or its differentiation go on from the last part that it finished."""

import logging
import os
import shutil
import tempfile
import time
import zlib
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from coablate.plugins.engines import Training
from coablate.settings import load_settings


def _is_undamaged(file: BinaryIO) -> bool:
    expected, checksum = int.from_bytes(file.read(4)), 0
    while block := file.read(2**20):
        checksum = zlib.crc32(block, checksum)
    return checksum == expected


class Checkpoint:
    """An array on disk, such as the weights after an epoch or the adjoints after a segment.

    The random numbers have no state to save.
    """

    def __init__(self, folder: Path, seconds_between: float) -> None:
        self._folder = folder
        self._seconds_between = seconds_between
        self._last = time.monotonic()
        self.resumed_parts = 0

    @classmethod
    def of(cls, job: Training) -> Self:
        settings = load_settings()
        return cls(settings.private_folder("checkpoints") / job.key, settings.checkpoint_seconds)

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._last >= self._seconds_between

    def part(self, number: int) -> Self:
        """A further array, which is discarded with this one."""
        return type(self)(self._folder / str(number), self._seconds_between)

    def restore(self, weights: NDArray[np.float32]) -> int:
        """Load the saved weights, if there are any, and return the number of parts done."""
        try:
            with (self._folder / "weights").open("rb") as file:
                fits = os.fstat(file.fileno()).st_size == 12 + weights.nbytes
                if fits and _is_undamaged(file):
                    file.seek(4)
                    self.resumed_parts = int.from_bytes(file.read(8))
                    file.readinto(weights.data)
        except FileNotFoundError:
            pass
        return self.resumed_parts

    def save_if_due(self, weights: NDArray[np.float32], parts: int) -> None:
        if self.is_due:
            self.save(weights, parts)

    def save(self, weights: NDArray[np.float32], parts: int) -> None:
        try:
            self._save(weights, parts.to_bytes(8))
        except OSError as error:
            # The training itself needs no disk until it ends.
            logging.getLogger("coablate").warning("No checkpoint was saved: %s", error)
        self._last = time.monotonic()

    def _save(self, weights: NDArray[np.float32], parts: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder) as drafts:
            with Path(drafts, "weights").open("wb") as draft:
                draft.write(zlib.crc32(weights.data, zlib.crc32(parts)).to_bytes(4) + parts)
                draft.write(weights.data)
                draft.flush()
                os.fsync(draft.fileno())
            Path(draft.name).replace(self._folder / "weights")

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
