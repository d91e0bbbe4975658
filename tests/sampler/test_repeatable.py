"""A seed fixes the samples, however the chain is run."""

import io
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from starbeast_py.sampler import MOVE_NAMES, Chain, Tuning, _engine_plain, schedule
from starbeast_py.sampler import chain as chain_module
from tests.sampler.problems import MODELS, D, simulated

FIRST_REVIEW, FIRST_FOCUS = 15, 120
"""Rounds of warm-up after which the schedule of moves changes."""

ROUNDS = FIRST_FOCUS + 30
EVERY_MOVE = Tuning(weights=dict.fromkeys(MOVE_NAMES, 1))
TUNINGS = pytest.mark.parametrize("tuning", [Tuning(), EVERY_MOVE], ids=["default", "every move"])


def table(*parts):
    """A row for each sample."""
    return np.vstack(
        [np.column_stack([part.rounds, part.parents, part.ages, part.thetas, *part.scalars.values()]) for part in parts]
    )


def assert_same_state(one, other):
    np.testing.assert_equal(one.state(), other.state())
    assert (one.work, one.operators()) == (other.work, other.operators())


def through_a_file(state):
    file = io.BytesIO()
    np.savez(file, **state)
    file.seek(0)
    return dict(np.load(file))


@pytest.fixture(autouse=True)
def early_focus(monkeypatch):
    monkeypatch.setattr(schedule, "_LAST_REVIEW", FIRST_FOCUS)


@pytest.fixture(params=MODELS, scope="module")
def model(request):
    return simulated(MODELS[request.param])


def test_other_seeds_and_chains_differ(model):
    roots = [Chain(model, *key).advance(1).thetas[0, -1] for key in [(1, 0), (1, 0), (1, 1), (2, 0), (2, 1)]]
    assert roots[0] == roots[1]
    assert len(set(roots)) == 4 or model.populations.theta.fixed


@TUNINGS
def test_however_rounds_are_split_and_thinned(model, tuning):
    whole, pieces = Chain(model, 3, tuning=tuning), Chain(model, 3, tuning=tuning)
    expected = table(whole.advance(ROUNDS))[6::7]
    parts = []
    for stop in sorted({1, 2, 7, 13, FIRST_REVIEW, FIRST_REVIEW + 1, FIRST_FOCUS - 1, ROUNDS}):
        parts.append(pieces.advance(stop - pieces.round, 7))
        pieces.locus_values()
        pieces.gene_trees()
    np.testing.assert_array_equal(table(*parts), expected)
    assert_same_state(whole, pieces)


@TUNINGS
@pytest.mark.parametrize(
    ("stop", "frozen"), [(0, False), (FIRST_REVIEW + 3, False), (FIRST_FOCUS - 12, False), (FIRST_FOCUS + 5, True)]
)
def test_a_restored_chain_goes_on_as_the_first(model, tuning, stop, frozen):
    first, second = Chain(model, 4, tuning=tuning), Chain(model, 5, tuning=tuning)
    first.advance(stop)
    if frozen:
        first.freeze()
    second.restore(through_a_file(first.state()))
    np.testing.assert_array_equal(table(second.advance(ROUNDS - stop)), table(first.advance(ROUNDS - stop)))
    assert_same_state(first, second)


def test_debug_mode_changes_no_sample(model):
    plain, checked = (Chain(model, 6, tuning=EVERY_MOVE, debug=debug).advance(15) for debug in (False, True))
    np.testing.assert_array_equal(table(plain), table(checked))


class Watched:
    """A compiled sampler that notes how many threads it is given."""

    def __init__(self, sampler):
        self.sampler = sampler
        self.threads = []

    def __getattr__(self, name):
        return getattr(self.sampler, name)

    def use_threads(self, threads):
        self.threads.append(threads)
        self.sampler.use_threads(threads)


@TUNINGS
@pytest.mark.parametrize("name", ["partitions", "unphased, fixed root"])
def test_whatever_the_number_of_threads(name, tuning, monkeypatch):
    """The loci have over 1,000 gene nodes, which makes four blocks."""
    monkeypatch.setattr(chain_module, "_WORK_PER_THREAD", 1)
    model = simulated(replace(MODELS[name], loci=MODELS[name].loci * 70, clock_sd=D("gamma(2,8)")))
    one, several = Chain(model, 7, tuning=tuning), Chain(model, 7, tuning=tuning)
    several._sampler = watched = Watched(several._sampler)
    for threads, rounds in [(1, 2), (2, FIRST_REVIEW), (3, 2), (1, 2)]:
        several.threads = threads
        np.testing.assert_array_equal(table(several.advance(rounds)), table(one.advance(rounds)))
    assert set(watched.threads) >= {1, 2, 3}
    assert_same_state(one, several)


@pytest.mark.skipif(not _engine_plain.has_avx2(), reason="this processor has no AVX2")
def test_the_two_builds_differ_only_by_rounding(model, monkeypatch):
    """Rounding errors can grow tenfold in a round, so the builds are brought together after every second one."""
    chains = []
    for build in ("plain", "avx2"):
        monkeypatch.setattr(chain_module, "engine", import_module(f"starbeast_py.sampler._engine_{build}"))
        chains.append(Chain(model, 8, tuning=EVERY_MOVE))
        assert type(chains[-1]._sampler).__module__.endswith(build)
    for _ in range(40):
        np.testing.assert_allclose(*(table(chain.advance(2)) for chain in chains), rtol=1e-9)
        chains[1].restore(chains[0].state())
