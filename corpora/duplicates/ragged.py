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
        lengths = self.lengths[indices]
        positions = np.repeat(self.offsets[indices] - np.cumsum(lengths) + lengths, lengths)
        positions += np.arange(len(positions))
        return Ragged(self.values[positions], lengths)

    def filter(self, mask: np.ndarray) -> "Ragged":
        """Return the lists where a mask is true."""
        return Ragged(self.values[np.repeat(mask, self.lengths)], self.lengths[mask])

    def replaced(self, mask: np.ndarray, others: "Ragged") -> "Ragged":
        """Return these lists, with the other lists in the places where a mask is true."""
        both = Ragged(
            np.append(self.values, others.values), np.append(self.lengths, others.lengths)
        )
        return both.take(np.where(mask, len(mask) + np.cumsum(mask) - 1, np.arange(len(mask))))

    def expand(self, indices: "Ragged") -> "Ragged":
        """For each list of one or more indices, join the lists at those indices."""
        taken = self.take(indices.values)
        return Ragged(taken.values, np.add.reduceat(taken.lengths, indices.offsets))

    def keys(self) -> np.ndarray:
        """Return each value with the index of its list in the upper 32 bits."""
        return np.repeat(np.arange(len(self.lengths)) << 32, self.lengths) | self.values
