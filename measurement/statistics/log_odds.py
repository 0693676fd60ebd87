"""Finding the terms that set some texts apart from others, and the texts that are typical of them."""

import numpy as np
from scipy import sparse

PRIOR_TERMS = 1000
"""The prior is worth this many terms of each side: those of a few dozen posts."""


def log_odds_z_scores(
    counts: np.ndarray, other_counts: np.ndarray, background: np.ndarray
) -> np.ndarray:
    """Return each term's z-score for being likelier in some texts than in the others.

    It is the log odds ratio with an informative Dirichlet prior, over its standard error (Monroe,
    Colaresi and Quinn, 2008, equations 16, 20 and 22). The prior pulls both sides towards the
    background, so a rare term needs strong evidence.

    Args:
        counts: How often each term occurs in the texts.
        other_counts: How often it occurs in the others.
        background: How often it occurs in the whole corpus. Each count must be above 0.
    """
    prior = PRIOR_TERMS * background / background.sum()
    ours, theirs = counts + prior, other_counts + prior
    difference = np.log(ours / (ours.sum() - ours)) - np.log(theirs / (theirs.sum() - theirs))
    return difference / np.sqrt(1 / ours + 1 / theirs)


def similarity_to_the_others(vectors: sparse.csr_array) -> np.ndarray:
    """Return the sum of each unit vector's cosine similarities to all the other ones."""
    return vectors @ vectors.sum(axis=0) - vectors.power(2).sum(axis=1)
