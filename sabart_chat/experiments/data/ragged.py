"""Rows of integers of any length, on disk: written as a stream, read through a memory map."""

from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sabart_chat.core.graph_layout import Ids, Mask


class RaggedWriter:
    def __init__(self, folder: Path, name: str) -> None:
        self._files = _files(folder, name)
        self._values, self._offsets = array("i"), array("q", [0])
        self._flushed = 0
        self.rows = 0

    def append(self, row: Iterable[int]) -> int:
        """Add a row, and return its number."""
        self._values.extend(row)
        self._offsets.append(self._flushed + len(self._values))
        self.rows += 1
        return self.rows - 1

    def flush(self) -> None:
        self._flushed += len(self._values)
        for path, numbers in zip(self._files, (self._values, self._offsets), strict=True):
            with path.open("ab") as file:
                numbers.tofile(file)
            del numbers[:]


class Ragged:
    def __init__(self, folder: Path, name: str) -> None:
        values, offsets = _files(folder, name)
        self.offsets = np.asarray(np.memmap(offsets, np.int64, "r"))
        size = int(self.offsets[-1])
        # An empty file cannot be mapped, and padding needs one value to point at.
        self.values = (
            np.asarray(np.memmap(values, np.int32, "r", shape=size)) if size else np.zeros(1, np.int32)
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> list[int]:
        found: list[int] = self.values[self.offsets[row] : self.offsets[row + 1]].tolist()
        return found

    def lengths(self, rows: NDArray[np.integer]) -> Ids:
        lengths: Ids = self.offsets[rows + 1] - self.offsets[rows]
        return lengths

    def padded(self, rows: NDArray[np.integer], wanted: Mask | bool = True) -> tuple[Ids, Mask]:
        """The `wanted` rows along a new last axis, padded with 0, and the mask of their real values."""
        lengths = np.zeros(rows.shape, np.int64) if not len(self) else self.lengths(rows) * wanted
        places = np.arange(lengths.max(initial=1))
        mask = places < lengths[..., None]
        return np.where(mask, self.values[(self.offsets[rows][..., None] + places) * mask], np.int64(0)), mask


def _files(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / f"{name}.values", folder / f"{name}.offsets"
