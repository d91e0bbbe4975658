"""Puts the engine at a chosen point, with chosen moves."""

import numpy as np

from starbeast_py.sampler import Chain, Tuning
from starbeast_py.sampler.engine import engine
from starbeast_py.sampler.moves import MOVES
from starbeast_py.sampler.priors import hyperpriors, site_priors, site_value_names, typical
from tests.sampler import problems

KIND = {move.name: engine.Kind[move.name.upper()] for move in MOVES}


def bare_sampler(problem, seed=1, debug=False):
    """The compiled sampler of an untuned chain."""
    return Chain(problem, seed, tuning=Tuning(enabled=False), debug=debug)._sampler


def use_only(sampler, weights):
    sampler.operators["weight"] = sampler.operators["accepted"] = 0
    for name, weight in weights.items():
        sampler.operators["weight"][KIND[name]] = weight


def focus_unevenly(sampler, species):
    """As warm-up may: effort then depends on the state, which the Hastings ratios must allow for."""
    pairs = np.column_stack([np.arange(species - 1), np.arange(1, species)]).astype(np.intc)
    sampler.focus(pairs, np.append(1.0, np.full(species - 2, 0.25)), np.full(species, 0.1), True)


def start_at(sampler, **values):
    """Change some of the parameters, and draw a history there."""
    sampler.start(sampler.state() | values)


def gene_values(trees):
    return {
        "gene_parents": np.concatenate([tree.parents for tree in trees]),
        "gene_ages": np.concatenate([tree.ages for tree in trees]),
    }


def species_values(tree):
    old_thetas = tree.thetas if tree.old_thetas is None else tree.old_thetas
    return {"species_parents": tree.parents, "species_ages": tree.ages, "thetas": np.append(tree.thetas, old_thetas)}


def sampler_on_gene_tree(gene, cells, model, rate=1.0, debug=False):
    """One locus, all of one species, so that any gene tree fits."""
    sampler = bare_sampler(
        problems.problem(2, [problems.locus_of([0] * len(cells), cells, rate)], [model]), debug=debug
    )
    start_at(sampler, **gene_values([gene]))
    return sampler


def scalars_now(sampler):
    return sampler.run(0, 0, 1)[2][0]


def renumbered(parents, order):
    return np.where(parents[order] < 0, -1, np.argsort(order)[parents[order]])


def true_point(problem, truth, rng):
    """The engine's parameters at the truth.

    Moves visit nodes by number, so the numbers are shuffled: the simulator's would give away the order of the ages.
    """
    tree, tips = truth.species_tree, len(problem.species)
    scalars = {name: values[0] for name, values in tree.scalars.items()}
    clock_rate = scalars.get("clock_rate", 1.0)
    order = np.argsort(tree.parents[0] < 0, kind="stable")
    if problem.tree.held == "nothing":
        rng.shuffle(order[tips:-1])
    old_thetas = tree.thetas if tree.old_thetas is None else tree.old_thetas
    rates = _true_rates(problem, truth)
    gene_orders = [_shuffled_inner_nodes(len(gene.parents), rng) for gene in truth.gene_trees]
    genes = list(zip(truth.gene_trees, gene_orders, strict=True))
    return {
        "species_parents": renumbered(tree.parents[0], order),
        "species_ages": tree.ages[0, order] * clock_rate,
        "thetas": np.append(tree.thetas[0, order], old_thetas[0, order]),
        "branch_rates": np.ones(len(order)) if tree.branch_rates is None else tree.branch_rates[0, order],
        "hyperparameters": _true_hyperparameters(problem, scalars, rates),
        "gene_parents": np.concatenate([renumbered(gene.parents, own) for gene, own in genes]),
        "gene_ages": np.concatenate([gene.ages[own] for gene, own in genes]) * clock_rate,
        "rates": rates,
        "site_values": _true_site_values(problem, truth),
    }


def partitions_of(problem):
    return [partition for locus in problem.loci for partition in locus.partitions]


def _shuffled_inner_nodes(size, rng):
    order = np.arange(size)
    rng.shuffle(order[(size + 1) // 2 :])
    return order


def _true_rates(problem, truth):
    return np.array(
        [
            typical(partition.rate) if partition.rate and partition.rate.fixed else truth.locus_values["rate"][row]
            for row, partition in enumerate(partitions_of(problem))
        ]
    )


def _true_hyperparameters(problem, scalars, rates):
    timescale, time = problem.timescale, 1.0
    if timescale and timescale.rate:
        time = scalars["clock_rate"] * (1 if timescale.rate_partition is None else rates[timescale.rate_partition])
    elif timescale:
        time = scalars["calibration_1"]
    known = scalars | {"time": time}
    return np.array([known.get(name, typical(prior) if prior else 0.0) for name, prior in hyperpriors(problem).items()])


def _true_site_values(problem, truth):
    values = np.array([[typical(prior) if prior else 0.0 for prior in site_priors(m)] for m in problem.site_models])
    for row, partition in enumerate(partitions_of(problem)):
        for column, name in enumerate(site_value_names(problem.site_models[partition.site_model])):
            if name:
                values[partition.site_model, column] = truth.locus_values[name][row]
    return values
