"""The table of moves."""

from dataclasses import dataclass

BACTRIAN = 0.4
"""The acceptance rate that tuning aims at for a Bactrian step."""

OTHER = 0.25
"""And for a step that also picks a branch, and may find none."""


@dataclass(frozen=True)
class Move:
    """`weight` is proposals per target: in each cycle of the count phase, or with `once`, in each round.

    A step with a `target` is tuned, up to `most`; with `by_node`, a factor on it for each node is.
    """

    name: str
    acts_on: tuple[str, ...]
    weight: float
    step: float | None = None
    target: float | None = BACTRIAN
    most: float = 10.0
    once: bool = False
    by_node: bool = False


MOVES = (
    # Advice on slow ages and thetas must not name this one: a weight that the user gives it also sets the cycles.
    Move("gene_regraft", ("gene_tree",), 0.1, 1.0, OTHER),
    Move("gene_draw", ("gene_tree", "age", "theta"), 0.9),
    Move("gene_reroot", ("gene_tree", "root_age"), 4),
    Move("coalescent_draw", ("gene_tree",), 1, once=True),
    Move("locus_rate", ("rate",), 1, 2.0),
    Move("theta_gibbs", ("theta",), 1),
    Move("theta_scale", ("theta",), 1, 2.0),
    Move("theta_mean", ("theta_mean",), 1, 0.5),
    Move("stretch", ("age", "root_age", "tree_length"), 1, 0.2, by_node=True),
    Move("root_stretch", ("age", "root_age", "tree_length"), 1, 0.3),
    Move("root_coalescence", ("theta", "root_age"), 1, 0.2),
    Move("root_exchange", ("age", "root_age", "theta"), 1, 0.2),
    Move("pair_stretch", ("age", "root_age"), 1, 0.2, by_node=True),
    Move("tree_scale", ("age", "root_age", "tree_length"), 1, 0.1),
    Move("up_down", ("age", "theta", "rate", "root_age", "tree_length", "theta_mean"), 1, 0.1),
    Move("birth_rate", ("birth_rate",), 1, 0.8),
    Move("turnover", ("turnover",), 1, 0.3, most=0.7),
    Move("time_scale", ("clock_rate",), 1, 0.3),
    Move("branch_rate", ("age", "clock_sd"), 2, 2.0),
    Move("constant_distance", ("age", "root_age", "tree_length"), 2, 0.2, most=1.0),
    Move("clock_up_down", ("age", "root_age", "tree_length"), 1, 0.1),
    Move("clock_sd", ("clock_sd",), 2, 0.3),
    Move("clock_spread", ("clock_sd",), 4, 0.3),
    Move("rate_sd", ("rate_sd",), 1, 0.3),
    Move("rate_spread", ("rate_sd",), 0.5, 0.3),
    Move("age_map", ("age", "root_age", "tree_length"), 0.2, 0.2, most=1.0),
    Move("interchange", ("topology",), 0.5, 1.0, None),
    Move("annealed_interchange", ("topology",), 0.02, 0.5, None),
    Move("subtree_slide", ("gene_tree", "topology"), 0.05, 2.0, None, once=True),
    Move("wilson_balding", ("gene_tree", "topology"), 0.04, 1.0, None, once=True),
    Move("guided_regraft", ("gene_tree", "topology"), 0.18, 1.0, None, once=True),
    Move("lifting_regraft", ("gene_tree", "topology"), 0.03, 1.0, None, once=True),
    Move("exchangeability", ("site_model",), 0.25, 1.5, once=True),
    Move("frequencies", ("site_model",), 0.1, 2.0, once=True),
    Move("frequency_draw", ("site_model",), 0.15, once=True),
    Move("gamma_shape", ("site_model",), 0.25, 1.5, once=True),
    Move("invariant", ("site_model",), 0.25, 1.0, once=True),
    Move("phase", ("gene_tree", "theta"), 2, once=True),
    Move("rephase", ("gene_tree", "theta"), 8, 1.0, None, once=True),
    Move("tip_swap", ("gene_tree",), 0.05, once=True),
)

MOVE_NAMES = tuple(move.name for move in MOVES)
