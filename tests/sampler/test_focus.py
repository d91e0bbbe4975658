"""Effort goes to the divergences, thetas and loci whose traces are slow."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.signal import lfilter

from starbeast_py.sampler.focus import LEAST, LEAST_AT_TIPS, find_efforts, find_focus

ROUNDS = 4000
BALANCED = np.array([4, 4, 5, 5, 6, 6, -1], np.int32)
RIVAL = np.array([4, 5, 4, 5, 6, 6, -1], np.int32)


def lingering(rng, time, size=ROUNDS):
    """A trace of variance 1 with this autocorrelation time."""
    memory = (time - 1) / (time + 1)
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=size))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def rounds(rng):
    """Four species on one topology, with independent ages and thetas."""
    typical = np.array([[0, 0, 0, 0, 1, 2, 4], np.ones(7)])
    return np.tile(BALANCED, (ROUNDS, 1)), typical * np.exp(0.03 * rng.normal(size=(ROUNDS, 2, 7)))


def test_a_slow_age_gets_the_focus(rng, rounds):
    parents, values = rounds
    values[:, 0, 5] = 2 * np.exp(0.03 * lingering(rng, 40))
    focus, time, trace = find_focus(parents, values)
    assert focus.pairs.tolist() == [[0, 1], [2, 3], [0, 2]]
    assert focus.weights.tolist() == [LEAST, 1, LEAST]
    assert set(focus.tips) == {LEAST_AT_TIPS}
    assert time == pytest.approx(40, rel=0.3)
    np.testing.assert_array_equal(trace, np.log(values[:, 0, 5]))


def test_a_slow_theta_gets_the_focus_for_its_species_and_the_node_above(rng, rounds):
    parents, values = rounds
    values[:, 1, 1] = np.exp(lingering(rng, 30))
    focus, _, _ = find_focus(parents, values)
    assert focus.tips.tolist() == [LEAST_AT_TIPS, 1, LEAST_AT_TIPS, LEAST_AT_TIPS]
    assert focus.weights.tolist() == [1, LEAST, LEAST]


def test_a_slow_topology_gets_the_focus_at_both_ends_of_its_branches(rng, rounds):
    parents, values = rounds
    parents[:-1][lingering(rng, 40, ROUNDS - 1) > 0.5] = RIVAL
    focus, time, _ = find_focus(parents, values)
    assert focus.weights.min() > 0.9
    assert time > 15


@pytest.mark.parametrize("cause", ["lingers", "follows the species tree"])
def test_only_the_locus_that_holds_the_chain_back_gets_much_more_effort(rng, cause):
    likelihoods, slow = rng.normal(size=(400, 20)), rng.normal(size=400)
    likelihoods[:, 7] += 2 * (lingering(rng, 10, 400) if cause == "lingers" else slow)
    efforts = find_efforts(likelihoods, slow)
    assert efforts[7] > 20
    assert np.delete(efforts, 7).max() < 4


@settings(derandomize=True, deadline=None, max_examples=50)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=30), elements=st.floats(-1e6, 0)))
def test_extra_effort_is_bounded_whatever_the_traces(likelihoods):
    efforts = find_efforts(likelihoods, likelihoods[:, 0])
    assert efforts.min() >= 1
    assert efforts.sum() <= 25.001 + 1.5 * len(efforts)
