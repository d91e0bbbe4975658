"""That the benchmarks measure what they say. No test here depends on how fast anything is."""

import json
import sys

import numpy as np
import pytest
from scipy.signal import lfilter

from benchmarks.__main__ import main
from benchmarks.process import Failure, measure
from benchmarks.speed import Speed, assess
from benchmarks.tables import Results, markdown
from benchmarks.workloads import RECIPES, Recipe, obtain
from starbeast_py.trees import TreeSample


def test_peak_memory_is_the_commands_own():
    ballast = np.ones(40_000_000)
    small = measure([sys.executable, "-c", "print('done')"])
    large = measure([sys.executable, "-c", "held = b'x' * 200_000_000"])
    assert small.output.strip() == "done"
    assert small.peak_mb < 60 < 200 < large.peak_mb < ballast.nbytes / 1e6


def test_a_failing_command_is_not_a_measurement():
    with pytest.raises(Failure, match="status 1: broken"):
        measure([sys.executable, "-c", "raise SystemExit('broken')"])


def test_the_ess_of_an_autoregressive_age_and_of_a_clade_that_changed_once():
    count = 40_000
    roots = 100 + lfilter([1], [1, -0.9], np.random.default_rng(1).standard_normal(count))
    parents = np.where(np.arange(count)[:, None] < 10, [3, 3, 4, 4, -1], [3, 4, 3, 4, -1]).astype(np.int32)
    sample = TreeSample(("A", "B", "C"), np.arange(count), parents, np.outer(roots, [0, 0, 0, 0.5, 1]))
    sizes, means = assess(sample, [("scalar", "tree_length", ()), ("clade", "AB", ("A", "B"))])
    assert sizes == pytest.approx({"tree_length": count * 0.1 / 1.9, "AB": 1}, rel=0.15)
    assert means["tree_length"] == pytest.approx(2.5 * roots.mean())


def test_independent_draws_of_a_likely_clade_all_count_though_few_are_changes():
    count = 10_000
    present = np.random.default_rng(1).random(count) < 0.9
    parents = np.where(present[:, None], [3, 3, 4, 4, -1], [3, 4, 3, 4, -1]).astype(np.int32)
    sample = TreeSample(("A", "B", "C"), np.arange(count), parents, np.tile([0, 0, 0, 0.5, 1], (count, 1)))
    sizes, _ = assess(sample, [("clade", "AB", ("A", "B"))])
    assert sizes["AB"] == pytest.approx(count, rel=0.15)


def test_the_table_compares_rates_and_marks_those_not_to_trust():
    ours = Speed({"a": 200, "b": 900, "c": 950}, {}, 1000, 2.0, 1.0, 100)
    theirs = Speed({"a": 20, "b": 300, "c": 400}, {}, 1000, 10.0, 1.0, 10)
    table = markdown([Results("w", "3, 6, 5", {"jc69": ours, "BPP": theirs})])
    assert "| w | 3, 6, 5 | jc69 | 100 | >450 | 200 | ~50, >15 | 5.0 | 100 |" in table
    assert "| BPP | ~2.00 | 30.0 |" in table


def test_a_folder_brings_its_own_priors(shared, tmp_path):
    workload = obtain(str(shared / "workloads" / "gopher"), {}, tmp_path)
    assert {"--root-prior=invgamma(3,0.04)", "--theta-prior=invgamma(3,0.01)"} <= set(workload.arguments("jc69"))
    assert len(workload.dataset.alignments) == 7


def test_every_measure_on_a_tiny_workload_and_one_that_is_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(RECIPES, "tiny", Recipe(species=3, individuals=2, loci=2, sites=100))
    status = main(["tiny", "tinny", "--model", "jc69", "--seconds", "3", "--json", str(tmp_path / "all.json")])
    tiny, _ = json.loads((tmp_path / "all.json").read_text())
    assert tiny["failures"] == []
    assert {"root_age", "tree_length", "theta A"} <= tiny["speeds"]["jc69"]["sizes"].keys()
    assert tiny["convergence"]["jc69"]["converged"]
    assert [stage["name"] for stage in tiny["stages"]] == ["simulate", "read", "summarize", "report"]
    assert status == 1
    assert "tinny is neither a workload nor a path" in capsys.readouterr().out
