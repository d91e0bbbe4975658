"""Effective samples per CPU second, measured in one way for every program, and the time that a whole run takes."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.process import STARBEAST, Failure, measure
from benchmarks.workloads import Workload, as_arguments
from starbeast_py import load
from starbeast_py.summaries.clades import Clades
from starbeast_py.summaries.mixing import ess
from starbeast_py.summaries.quantities import trace_of
from starbeast_py.summaries.results import Kind
from starbeast_py.trees import TreeSample

Key = tuple[Kind, str, tuple[str, ...]]

MOST_STARTS = 10
FEW_CHANGES = 10
"""A trace with fewer has a flattering ESS, and counts one draw for each change."""


@dataclass(frozen=True)
class Speed:
    """Each quantity's ESS and mean in `draws` samples, which took `cpu_seconds` after `warmup_cpu_seconds`."""

    sizes: dict[str, float]
    means: dict[str, float]
    draws: int
    cpu_seconds: float
    warmup_cpu_seconds: float
    peak_mb: float

    @property
    def slowest(self) -> float:
        return min(self.sizes.values())

    @property
    def median(self) -> float:
        return statistics.median(self.sizes.values())


@dataclass(frozen=True)
class Convergence:
    """A whole command with the default chains, threads and stopping rule, from its start to its report."""

    converged: bool
    seconds: float
    cpu_seconds: float
    peak_mb: float


def quantities(sample: TreeSample, workload: Workload) -> list[Key]:
    """The root age and tree length, the ages of clades over 0.5, and the presence of those from 0.1 to 0.9.

    Also the theta of each species that has two sequences at some locus: BPP samples no others.
    """
    clades = Clades(sample)
    keys: list[Key] = [("scalar", "root_age", ()), ("scalar", "tree_length", ())]
    for species, sequences in workload.dataset.species.items():
        own = set(sequences)
        if any(len(own.intersection(alignment.sequences)) > 1 for alignment in workload.dataset.alignments):
            keys.append(("theta", f"theta {species}", (species,)))
    for clade in np.flatnonzero((clades.supports >= 0.1) & (clades.sizes > 1) & (clades.sizes < clades.tips)).tolist():
        names = clades.names_of(clade)
        if clades.supports[clade] > 0.5:
            keys.append(("age", f"age {','.join(names)}", names))
        if clades.supports[clade] <= 0.9:
            keys.append(("clade", f"clade {','.join(names)}", names))
    return keys


def assess(sample: TreeSample, keys: list[Key]) -> tuple[dict[str, float], dict[str, float]]:
    """Each quantity's ESS (of the logarithm, for thetas) and its mean."""
    if sample.ages is None:
        raise Failure("the sampled trees have no ages")
    clades = Clades(sample)
    lengths = np.where(sample.parents >= 0, np.take_along_axis(sample.ages, sample.parents, axis=1) - sample.ages, 0)
    sizes = {}
    means = {}
    for kind, name, species in keys:
        trace = lengths.sum(axis=1) if name == "tree_length" else trace_of(clades, kind, name, species)
        if trace is None:
            raise Failure(f"the sample has no {name}")
        changes = np.count_nonzero(np.diff(trace))
        size = changes if changes < FEW_CHANGES else ess(np.log(trace) if kind == "theta" else trace)
        sizes[name] = max(float(size), 1.0)
        means[name] = float(trace.mean())
    return sizes, means


def sampling_speed(workload: Workload, model: str, options: dict[str, Any], out: Path) -> tuple[Speed, list[Key]]:
    """One chain on one thread for the `max_time` of `options`, and again until half of that has been sampling."""
    limits = ["--chains=1", "--threads=1", "--target-ess=0", *as_arguments(options)]
    command = [*STARBEAST, "run", *workload.arguments(model), *limits, "--out", out]
    peak_mb = 0.0
    for _ in range(MOST_STARTS):
        peak_mb = max(peak_mb, measure(command, (0, 3)).peak_mb)
        posterior = load(out)
        (chain,) = posterior.chains
        if chain.sampling_cpu_seconds >= options["max_time"] / 2:
            break
        command = [*STARBEAST, "resume", out, f"--max-time={options['max_time']}"]
    else:
        raise Failure(f"too little sampling after warm-up, with a peak of {peak_mb:.0f} MB; raise --seconds")
    (sample,) = posterior.kept()
    keys = quantities(sample, workload)
    sizes, means = assess(sample, keys)
    return Speed(sizes, means, len(sample), chain.sampling_cpu_seconds, chain.warmup_cpu_seconds, peak_mb), keys


def time_to_convergence(workload: Workload, model: str, limit: float, seed: int, out: Path) -> Convergence:
    command = [*STARBEAST, "run", *workload.arguments(model), f"--max-time={limit}", f"--seed={seed}", "--out", out]
    usage = measure(command, (0, 3))
    converged = json.loads((out / "summary.json").read_text(encoding="utf-8"))["converged"]
    return Convergence(converged, usage.seconds, usage.cpu_seconds, usage.peak_mb)
