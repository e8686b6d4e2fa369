"""Which of our numbers answers each of the paper's claims, and which others are pinned."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats

from chemosense.claims.results import Result, results, tiny_p
from chemosense.estimate import Estimate
from chemosense.evaluation.intervals import mean_of, proportion
from chemosense.evaluation.nulls import chance_level
from chemosense.evaluation.screens import accuracy_interval
from chemosense.studies import claims as shared
from chemosense.studies.claims import compared
from chemosense.studies.staunton import arithmetic
from chemosense.studies.staunton.analysis import AZAGUANINE, CYTOCHALASIN, NAMED, Analysis
from chemosense.studies.staunton.protocol import counts_of

_TISSUES = ("Ovarian", "CNS")
_RULES = ("small_class_by_sd", "few_classed", "narrow_gap", "few_training", "few_tested")


def choose_compounds(a: Analysis) -> Iterator[Result]:
    reasons, n_selected = Counter(a.left_out.values()), len(a.drugs) - len(a.failed_rule)
    yield from results("compounds", selected=n_selected, run=len(a.tasks), possible_genes=a.X.shape[1])
    yield from results("compounds", **{rule: n for rule in _RULES if (n := reasons[str(a.p.refusal(rule))])})
    splits = [task.splits[0] for task in a.tasks if task.by_tissue]
    for name, sets in zip(("training", "test"), zip(*splits, strict=True), strict=False):
        yield Result(f"staunton.smallest_{name}_set", min(map(len, sets)), a.evidence)
        yield Result(f"staunton.largest_{name}_set", max(map(len, sets)), a.evidence)
    if a.panel.name == "nci60":
        n = a.panel.samples["tissue"].value_counts()
        yield from results("staunton", "original", lines=sum(n), tissues=len(n))
        yield from results("staunton", "original", smallest_tissue=min(n), largest_tissue=max(n))
        if AZAGUANINE in a.drugs:
            yield from results("staunton", "partial", azaguanine_selected=float(AZAGUANINE not in a.left_out))


def screen(a: Analysis) -> Iterator[Result]:
    accuracy, genes = a.accuracies["accuracy"], a.accuracies["genes"]
    yield Result("staunton.better_than_coin", a.mean_accuracy, a.evidence, compounds=len(a.tasks))
    yield Result("staunton.some_no_better", (accuracy <= 0.5 + 1e-9).mean(), a.evidence)
    yield from results("staunton", a.evidence, fewest_genes=genes.min(), most_genes=genes.max())
    yield Result("screen.families", len(set(a.resampler.family)))
    if (path := a.featured_path) is not None:
        row = a.accuracies.loc[a.featured]
        yield from results("featured", **row[["right", "tested", "accuracy", "genes"]])
        yield from results("featured", worst_size=path["score"].min(), best_size=path["score"].max())


def coin_flips(a: Analysis) -> Iterator[Result]:
    for name, ours in a.summaries.items():
        others = shared.other_readings(a, "") if name == "significant_share" and a.reports_share else ()
        yield Result(f"staunton.{name}", ours, a.evidence, a.chance(name), len(a.tasks), readings=others)
    good = a.accuracies.query("significant")["accuracy"]
    yield Result("staunton.significant_count", len(good), a.evidence)
    yield Result("coins.significant", a.by_coin["significant_share"].mean() * len(a.tasks))
    yield Result("coins.median", chance_level(a.by_coin["median_accuracy"].to_numpy()))
    if len(good):
        yield Result("staunton.lowest_significant_accuracy", good.min(), a.evidence)
        yield Result("staunton.highest_significant_accuracy", good.max(), a.evidence)
    if a.ks_p is not None:
        yield tiny_p("staunton.ks_p", a.ks_p, a.evidence)
    yield from (Result(f"staunton.accuracy_and_{name}", x, a.evidence) for name, x in a.correlates.items())


def named_classifiers(a: Analysis) -> Iterator[Result]:
    for drug, k in a.named.items():
        name, row, held = NAMED[drug], a.accuracies.loc[k], a.assessment.held_out[k]
        yield Result(f"staunton.{name}_genes", row["genes"], "partial")
        yield Result(f"staunton.{name}_accuracy", accuracy_interval(a.counts[k]), "partial")
        yield tiny_p(f"named.{name}_p", row["p"])
        if drug == CYTOCHALASIN:
            task, tissue = a.tasks[k], a.panel.samples["tissue"]
            z = (a.response[drug] - a.response[drug].mean()) / a.response[drug].std()
            numbers: dict[str, Any] = {x.lower(): mean_of(z[tissue == x].dropna()) for x in _TISSUES}
            numbers["tissues_in_training"] = sum(tissue.iloc[task.rows[task.training]].isin(_TISSUES))
            numbers["test_lines"] = row["tested"]
            if len(held.rankings[0]) >= a.n_listed:
                numbers["accuracy_30"] = accuracy_interval(counts_of(held.at(a.n_listed - 1)))
            yield from (Result(f"staunton.{name}_{key}", x, "partial") for key, x in numbers.items())


def cytoskeleton(a: Analysis) -> Iterator[Result]:
    if not a.named:
        return
    on_array, variable = a.cytoskeleton
    array, usual = next(iter(on_array.values())), next(t.members / t.background for t in variable.values())
    yield Result("staunton.array_cytoskeleton", proportion(array.members, array.background), "substitute")
    yield Result("cytoskeleton.variable_genes", usual)
    for drug, name in NAMED.items():
        if (test := on_array.get(drug)) and test.listed:
            # The share in a list drawn by chance from the genes that could be chosen.
            chance = Estimate(usual, *np.divide(stats.binom.interval(0.95, test.listed, usual), test.listed))
            yield Result(f"staunton.{name}_cytoskeleton_genes", test.hits, "substitute")
            share = proportion(test.hits, test.listed)
            yield Result(f"staunton.{name}_cytoskeleton", share, "substitute", chance)
            yield Result(f"staunton.{name}_enrichment", test.fold, "substitute")
            yield Result(f"cytoskeleton.{name}_over_variable_genes", variable[drug].fold)
    table = a.cytoskeleton_table
    if len(others := table[~table["drug"].isin(a.named)].filter(like="p_") <= a.p.alpha):
        yield Result("staunton.others_cytoskeleton", others["p_array"].mean(), "substitute")
        yield Result("cytoskeleton.others_over_variable_genes", others["p_variable_genes"].sum())


def printed_tails(a: Analysis) -> list[Result]:
    return results("staunton", "arithmetic", **arithmetic.sums())


def shuffles(a: Analysis) -> Iterator[Result]:
    if a.nulls:
        real = a.shuffled["observed"].loc[0]
        yield from results("shuffles.observed", **real[["significant_share", "mean_accuracy"]])
    for way, test in a.screen_tests.items():
        levels = {name: chance_level(a.shuffled[way][name].to_numpy()) for name in a.shuffled[way]}
        yield from results(f"shuffles.{way}", **levels, p=test.p)
    if a.ks_rejects:
        yield Result("shuffles.ks_rejects", a.ks_rejects)


def baselines(a: Analysis) -> Iterator[Result]:
    yield from compared("baselines", a.screen_baselines)
    yield Result("baselines.lopsided", a.n_lopsided)
    yield from results("baselines.lead_over", **a.leads)
    yield from results("unseen_tissues", **(a.unseen_tissues or {}))
