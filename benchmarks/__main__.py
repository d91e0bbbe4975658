"""Measure ESS per CPU second, time to convergence, peak memory, and the time of everything around sampling."""

import argparse
import json
import platform
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.bpp import bpp_speed
from benchmarks.process import Failure
from benchmarks.speed import sampling_speed, time_to_convergence
from benchmarks.stages import time_stages
from benchmarks.tables import Results, markdown
from benchmarks.workloads import RECIPES, Workload, obtain
from starbeast_py import InputError, __version__
from starbeast_py.chains import allowed_cores

MEASURES = ("speed", "convergence", "stages")
MODELS = ("jc69", "default")
USUAL = ("small", "medium", "deep", "rad")


def main(arguments: Sequence[str] | None = None) -> int:
    """Print the tables. The status is 1 if something could not be measured."""
    parser = _parser()
    asked = parser.parse_args(arguments)
    if asked.bpp and not (asked.bpp.is_file() and "jc69" in asked.model and "speed" in asked.measure):
        parser.error("--bpp needs the path of an executable, the model jc69 and the measure speed")
    if asked.json and asked.json.exists():
        parser.error(f"{asked.json} exists")
    options = {name.replace("-", "_"): value or True for name, _, value in (text.partition("=") for text in asked.set)}
    names = [name for given in asked.workloads for name in (RECIPES if given == "all" else [given])]
    results = [_benchmark(name, options, asked) for name in names]
    print(f"starbeast-py {__version__}, Python {platform.python_version()}, {allowed_cores()} cores\n")
    print(markdown(results))
    if asked.json:
        asked.json.write_text(json.dumps([asdict(each) for each in results], indent=1) + "\n")
    return int(any(each.failures for each in results))


def _parser() -> argparse.ArgumentParser:
    recipes = "\n".join(
        f"  {name:12} {each.species} species of {each.individuals}, {each.loci:,} loci of {each.sites:,} sites, "
        f"root age {each.root:g}, theta {each.theta:g}"
        for name, each in RECIPES.items()
    )
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"simulated workloads:\n{recipes}\n  all          every one of these\n\n"
        "A path is a folder with loci.phy and species.txt, a folder that `simulate` wrote, a TOML file of options, or\n"
        'any input of `run`. A priors.json in the folder, {"theta": [3, 0.01], "root": [3, 0.04]}, sets the shape and\n'
        "scale of the inverse-gamma priors of the model jc69.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("workloads", nargs="*", default=USUAL, help=f"names from below, or paths (default: {' '.join(USUAL)})")
    add("--measure", nargs="+", choices=MEASURES, default=MEASURES, help="(default: all)")
    add("--model", nargs="+", choices=MODELS, default=MODELS, help="jc69 is BPP's model (default: both)")
    add("--seconds", type=float, default=30, help="of each speed run; more if warm-up takes over half (default: 30)")
    add("--limit", type=float, default=120, help="seconds after which a run has not converged (default: 120)")
    add("--bpp", type=lambda path: Path(path).absolute(), metavar="EXECUTABLE", help="time BPP on the jc69 posterior")
    add("--bpp-seconds", type=float, default=300, metavar="SECONDS", help="of BPP's run, roughly (default: 300)")
    add("--set", action="append", default=[], metavar="OPTION=VALUE", help="pass on to `run`, as in species-field=2")
    add("--log-every", type=int, metavar="N", help="in the runs that measure speed (default: chosen in warm-up)")
    add("--seed", type=int, default=1, help="of the runs; the simulated data never change (default: 1)")
    add("--json", type=Path, metavar="FILE", help="a new file for all figures, with every quantity's ESS and mean")
    return parser


@contextmanager
def _step(results: Results, name: str) -> Iterator[None]:
    """Announce a measurement, and let the others go on if it fails."""
    print(f"{results.name}: {name}", file=sys.stderr, flush=True)
    try:
        yield
    except (Failure, InputError) as error:
        results.failures.append(f"{name}: {error}")


def _benchmark(name: str, options: dict[str, Any], asked: argparse.Namespace) -> Results:
    results = Results(Path(name).stem)
    with tempfile.TemporaryDirectory(prefix="starbeast-benchmark-") as folder, _step(results, "data"):
        scratch = Path(folder)
        workload = obtain(name, options, scratch)
        alignments = workload.dataset.alignments
        results.size = (
            f"{len(workload.dataset.species)}, {max(len(each.sequences) for each in alignments)}, {len(alignments):,}"
        )
        for model in asked.model:
            if "speed" in asked.measure:
                _speed(workload, model, asked, scratch, results)
            if "convergence" in asked.measure:
                with _step(results, f"convergence, {model}"):
                    out = scratch / f"run-whole-{model}"
                    results.convergence[model] = time_to_convergence(workload, model, asked.limit, asked.seed, out)
        if "stages" in asked.measure:
            with _step(results, "stages"):
                results.stages += time_stages(workload, _finished_run(workload, asked, scratch), scratch)
    return results


def _speed(workload: Workload, model: str, asked: argparse.Namespace, scratch: Path, results: Results) -> None:
    with _step(results, f"speed, {model}"):
        out = scratch / f"run-timed-{model}"
        options = {"max_time": asked.seconds, "seed": asked.seed, "log_every": asked.log_every}
        results.speeds[model], keys = sampling_speed(workload, model, options, out)
        if asked.bpp and model == "jc69":
            with _step(results, "speed, BPP"):
                start = json.loads((out / "summary.json").read_text(encoding="utf-8"))["summary_trees"]["map"]
                results.speeds["BPP"] = bpp_speed(
                    asked.bpp, workload, start, keys, asked.bpp_seconds, asked.seed, scratch / "bpp"
                )


def _finished_run(workload: Workload, asked: argparse.Namespace, scratch: Path) -> Path:
    """A run to summarise: for choice, one that stopped by the default rule."""
    if not any(scratch.glob("run-*/summary.json")):
        time_to_convergence(workload, asked.model[-1], asked.limit, asked.seed, scratch / "run-whole")
    return max(
        scratch.glob("run-*/summary.json"), key=lambda path: ("whole" in path.parent.name, path.stat().st_mtime)
    ).parent


if __name__ == "__main__":
    sys.exit(main())
