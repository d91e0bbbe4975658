"""How many proposals of each move a round makes, chosen in warm-up from counted work and from the traces."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from starbeast_py.draws import Operator
from starbeast_py.sampler.engine import engine
from starbeast_py.sampler.focus import Focus, find_efforts, find_focus
from starbeast_py.sampler.moves import BACTRIAN, MOVES, Move
from starbeast_py.sampler.tuning import Tuning

# The schedule is reviewed after 15, 30, 60, ... rounds. The last review also sets the focus, from the rounds after the
# start has been forgotten. It comes once these hold enough autocorrelation times, or at a limit on work or rounds.
_FIRST_REVIEW, _FORGOTTEN, _LAST_REVIEW = 15, 60, 1920
_ENOUGH_TIMES = 25
GLANCE = 5  # rounds between looks at the loci; it divides the round of every review
_CHEAP_WORK, _MOST_WORK = 2e9, 20e9
_CHEAP_TIMES = 250  # wanted while rounds are cheap: a chain that has yet to leave its first mode looks fast

# Shares of work, relative to the gene moves and tallies of the count phase
_INTERCHANGE_SHARE = 0.4
_ANNEALING_SHARE = 0.03
_AGE_MAP_SHARE = 0.2
_STRETCH_SHARE = 0.12
_REPHASE_SHARE = 10  # of one cycle, in a round
_FIRST_CYCLES, _MOST_CYCLES = 2, 32
_CYCLES_UNTUNED = 6
_CYCLES_AT_PAR = 3.3  # where the pruning phase costs as much as a cycle
_MOST_IN_A_CYCLE = 4.0
_ANNEALING_STEPS = 10
_LOCI_AT_FULL_REACH = 16  # with more, the branches in doubt get shorter as the root of their number

_KIND = {move.name: engine.Kind[move.name.upper()] for move in MOVES}
_DEFAULT = {move.name: move.weight for move in MOVES}
_BY_NODE = [move for move in MOVES if move.by_node]
_SAVED = ["weight", "step", "accepted", "rejected", "work", "proposed", "adjustments"]
_WATCHED = ("watched_parents", "watched_values", "watched_likelihoods")
_GENE_MOVES = ("gene_regraft", "gene_draw")
_FAR_REGRAFTS = ("wilson_balding", "guided_regraft", "lifting_regraft")
_INTERCHANGES = ("interchange", "annealed_interchange")
_STRETCHES = ("stretch", "pair_stretch", "root_stretch", "root_exchange")


class Schedule:
    """Sets the engine's weights and steps, except those that the user has set."""

    def __init__(self, sampler: "engine.Sampler", species: int, tuning: Tuning) -> None:
        self._sampler = sampler
        self._tuning = tuning
        self._operators = sampler.operators
        self._watched: list[tuple[NDArray[Any], ...]] = []
        self._reviewed = self._operators.copy()
        self.next_review = _FIRST_REVIEW if tuning.enabled else 0
        self.settled_at = _LAST_REVIEW + _FIRST_REVIEW if tuning.enabled else _FORGOTTEN
        self._efforts = np.ones_like(sampler.likelihoods())
        reach = np.sqrt(_LOCI_AT_FULL_REACH / max(len(self._efforts), _LOCI_AT_FULL_REACH))
        for move in MOVES:
            record = self._operators[_KIND[move.name]]
            step = (move.step or 0) * (reach if move.name in _INTERCHANGES else 1)
            record["step"] = tuning.steps.get(move.name, step)
            record["target"] = move.target if self._tunes(move) and not move.by_node else 0
            record["most"] = move.most
        self._nodes = dict(zip(_BY_NODE, np.split(sampler.node_operators, len(_BY_NODE)), strict=True))
        for move, nodes in self._nodes.items():
            nodes["step"], nodes["most"], nodes["target"] = 1, 10, BACTRIAN * self._tunes(move)
        self._set_weights(_FIRST_CYCLES if tuning.enabled else _CYCLES_UNTUNED, {})
        self._set_focus(Focus.even(species))
        sampler.anneal(_ANNEALING_STEPS)

    def watch(self, parents: NDArray[np.int32], values: NDArray[np.float64], rounds: int) -> None:
        """Take the species trees of the latest rounds, with their ages and thetas; `rounds` have now been done."""
        if rounds > _FORGOTTEN:
            likelihoods = self._sampler.likelihoods()[None]
            self._watched.append((parents, values.copy(), likelihoods[: rounds % GLANCE == 0]))
        if rounds < self.next_review:
            return
        self._share_work(rounds if rounds == _FIRST_REVIEW else rounds // 2)
        self._reviewed = self._operators.copy()
        self.next_review *= 2
        spent = self._operators["work"].sum()
        if self._watched:
            parents, values, likelihoods = self._all_watched()
            focus, slowest, trace = find_focus(parents, values)
            times = (rounds - _FORGOTTEN) / slowest
            wanted = _CHEAP_TIMES if spent < _CHEAP_WORK else _ENOUGH_TIMES
            if times > wanted or spent > _MOST_WORK or rounds == _LAST_REVIEW:
                self._set_focus(focus)
                if self._tuning.weights.keys().isdisjoint(_FAR_REGRAFTS):
                    self._set_efforts(find_efforts(likelihoods, trace[GLANCE - 1 :: GLANCE]))
                self._watched = []
                self.next_review = 0
                self.settled_at = rounds + _FIRST_REVIEW

    def freeze(self) -> None:
        self.next_review = 0
        self._watched = []
        self._operators["accepted"] = self._operators["rejected"] = 0

    def report(self) -> list[Operator]:
        operators = self._operators.copy()
        for move, nodes in self._nodes.items():
            operators["step"][_KIND[move.name]] *= np.exp(np.log(nodes["step"]).mean())
        records = [(move, operators[_KIND[move.name]]) for move in MOVES]
        return [_report(move, record) for move, record in records if record["targets"] and record["weight"]]

    def state(self) -> dict[str, NDArray[Any]]:
        """Keyed by the name of each move, so that a release with other moves can read it."""
        state = {key: np.array(records[_SAVED].tolist(), float) for key, records in self._records().items()}
        if self._watched:
            state |= zip(_WATCHED, self._all_watched(), strict=True)
        return state | {
            "focus_pairs": self._focus.pairs,
            "focus_weights": self._focus.weights,
            "focus_tips": self._focus.tips,
            "locus_efforts": self._efforts,
            "next_review": np.array(self.next_review),
            "settled_at": np.array(self.settled_at),
        }

    def restore(self, state: dict[str, NDArray[Any]]) -> None:
        for key, records in self._records().items():
            if key in state:
                records[_SAVED] = [tuple(values) for values in state[key]]
        self._watched = [tuple(state[key] for key in _WATCHED)] if _WATCHED[0] in state else []
        self._set_efforts(state["locus_efforts"])
        self._set_focus(Focus(state["focus_pairs"], state["focus_weights"], state.get("focus_tips", self._focus.tips)))
        self.next_review = int(state["next_review"])
        self.settled_at = int(state["settled_at"])

    def _records(self) -> dict[str, NDArray[Any]]:
        """Views of the operator records, by their keys in a saved state."""
        records = {f"nodes.{move.name}": nodes for move, nodes in self._nodes.items()}
        for kind in list(engine.Kind)[:-1]:
            records[f"move.{kind.name.lower()}"] = self._operators[kind : kind + 1]
            records[f"reviewed.{kind.name.lower()}"] = self._reviewed[kind : kind + 1]
        return records

    def _all_watched(self) -> list[NDArray[Any]]:
        """In one memory order however the rounds were split, since that order decides how sums are rounded."""
        return [np.ascontiguousarray(np.concatenate(arrays)) for arrays in zip(*self._watched, strict=True)]

    def _set_efforts(self, efforts: NDArray[np.float64]) -> None:
        self._efforts = efforts
        self._sampler.favour(efforts)

    def _tunes(self, move: Move) -> bool:
        return bool(move.step and move.target) and move.name not in self._tuning.steps

    def _set_focus(self, focus: Focus) -> None:
        self._focus = focus
        on_genes = min(focus.weights.min(), focus.tips.min()) < 1 and self._tuning.weights.keys().isdisjoint(
            _GENE_MOVES
        )
        self._sampler.focus(focus.pairs, focus.weights, focus.tips, on_genes)

    def _set_weights(self, cycles: float, chosen: dict[str, float]) -> None:
        """`chosen` replaces the weights of the table of moves, and means the same."""
        cycles = self._tuning.weights.get("gene_regraft", cycles)
        self._operators["weight"][engine.Kind.TALLY] = cycles
        for move in MOVES:
            weight = chosen.get(move.name, move.weight) * (1 if move.once else cycles)
            self._operators["weight"][_KIND[move.name]] = self._tuning.weights.get(move.name, weight)

    def _share_work(self, rounds: int) -> None:
        """Give each family of moves its share of the work, by what its proposals have just cost."""
        work, proposed = (self._operators[field] - self._reviewed[field] for field in ("work", "proposed"))
        genes = [_KIND[name] for name in _GENE_MOVES]
        if not proposed[genes].any():
            self._set_weights(_CYCLES_UNTUNED, {})  # with no gene moves there is no work to share
            return
        cycles = self._operators["weight"][[engine.Kind.TALLY, _KIND["gene_regraft"]]].max()
        cycle = work[[*genes, engine.Kind.TALLY]].sum() / rounds / cycles
        costs = self._operators["targets"] * self._operators["work"] / np.maximum(self._operators["proposed"], 1)

        def afforded(share: float, *names: str, most: float = _MOST_IN_A_CYCLE) -> float:
            """The weight at which these moves cost a share of a cycle's gene moves."""
            cost = sum(costs[_KIND[name]] for name in names)
            return min(float(share * cycle / cost), most) if cost else _DEFAULT[names[0]]

        accepted, rejected = self._operators[["accepted", "rejected"]][_KIND["interchange"]]
        doubt = np.clip(accepted / max(accepted + rejected, 1) / 0.02, 0.2, 1)  # a resolved tree needs few
        chosen = dict.fromkeys(_STRETCHES, max(afforded(_STRETCH_SHARE, *_STRETCHES), 0.5)) | {
            "age_map": afforded(_AGE_MAP_SHARE, "age_map"),
            "interchange": afforded(_INTERCHANGE_SHARE * doubt, "interchange"),
            "annealed_interchange": afforded(_ANNEALING_SHARE, "annealed_interchange"),
            "rephase": afforded(_REPHASE_SHARE, "rephase", most=30),
        }
        pruning = work[[engine.Kind.HISTORY, *(_KIND[move.name] for move in MOVES if move.once)]].sum() / rounds
        # If the autocorrelation time is a / cycles + b rounds, the best number grows as the root of the cost ratio.
        cycles = round(_CYCLES_AT_PAR * np.sqrt(pruning / cycle))
        self._set_weights(min(max(cycles, _FIRST_CYCLES), _MOST_CYCLES), chosen)


def _report(move: Move, record: Any) -> Operator:
    accepted, rejected = int(record["accepted"]), int(record["rejected"])
    step, target = (float(record["step"]), move.target) if move.step else (None, None)
    suggested = None
    if step and target and accepted + rejected >= 100:
        rate = accepted / (accepted + rejected)
        wanted = min(step * min(max(rate / target, 0.25), 4), move.most)
        suggested = wanted if abs(rate - target) > 0.15 and not 0.9 < wanted / step < 1.1 else None
    return Operator(move.name, move.acts_on, float(record["weight"]), accepted, rejected, step, target, suggested)
