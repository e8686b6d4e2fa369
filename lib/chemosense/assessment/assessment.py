"""A protocol on some tasks, through every check. Each result is computed when it is first asked for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import nan
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from scipy.stats import false_discovery_control

from chemosense.arrays import Floats, Indices
from chemosense.assessment import stability
from chemosense.assessment.controls import MOST_FEATURED, Controls
from chemosense.assessment.held_out import HeldOut, Measure
from chemosense.assessment.protocol import Model, Protocol
from chemosense.assessment.shuffles import ALPHA, Sequential, Shuffler, Statistic, least_p
from chemosense.assessment.task import Task
from chemosense.estimate import Estimate
from chemosense.evaluation.controls import tissue_alone
from chemosense.evaluation.folds import Split, codes, repeated_k_fold
from chemosense.evaluation.nulls import Test, chance_level
from chemosense.evaluation.seeds import stream

LABEL_FOLDS, LABEL_ROUNDS = 3, 20
"""A label is learnt in folds that are large enough to be scored one by one."""

Role = Literal["headline", "reading", "baseline", "leak"]
Row = tuple[str, str, Role, Estimate]
"""A facet such as a drug, the id of what was scored, its role, and its score."""


def comparison(rows: Iterable[Row]) -> pd.DataFrame:
    """Estimates side by side: a headline with its baselines and leaks, or with its other readings."""
    entries = [(facet, name, role, *estimate) for facet, name, role, estimate in rows]
    return pd.DataFrame(entries, columns=["facet", "id", "role", "value", "low", "high"])


def score_by_genes(tasks: Sequence[Task], fits: Sequence[HeldOut]) -> pd.DataFrame:
    """Each drug's held-out score at each N."""
    paths = zip(tasks, fits, strict=True)
    frames = (pd.DataFrame({"drug": t.drug, "genes": held.sizes, "score": held.by_size}) for t, held in paths)
    return pd.concat(frames, ignore_index=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment:
    """Lists have an entry for each task.

    Attributes
    ----------
    lines : by sample, in the order of the profiles' rows, the name of its replicate group.
    genes : by feature, in the order of the profiles' columns, its symbol.
    labels : any of `tissue`, `batch` and `mutation`, by sample. Each Series is named for what it holds.
    copies : the pairs of samples that were put in one group for being near-copies.
    class_names : what classes 0 and 1 are called.
    """

    protocol: Protocol
    tasks: Sequence[Task]
    lines: pd.Series
    genes: pd.Series
    labels: Mapping[str, pd.Series] = field(default_factory=dict)
    controls: Controls = field(default_factory=Controls)
    copies: Sequence[tuple[str, str]] = ()
    class_names: ArrayLike = ("resistant", "sensitive")

    @property
    def measure(self) -> Measure:
        """How the predictions are scored."""
        return self.protocol.measure(self.tasks[0])

    @property
    def featured(self) -> range:
        """The positions of the drugs that get figures and the slower checks."""
        return range(min(len(self.tasks), MOST_FEATURED))

    def subset(self, positions: Sequence[int] | Indices, controls: Controls | None = None) -> Self:
        """The assessment of some of the tasks, perhaps under other controls. It keeps their predictions."""
        part = replace(self, tasks=[self.tasks[k] for k in positions], controls=controls or self.controls)
        vars(part)["held_out"] = [self.held_out[k] for k in positions]
        return part

    # Predictions

    @cached_property
    def held_out(self) -> list[HeldOut]:
        """The cross-validation of each task."""
        return self.controls.each(type(self.protocol).fit, self.protocol, self.tasks, "Cross-validating")

    @cached_property
    def models(self) -> list[Model]:
        """The final model of each task."""
        return [self.protocol.train(task) for task in self.tasks]

    def predicted(self, scores: Floats) -> np.ndarray:
        """Scores as predictions: a response as it is, and a margin as the name of a class."""
        return np.take(self.class_names, scores > 0) if self.tasks[0].classes else scores

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each held-out sample of each drug."""
        return pd.concat(map(self._predictions, self.tasks, self.held_out), ignore_index=True)

    def _predictions(self, task: Task, held: HeldOut) -> pd.DataFrame:
        rows, first_call = task.rows[held.tested], np.unique(held.sample, return_index=True)[1]
        times = held.times_tested[held.tested]
        table = {
            "sample": self.lines.index[rows],
            "drug": task.drug,
            "observed": self.predicted(held.observed),
            "predicted": self.predicted(held.scores),
            "score": held.scores,
            "group": self.lines.to_numpy()[rows],
            "times_tested": times,
            "fold": held.fold[first_call] + 1,
            "genes": np.bincount(held.sample, held.n_genes[held.fold])[held.tested] / times,
        }
        return pd.DataFrame(table | {name: x[held.fold[first_call]] for name, x in held.by_fold.items()})

    # Chance

    def shuffler(self, within: str | None = None) -> Shuffler:
        """What deals the profiles to other samples: always within batch, and if asked within a label too."""
        known = [codes(self.labels[name]) for name in ("batch", within) if name and name in self.labels]
        strata = np.unique(known, axis=1, return_inverse=True)[1].ravel() if known else None
        label = "Shuffling" if within is None else f"Shuffling within {within}"
        return Shuffler(self.controls, codes(self.lines), strata, label)

    def null(self, statistic: Statistic, within: str | None = None, n: int | None = None) -> Floats:
        """Shuffles × tasks × the numbers of any statistic."""
        return self.shuffler(within).null(
            statistic, self.protocol, self.tasks, n or self.controls.n_permutations
        )

    def _tests(self, name: str, within: str | None) -> list[dict[str, Test]]:
        found: list[dict[str, Test]] = [{} for _ in self.tasks]
        if not self.controls.n_permutations or (within and within not in self.labels):
            return found
        n_searched = self.controls.n_searched if len(self.protocol.sizes) > 1 else 0
        quickest = self.protocol.quickest()
        jobs = [(self.protocol if k < n_searched else quickest, task) for k, task in enumerate(self.tasks)]
        shuffled = Sequential(self.shuffler(within), jobs, [held.score for held in self.held_out])
        tests = shuffled.tests(n_searched)
        for k, test in (tests if within else shuffled.lengthened(tests)).items():
            found[k][name] = test
            if k < n_searched:
                best, null = self.held_out[k].by_size.max(), shuffled.nulls[k][: self.controls.n_permutations]
                found[k][f"best_size_{name}"] = Test.of(best, null[:, 1], least_p(self.tasks[k]))
        return found

    @cached_property
    def against_chance(self) -> list[dict[str, Test]]:
        """The permutation test, by the id `chance`, and that of the best N, `best_size_chance`.

        A test is absent if there are no shuffles, or if batch leaves nothing to shuffle.
        """
        return self._tests("chance", None)

    @cached_property
    def shuffles(self) -> list[dict[str, Test]]:
        """Those, and the same within tissue: `tissue` and `best_size_tissue`."""
        within = self._tests("tissue", "tissue")
        return [free | more for free, more in zip(self.against_chance, within, strict=True)]

    @cached_property
    def estimates(self) -> list[Estimate]:
        """Each held-out score, with its interval."""
        return list(map(self.interval, self.tasks, self.held_out))

    def interval(self, task: Task, held: HeldOut) -> Estimate:
        """The score of any predictions for one of these drugs, with an interval as its shuffles widen it."""
        test = self.against_chance[[each.drug for each in self.tasks].index(task.drug)].get("chance")
        return self.controls.interval(task, held, test.null if test else None)

    # Baselines and leaks

    @cached_property
    def random_genes(self) -> list[list[HeldOut]]:
        """The fit on each draw of random genes."""
        job = partial(self.controls.random_genes, patience=self.controls.patience(len(self.tasks)))
        return self.controls.each(job, self.protocol, self.tasks, "Random genes", self.held_out)

    @cached_property
    def against_random(self) -> list[Test | None]:
        """Each score among those of random genes; None where the model uses every gene."""
        patience = self.controls.patience(len(self.tasks))
        return [
            Test.of(real.score, [draw.score for draw in draws], patience=patience) if draws else None
            for real, draws in zip(self.held_out, self.random_genes, strict=True)
        ]

    @cached_property
    def leaks(self) -> list[HeldOut]:
        """The fit on genes that were ranked once, on all samples."""
        return self.controls.each(
            Protocol.leak, self.protocol, self.tasks, "Leaking on purpose", self.held_out
        )

    def label_alone(self, k: int, label: str | None, splits: Sequence[Split] = ()) -> HeldOut:
        """The k-th task's calls from the training majority or mean of a label, or for None of all samples."""
        task, rng = self.tasks[k], stream(self.controls.seed, "label alone", self.tasks[k].drug)
        splits = splits or repeated_k_fold(task.y, LABEL_FOLDS, rng, task.groups, LABEL_ROUNDS)
        known = np.zeros(len(task.y)) if label is None else self.labels[label].to_numpy()[task.rows]
        return HeldOut.of(task, tissue_alone(task.y, known, splits, classifies=task.classes), self.measure)

    @cached_property
    def baselines(self) -> pd.DataFrame:
        """A `comparison` of each featured drug with its baselines and two leaks."""
        return comparison(row for k in self.featured for row in self._baselines(k))

    def _baselines(self, k: int) -> Iterator[Row]:
        drug, held, random = self.tasks[k].drug, self.held_out[k], self.against_random[k]
        yield drug, "as_run", "headline", self.estimates[k]
        if random:
            yield drug, "random_genes", "baseline", chance_level(random.null)
        for label in (*self.labels, None):
            yield (
                drug,
                label or "constant",
                "baseline",
                Estimate(self.label_alone(k, label).score_within_folds),
            )
        if len(held.sizes) > 1:
            yield drug, "hindsight", "leak", self.interval(self.tasks[k], held.with_hindsight())
        used = {frozenset(ranking[:n]) for ranking, n in zip(held.rankings, held.n_genes, strict=True)}
        if len(held.rankings) == 1 or len(used) > 1:  # Else nothing is chosen.
            yield drug, "ranked_outside", "leak", self.interval(self.tasks[k], self.subset([k]).leaks[0])

    @cached_property
    def signals(self) -> pd.DataFrame:
        """For each drug, its score beside chance, random genes and tissue. NaN marks a check not made."""
        table = pd.DataFrame([self._signal(k) for k in range(len(self.tasks))])
        tested = table["p"].notna()
        table["q"] = nan
        table.loc[tested, "q"] = false_discovery_control(table.loc[tested, "p"]).round(12)
        return table

    def _signal(self, k: int) -> dict[str, object]:
        chance, tissue, random = *map(self.shuffles[k].get, ("chance", "tissue")), self.against_random[k]
        reported = self.labels.keys() & {"tissue", "batch"}
        alone = {name: self.label_alone(k, name).score_within_folds for name in reported}
        return {
            "drug": self.tasks[k].drug,
            "measure": self.measure.name,
            "lines": len(set(self.held_out[k].line[self.held_out[k].tested])),
            **dict(zip(("score", "low", "high"), self.estimates[k], strict=True)),
            "chance": chance.null.mean() if chance else nan,
            "p": chance.p if chance else nan,
            "random_genes": random.null.mean() if random else nan,
            "p_random": random.p if random else nan,
            "tissue": alone.get("tissue", nan),
            "p_within_tissue": tissue.p if tissue else nan,
            "batch": alone.get("batch", nan),
        }

    def detectable(self, k: int) -> float:
        """The lowest score at which four runs in five would find the k-th drug, were it the only signal."""
        null, margin = self.against_chance[k]["chance"].null, ndtri(1 - ALPHA / len(self.tasks)) + ndtri(0.8)
        n = len(self.tasks[k].lines)  # However alike a few shuffles are, n samples have their sampling error.
        if self.tasks[k].classes:
            return float(null.mean() + margin * max(null.std(), 0.5 / np.sqrt(n)))
        z = np.arctanh(null.clip(-0.999, 0.999))
        return float(np.tanh(max(z.mean(), 0) + margin * max(z.std(), 1 / np.sqrt(n - 3))))

    # Stability

    @cached_property
    def gene_labels(self) -> list[str]:
        """Names for people to read, which tell two probes of one gene apart."""
        return [str(name) if symbol == name else f"{symbol} ({name})" for name, symbol in self.genes.items()]

    def selections(self, k: int, n_best: int) -> list[Indices]:
        """The best features in each of the k-th task's fits."""
        return stability.selections(self.protocol, self.tasks[k], self.held_out[k], n_best)

    @cached_property
    def sample_errors(self) -> pd.DataFrame:
        """Who is missed: over every drug where N is chosen in training, else over the first's values of N."""
        fixed = self.protocol.n_genes is not None
        pairs = zip(self.tasks[: 1 if fixed else None], self.held_out, strict=False)
        calls = [stability.class_calls(task, held, every_size=fixed) for task, held in pairs]
        return stability.sample_errors(pd.concat(calls), self.lines.index)
