"""The joint learner's time and memory, and how they grow with the genes."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd

from benchmarks.harness import timed, write_page
from benchmarks.joint_accuracy import joint_sealed_scores
from benchmarks.real import real_problem
from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.joint import fit_joint


def resized(problem: Problem, n_genes: int, n_terms: int) -> Problem:
    """Some of the genes; or, for more than there are, simulated copies with noise added."""
    rng = np.random.default_rng(0)
    genes = np.resize(rng.permutation(len(problem.sealed)), n_genes)
    profiles, sealed = problem.profiles[genes], problem.sealed[genes]
    profiles[len(problem.sealed) :] += rng.normal(0, 0.3, profiles[len(problem.sealed) :].shape)
    labels = problem.labels[:, genes]
    terms = np.flatnonzero(labels[:, ~sealed].any(axis=1))[:n_terms]
    return replace(
        problem,
        profiles=profiles,
        labels=labels[terms],
        sealed=sealed,
        term_ids=[problem.term_ids[t] for t in terms],
    )


def measure(problem: Problem, whole: bool) -> dict:
    work, start = fit_joint if whole else joint_sealed_scores, time.process_time()
    wall, _ = timed(lambda: work(problem))
    return {
        "screen": f"{len(problem.sealed):,} genes",
        "terms": len(problem.term_ids),
        "wall_s": wall,
        "cpu_s": time.process_time() - start,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }


def main() -> None:
    problem = real_problem("aml_crispr", seed=1).problem
    n_terms, n_genes = problem.labels.shape
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        whole = [fresh.submit(measure, resized(problem, n, n_terms), True) for n in (n_genes // 10, n_genes)]
        beyond = [fresh.submit(measure, resized(problem, n, 100), False) for n in (n_genes, 10 * n_genes)]
    write_page(
        "joint_speed",
        "The joint learner's speed",
        "Each row is a new process. `cpu_s` is summed over threads. `peak_gb` is an upper bound: it includes "
        "the libraries, and is never below the peak of the process that read the data.",
        "## All terms of `aml_crispr`: the sealed test, thresholds and every out-of-fold score",
        pd.DataFrame(row.result() for row in whole),
        "## Beyond a genome: the sealed test alone, on one thread",
        "The larger screen is simulated, from noisy copies of the real genes.",
        pd.DataFrame(row.result() for row in beyond),
    )


if __name__ == "__main__":
    main()
