"""Many short lists of numbers in one array, so that numpy can work on all of them at once."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Ragged:
    """Lists of numbers, stored one after the other."""

    values: np.ndarray
    lengths: np.ndarray

    @property
    def offsets(self) -> np.ndarray:
        """Where each list starts in `values`."""
        return np.cumsum(self.lengths) - self.lengths

    def take(self, indices: np.ndarray) -> "Ragged":
        """Return the lists at these indices."""
        return self._slices(self.offsets[indices], self.lengths[indices])

    def filter(self, mask: np.ndarray) -> "Ragged":
        """Return the lists where a mask is true."""
        return Ragged(self.values[np.repeat(mask, self.lengths)], self.lengths[mask])

    def head(self, count: int) -> "Ragged":
        """Return the first values of each list."""
        return self._slices(self.offsets, np.minimum(self.lengths, count))

    def joined(self, counts: np.ndarray) -> "Ragged":
        """Join each run of consecutive lists into one, given the runs' positive lengths."""
        return Ragged(self.values, np.add.reduceat(self.lengths, np.cumsum(counts) - counts))

    def keys(self) -> np.ndarray:
        """Return each value with the index of its list in the upper 32 bits."""
        return np.repeat(np.arange(len(self.lengths)) << 32, self.lengths) | self.values

    def _slices(self, starts: np.ndarray, lengths: np.ndarray) -> "Ragged":
        positions = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
        positions += np.arange(len(positions))
        return Ragged(self.values[positions], lengths)
