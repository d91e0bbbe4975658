"""Finds the divergences and the loci that mix slowly, so that effort can go where it is needed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from starbeast_py.sampler.encoding import clades_of

LEAST = 0.3
"""The least share of full effort, which bounds the loss where warm-up has missed something slow."""

LEAST_AT_TIPS = 0.08

_EFFORT_PER_CORRELATION = 70
_MOST_EXTRA, _MOST_EXTRA_PER_LOCUS = 25, 0.5  # over all loci


@dataclass(frozen=True, eq=False)
class Focus:
    """A pair of species for each inner node of some tree, and the share of full effort near their common ancestor.

    `tips` has each species' share for its youngest gene nodes.
    """

    pairs: NDArray[np.int32]
    weights: NDArray[np.float64]
    tips: NDArray[np.float64]

    @classmethod
    def even(cls, species: int) -> "Focus":
        return cls(np.zeros((species - 1, 2), np.int32), np.ones(species - 1), np.ones(species))


def find_focus(parents: NDArray[np.int32], values: NDArray[np.float64]) -> tuple[Focus, float, NDArray[np.float64]]:
    """From the trees, ages and thetas of rounds of even effort: a focus, and the longest autocorrelation time.

    Last comes the trace of the slowest age or clade.
    """
    ages, thetas = values[:, 0], values[:, 1]
    tips = (parents.shape[1] + 1) // 2
    clades = clades_of(parents[-1])
    children = np.argsort(parents[-1][:-1], kind="stable").reshape(-1, 2)
    pairs = np.array([[min(clades[left]), min(clades[right])] for left, right in children], np.int32)
    ancestors = _common_ancestors(parents, ages, pairs)
    dates = np.log(np.take_along_axis(ages, ancestors, 1))
    dating = _autocorrelation_times(dates)
    sizes = np.take_along_axis(_clade_sizes(parents, ages), ancestors, 1)
    usual = sizes == np.median(sizes, axis=0).round()
    branching = _autocorrelation_times(usual.astype(float)) * (usual.mean(axis=0) < 0.95)
    slowest = np.hstack([dates, usual])[:, np.argmax([dating, branching])]
    times = np.maximum(dating, branching)
    np.maximum.at(times, parents[-1][tips:-1] - tips, branching[:-1])  # a branch in doubt has two ends
    sizing = _autocorrelation_times(np.log(thetas[:, :tips]))
    np.maximum.at(times, parents[-1][:tips] - tips, sizing)
    focus = Focus(pairs, np.clip(1.2 * times / times.max(), LEAST, 1), np.clip(sizing / times.max(), LEAST_AT_TIPS, 1))
    return focus, float(times.max()), slowest


def find_efforts(likelihoods: NDArray[np.float64], slow: NDArray[np.float64]) -> NDArray[np.float64]:
    """From the loci's log likelihoods a few rounds apart, a factor on each one's far regrafts.

    A locus whose sites conflict has several haplotype trees, which only far regrafts connect. Its likelihood lingers at
    one level after another, so it is more autocorrelated than the median locus's. If that holds the species tree back,
    it is also correlated with `slow`, the slowest trace at the same rounds. Only what chance does not explain counts.
    """
    if not likelihoods.size:
        return np.ones(likelihoods.shape[1])
    scores = _standardised(likelihoods)
    chance = np.sqrt(max(np.log(likelihoods.shape[1]), 2) / len(scores))
    lingering = (scores[1:] * scores[:-1]).sum(axis=0)
    holding = abs(_standardised(slow) @ scores)
    excess = np.maximum(lingering - np.median(lingering), holding - chance / 2) - chance
    extra: NDArray[np.float64] = _EFFORT_PER_CORRELATION * np.maximum(excess, 0)
    most = _MOST_EXTRA + _MOST_EXTRA_PER_LOCUS * len(extra)
    return 1 + extra * float(most / max(extra.sum(), most))


def _standardised(traces: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each column with mean 0 and length 1."""
    centred = traces - traces.mean(axis=0)
    scores: NDArray[np.float64] = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-6)
    return scores


def _common_ancestors(
    parents: NDArray[np.int32], ages: NDArray[np.float64], pairs: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Of each pair in each tree."""
    rows = np.arange(len(parents))[:, None]
    one: NDArray[np.int32] = np.tile(pairs[:, 0], (len(parents), 1))
    other = np.tile(pairs[:, 1], (len(parents), 1))
    while (apart := one != other).any():
        younger = ages[rows, one] < ages[rows, other]
        one, other = np.where(younger, parents[rows, one], one), np.where(apart & ~younger, parents[rows, other], other)
    return one


def _clade_sizes(parents: NDArray[np.int32], ages: NDArray[np.float64]) -> NDArray[np.int64]:
    rows = np.arange(len(parents))
    sizes: NDArray[np.int64] = (ages == 0).astype(np.int64)
    for nodes in np.argsort(ages).T[:-1]:
        sizes[rows, parents[rows, nodes]] += sizes[rows, nodes]
    return sizes


def _autocorrelation_times(traces: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of each column, from its correlation at one lag after another, as long as that stays above 0.2.

    The rest is taken to decay geometrically: on a trace this short, summing it would add mostly noise.
    """
    spectrum = np.fft.rfft(traces - traces.mean(axis=0), 2 * len(traces), axis=0)
    covariances = np.fft.irfft(abs(spectrum) ** 2, axis=0)[: len(traces)]
    correlations = covariances / np.maximum(covariances[0], 1e-12)
    kept = np.logical_and.accumulate(correlations > 0.2)
    times: NDArray[np.float64] = np.maximum(2 * (correlations * kept).sum(axis=0) / 0.8 - 1, 1)
    return times
