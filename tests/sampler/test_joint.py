"""Joint-distribution tests of each move alone.

Parameters drawn from the prior are a draw from the posterior of the data that were simulated from them. A correct move
keeps them so, whether or not it mixes: over independent replicates, no statistic drifts from its starting value.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pytest

from starbeast_py.model.problem import Populations, TreePrior
from starbeast_py.sampler import MOVE_NAMES
from starbeast_py.sampler.encoding import clades_of
from starbeast_py.sampler.engine import engine
from starbeast_py.simulation import draw
from tests.sampler import problems
from tests.sampler.drift import GENE_KEYS, drifts, gene_statistics, species_statistics, tree_statistics
from tests.sampler.points import KIND, bare_sampler, focus_unevenly, start_at, true_point, use_only
from tests.sampler.problems import CATERPILLAR, D, locus, partition, problem, simulated

MODELS = problems.MODELS | {"no data": replace(problems.MODELS["partitions"], prior_only=True)}
REPLICATES = 400
LOCI = 1500
ROUNDS = 6
LIMIT = 5.0
"""Standard errors. Of all the statistics in this file, chance takes one past it less than once in a hundred seeds."""

ALL = "all together"
GUIDED = ("guided_regraft", "lifting_regraft")  # seldom accepted, since they skip what count moves can do
WEIGHTS = defaultdict(
    lambda: 12,
    gene_regraft=5,
    gene_draw=4,
    gene_reroot=60,
    theta_gibbs=1,
    tree_scale=50,
    up_down=50,
    clock_up_down=50,
    age_map=8,
    annealed_interchange=8,
    subtree_slide=25,
    wilson_balding=6,
    guided_regraft=30,
    lifting_regraft=30,
    exchangeability=4,
    rephase=30,
    tip_swap=1,
    coalescent_draw=1,
)
"""Enough proposals for a wrong move to reach most of its bias."""

ANNEALING_STEPS = 3


def moves_of(model):
    targets = bare_sampler(simulated(MODELS[model])).operators["targets"]
    moves = ["coalescent_draw"] if model == "no data" else MOVE_NAMES  # the other models have the rest
    return [move for move in moves if targets[KIND[move]]]


TESTED = {model: moves_of(model) for model in MODELS}


def assert_no_drift(found):
    assert {name: drift for name, drift in found.items() if not abs(drift) < LIMIT} == {}
    # The history is drawn anew in any round, so it is no sign that the move did anything.
    assert {name for name in found if not name.endswith("events")}


def weights_of(model, move):
    if move == ALL:
        return {name: 8 if name in GUIDED else 2 for name in TESTED[model]}
    return {move: WEIGHTS[move]}


def sampler_at_truth(model, rng):
    data, truth = draw(MODELS[model], rng, likelihood=False)
    sampler = bare_sampler(data, int(rng.integers(2**32)))
    sampler.anneal(ANNEALING_STEPS)
    focus_unevenly(sampler, len(data.species))
    start_at(sampler, **true_point(data, truth, rng))
    if any(own.unphased for own in data.loci):
        # The simulator does not tell the true phases, so draw them given the true trees.
        use_only(sampler, {"phase": 300})
        sampler.run(1, 1, 1)
    return sampler


@lru_cache(maxsize=1)
def outcomes(model):
    """By move and then by replicate: the samples, the first and last values of the loci, and the acceptances."""
    rng = np.random.default_rng(list(MODELS).index(model))
    found = defaultdict(list)
    for _ in range(REPLICATES):
        sampler = sampler_at_truth(model, rng)
        first = sampler.state()
        for move in (*TESTED[model], ALL):
            sampler.restore(first)
            use_only(sampler, weights_of(model, move))
            trace = sampler.run(ROUNDS, 0, 1)
            last = sampler.state()
            genes = [(first[key], last[key].copy()) for key in GENE_KEYS]
            found[move].append((trace, genes, sampler.operators["accepted"].copy()))
    return found


@pytest.mark.parametrize(("model", "move"), [(model, move) for model in TESTED for move in (*TESTED[model], ALL)])
def test_move_keeps_the_joint_distribution(model, move):
    traces, genes, accepted = zip(*outcomes(model)[move], strict=True)
    assert_no_drift(drifts(species_statistics(traces) | gene_statistics(MODELS[model], genes)))
    assert min(sum(accepted)[KIND[name]] for name in weights_of(model, move)) > REPLICATES / 2


def independent_loci(species, sites, count):
    """On a known species tree the loci are independent, and each is a replicate."""
    rng = np.random.default_rng(1)
    own = locus(species, partition(len(species), sites))
    held = TreePrior("yule", D(1), start=CATERPILLAR, held="tree")
    thetas = map(D, (0.15, 0.15, 0.1, 0.01, 0.008, 0.2, 0.02))
    sizes = Populations("constant", D(1), branches=tuple(zip(clades_of(CATERPILLAR.parents), thetas, strict=True)))
    model, truth = draw(problem(4, [own] * count, tree=held, populations=sizes), rng, likelihood=False)
    sampler = bare_sampler(model)
    focus_unevenly(sampler, 4)
    start_at(sampler, **true_point(model, truth, rng))
    return sampler, sampler.state()


def drifts_of_loci(sampler, first, weights, rounds):
    sampler.restore(first)
    use_only(sampler, weights)
    states = [first]
    for _ in range(rounds):
        sampler.run(1, 2, 1)
        states.append(sampler.state())
    count = len(sampler.likelihoods())
    *trees, likelihoods = (
        np.stack([state[key].reshape(count, -1) for state in states], axis=1)
        for key in (*GENE_KEYS[:3], "log_likelihoods")
    )
    return drifts(tree_statistics(4, *trees) | {"likelihood": likelihoods})


@pytest.fixture(
    scope="module",
    params=[((0, 0, 0, 0, 1, 1, 1, 3, 3), 6), ((2, 2, 2, 2), 120), ((0, 0, 0, 1, 1, 2, 2), 40)],
    ids=["many tips", "many events", "conflicting sites"],
)
def many_loci(request):
    return independent_loci(*request.param, LOCI)


@pytest.mark.parametrize(
    "moves",
    [
        "gene_regraft",
        "gene_draw",
        "gene_reroot",
        "gene_reroot gene_regraft",
        "subtree_slide",
        "wilson_balding",
        *GUIDED,
    ],
)
def test_gene_move_on_many_loci(many_loci, moves):
    """Rerooting also changes the history, which only a later regraft can show."""
    assert_no_drift(drifts_of_loci(*many_loci, {move: WEIGHTS[move] for move in moves.split()}, 2 * ROUNDS))


def test_likeness_and_lifting_among_many_lineages():
    """The likeness depends on the lineages nearby, and a lift's Jacobian is near 1 unless it has several nodes."""
    loci = independent_loci((2,) * 8, 12, 12 * LOCI)
    assert_no_drift(drifts_of_loci(*loci, {"gene_draw": 4}, ROUNDS))
    assert_no_drift(drifts_of_loci(*loci, {"lifting_regraft": 15}, ROUNDS))


def test_every_move_is_tested():
    assert {move for moves in TESTED.values() for move in moves} == set(MOVE_NAMES)
    assert {kind.name.lower() for kind in engine.Kind} - set(MOVE_NAMES) == {"history", "tally", "kinds"}
