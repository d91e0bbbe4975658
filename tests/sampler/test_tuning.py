"""Steps and weights: what is tuned, when, and what never is."""

import numpy as np
import pytest

from starbeast_py.sampler import MOVE_NAMES, Chain, Tuning
from starbeast_py.sampler.moves import MOVES
from tests.sampler.problems import MODELS, simulated

WARM_UP = 2000


@pytest.fixture(scope="module")
def model():
    return simulated(MODELS["partitions"])


def operators(chain):
    return {operator.name: operator for operator in chain.operators()}


def steps(chain):
    return {name: operator.step for name, operator in operators(chain).items()}


def settings(chain):
    """With the steps of single nodes, which the report does not show."""
    weights = {name: operator.weight for name, operator in operators(chain).items()}
    return weights, steps(chain), chain._sampler.node_operators["step"].tolist()


@pytest.mark.parametrize("name", MODELS)
def test_what_the_user_sets_is_never_overridden(name):
    tuning = Tuning(dict.fromkeys(MOVE_NAMES, 0.75), {move.name: 0.37 for move in MOVES if move.step})
    chain = Chain(simulated(MODELS[name]), 1, tuning=tuning)
    chain.advance(WARM_UP)
    chain.freeze()
    weights, own_steps, node_steps = settings(chain)
    assert set(weights.values()) == {0.75}
    assert set(own_steps.values()) - {None} == {0.37}
    assert set(node_steps) == {1}


def test_other_moves_are_still_tuned(model):
    chain = Chain(model, 1, tuning=Tuning({"up_down": 2.5}, {"birth_rate": 0.01}))
    before = steps(chain)
    chain.advance(WARM_UP)
    assert (operators(chain)["up_down"].weight, steps(chain)["birth_rate"]) == (2.5, 0.01)
    assert steps(chain)["up_down"] != before["up_down"]


def test_a_weight_of_zero_turns_a_move_off(model):
    chain = Chain(
        model, 1, tuning=Tuning({"interchange": 0, "annealed_interchange": 0, "rate_sd": 0, "rate_spread": 0})
    )
    draws = chain.advance(WARM_UP)
    assert np.ptp(draws.scalars["rate_sd"]) == 0
    assert np.ptp(draws.scalars["birth_rate"]) > 0
    assert "rate_sd" not in operators(chain)


def test_a_weight_is_proposals_per_round_and_target(model):
    chain = Chain(model, 1, tuning=Tuning({"birth_rate": 0.5, "stretch": 3, "locus_rate": 2, "gene_regraft": 5}))
    chain.advance(1000)
    for name, expected in {"birth_rate": 0.5, "stretch": 3 * 3, "locus_rate": 2 * 4, "gene_regraft": 5 * 14}.items():
        operator = operators(chain)[name]
        tolerance = 4.5 * np.sqrt(expected / 1000)  # fractions of a proposal are rounded at random
        assert (operator.accepted + operator.rejected) / 1000 == pytest.approx(expected, abs=tolerance)


def test_tuning_can_be_switched_off(model):
    chain = Chain(model, 1, tuning=Tuning(enabled=False))
    before = settings(chain)
    chain.advance(WARM_UP)
    assert settings(chain) == before


def test_tuning_waits_for_the_delay(model):
    chain = Chain(model, 1, tuning=Tuning({"birth_rate": 1}, delay=100))
    before = steps(chain)["birth_rate"]
    while (operator := operators(chain)["birth_rate"]).accepted + operator.rejected <= 100:
        assert operator.step == before
        chain.advance(1)
    assert operator.step != before


@pytest.mark.parametrize(("rounds", "tuned"), [(3, False), (12_000, True)])
def test_freezing_ends_tuning_and_restarts_the_counts(model, rounds, tuned):
    chain = Chain(model, 1)
    chain.advance(rounds)
    assert chain.tuned == tuned
    chain.freeze()
    before = settings(chain)
    assert {operator.accepted + operator.rejected for operator in chain.operators()} == {0}
    chain.advance(WARM_UP)
    assert settings(chain) == before


@pytest.mark.parametrize(("schedule", "slowing"), [("none", 16), ("sqrt", 4), ("log", np.log(1700) / np.log(106))])
def test_changes_diminish_by_the_schedule(model, schedule, slowing):
    chain = Chain(model, 1, tuning=Tuning({"birth_rate": 8}, schedule=schedule, delay=0))
    changes = []
    for start, rounds in [(75, 70), (1500, 400)]:
        chain.advance(start - chain.round, start)
        logs = []
        for _ in range(rounds):
            chain.advance(1)
            logs.append(np.log(steps(chain)["birth_rate"]))
        changes.append(np.abs(np.diff(logs)).mean())
    assert changes[0] / changes[1] == pytest.approx(slowing, rel=0.4)


@pytest.mark.parametrize("schedule", ["none", "sqrt"])
def test_acceptance_reaches_its_target(model, schedule):
    names = ("gene_regraft", "locus_rate", "theta_mean", "tree_scale", "up_down", "birth_rate", "exchangeability")
    chain = Chain(model, 1, tuning=Tuning(dict.fromkeys(names, 4), schedule=schedule))
    chain.advance(1500, 1500)
    chain.freeze()
    chain.advance(1000, 1000)
    for operator in map(operators(chain).get, names):
        acceptance = operator.accepted / (operator.accepted + operator.rejected)
        assert acceptance == pytest.approx(operator.target, abs=0.1), operator.name
