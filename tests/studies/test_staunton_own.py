"""Staunton's study on a user's tables. The tables are simulated, with the signal planted or absent."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from chemosense.studies.staunton.classifiers import classify, profiles_of

from chemosense.errors import InputError
from chemosense.figures import checks
from chemosense.figures import staunton as figures
from chemosense.sections import Section
from chemosense.studies import opening
from chemosense.studies import staunton as study


def tables(n=30, n_drugs=1, effect=2.0, intensity=False, gaps=0.0):
    rng = np.random.default_rng(0)
    names = pd.Index([f"line{k}" for k in range(n)], name="sample")
    response = pd.DataFrame(rng.normal(size=(n, n_drugs)), names).add_prefix("drug")
    logs = rng.normal(9, 1, (n, 120))
    logs[:, :10] += effect * response[["drug0"]].to_numpy()
    logs[rng.random(logs.shape) < gaps] = np.nan
    return {
        "expression": pd.DataFrame(2**logs if intensity else logs, names).add_prefix("G"),
        "expression_scale": "intensity" if intensity else "log",
        "response": response,
        "response_scale": "linear",
        "sensitive": "high",
    }


def with_tissues(given, n_tissues):
    names = given["response"].index
    tissues = [f"tissue{k % n_tissues}" for k in range(len(names))]
    return given | {"samples": pd.DataFrame({"tissue": tissues}, names)}


def choose(given, **options):
    p = study.Parameters(**{"max_genes": 20, "n_permutations": 19, "n_coin_flips": 50} | given | options)
    return study.choose_compounds(opening.load(p), p), p


def notebook(given, **options):
    """Every section, in the notebook's order."""
    chosen, p = choose(given, **options)
    screened = study.screen(chosen, p)
    coins = study.coin_flips(screened, p)
    shuffled, rivals = study.shuffles(screened, coins, p), study.baselines(screened, p)
    made = [chosen, screened, coins, shuffled, rivals, study.printed_tails(coins, p)]
    others = "correlates one_classifier named_classifiers cytoskeleton unseen_tissues readings stability"
    made += [getattr(study, name)(screened, p) for name in others.split()]
    made += [study.new_samples(chosen, p), study.answer(screened, shuffled, rivals, p)]
    made += [study.what_holds_up(screened, coins, shuffled, rivals, p)]
    for section in made:
        assert not isinstance(section, Section) or "nan" not in section.text.replace("%", " ").split()
    return {section.name: section for section in made}


def test_noise_gives_p_values_that_are_not_small():
    answer = notebook(tables(18, n_drugs=12, effect=0), n_permutations=9)["answer"]
    assert 0.35 < answer["signals"]["p"].mean() < 0.8
    assert "no evidence of a signal" in answer.text


def test_a_planted_signal_is_found():
    made = notebook(tables())
    assert "drug0: the profiles predict response better than chance" in made["answer"].text
    best = made["screen"]["ranked_genes"].head(5)
    assert set(best["gene"]) <= {f"G{k}" for k in range(10)}
    assert (best["weight"] > 0).all()


def test_a_lone_signal_among_many_drugs_is_not_lost_to_the_floor_of_p():
    signals = notebook(tables(n_drugs=4))["answer"]["signals"]
    assert signals.loc[signals["q"] <= 0.05, "drug"].tolist() == ["drug0"]


def test_a_line_tested_in_every_round_is_one_trial():
    chosen, p = choose(tables())
    screened = study.screen(chosen, p)
    assert screened["predictions"]["times_tested"].tolist() == [5] * 20
    assert screened["accuracies"].loc[0, ["tested", "right", "p"]].tolist() == [
        20,
        20,
        pytest.approx(0.5**20),
    ]
    # No call is wrong, and still the interval admits that twenty lines are few.
    assert 0.8 < screened.mean_accuracy.low < 0.9


@pytest.mark.parametrize("refilter", [False, True])
@pytest.mark.parametrize("split", ["tissue", "random"])
def test_a_held_out_class_never_changes_its_call(split, refilter):
    given = with_tissues(tables(48, effect=0.5, intensity=True, gaps=0.03), 4)
    chosen, p = choose(given, split=split, refilter=refilter)
    [compound], profiles = chosen.design.compounds, chosen.design.profiles
    before = classify(profiles, compound, p)
    for k in (0, 7):
        classes = compound.classes.copy()
        classes[before.rows[k]] = 1 - classes[before.rows[k]]
        assert classify(profiles, replace(compound, classes=classes), p).votes[k] == before.votes[k]
    classes = compound.classes.copy()
    classes[compound.splits[0][0]] = 1 - classes[compound.splits[0][0]]
    assert (classify(profiles, replace(compound, classes=classes), p).votes != before.votes).any()


@pytest.mark.parametrize(("must_pass", "n_pairs"), [("all", 1), ("all", 0), ("any", 1), ("any", 0)])
def test_dropping_genes_that_cannot_pass_changes_nothing(must_pass, n_pairs):
    given = with_tissues(tables(48, intensity=True), 4)
    given["expression"].iloc[:, 80:] = given["expression"].iloc[:, 80:] ** np.linspace(0.4, 0.8, 40)
    chosen, p = choose(given, must_pass=must_pass, n_pairs=n_pairs)
    [compound], block = chosen.design.compounds, chosen.lines.blocks["transcripts"]
    every = profiles_of(block, p.but(fold_change=1, span=0))
    assert len(chosen.design.profiles.genes) < len(every.genes) == 120
    ours, theirs = (classify(profiles, compound, p) for profiles in (chosen.design.profiles, every))
    np.testing.assert_allclose(ours.votes, theirs.votes, rtol=1e-12)


def test_replicates_are_one_line_in_every_fold_and_test():
    single = tables(effect=0.3)
    tripled = single | {
        name: pd.concat([single[name].rename(index=lambda line, k=k: f"{line}{k}") for k in "abc"])
        for name in ("expression", "response")
    }
    names = tripled["response"].index
    tripled["samples"] = pd.DataFrame({"group": names.str[:-1]}, names)
    one, three = notebook(single), notebook(tripled)
    pd.testing.assert_frame_equal(one["screen"]["accuracies"], three["screen"]["accuracies"])
    pd.testing.assert_frame_equal(one["answer"]["signals"], three["answer"]["signals"])
    calls = three["screen"]["predictions"]
    assert set(calls["sample"]) <= set(names)
    assert calls.groupby("group")["score"].agg(["size", "nunique"]).eq([3, 1]).all(axis=None)


@pytest.mark.parametrize(
    ("n", "n_tissues", "by_tissue"), [(48, 4, True), (48, 2, False), (18, 4, False), (150, 3, False)]
)
def test_the_split_is_by_tissue_only_where_that_leaves_enough(n, n_tissues, by_tissue):
    chosen, _ = choose(with_tissues(tables(n), n_tissues))
    assert chosen.design.compounds[0].by_tissue == by_tissue
    assert ("departs from the paper" in chosen.text) != by_tissue


def test_a_signal_that_is_only_tissue_is_said_to_be():
    given = with_tissues(tables(40, effect=0), 2)
    blood = np.arange(40) % 2
    given["response"]["drug0"] += 3 * blood
    given["expression"].iloc[:, :20] += 3 * blood[:, None]
    assert "may be no more than tissue" in notebook(given)["answer"].text


def two_classes():
    given = tables(26)
    labels = (given["response"] > 0.2).replace({True: "responder", False: "non-responder"})
    return given | {"response": labels, "response_scale": None, "sensitive": "responder"}


def dim_arrays():
    given = tables(intensity=True)
    return given | {"expression": given["expression"] ** 0.5}


@pytest.mark.parametrize(
    "given",
    [
        tables(12),
        two_classes(),
        dim_arrays(),
        with_tissues(tables(48, intensity=True, gaps=0.05), 4),
        tables(240),
    ],
    ids=["twelve samples", "two classes", "dim arrays", "intensities with gaps", "ten inner folds"],
)
def test_awkward_tables_run_through_and_predict_new_samples(given):
    new = given["expression"].add_prefix("new ", axis=0)
    made = notebook(given, n_permutations=0, new_expression=new)
    assert made["screen"].mean_accuracy.value > 0.7
    assert "not tested against chance" in made["answer"].text
    classed = made["choose_compounds"]["example_classes"].query("`class` != 'intermediate'")
    calls = made["new_samples"]["new_predictions"].set_index("sample")
    assert np.mean(calls.loc["new " + classed["sample"], "predicted"].to_numpy() == classed["class"]) > 0.8


def test_a_new_sample_gets_the_same_call_alone_as_in_a_batch():
    given = tables(intensity=True)
    new = given["expression"].iloc[:4, 5:].add_prefix("new ", axis=0) * 1.05
    batch, alone = (study.new_samples(*choose(given, new_expression=part)) for part in (new, new.head(1)))
    pd.testing.assert_frame_equal(batch["new_predictions"].head(1), alone["new_predictions"])


def test_a_drug_with_too_few_lines_is_left_out_with_its_reason():
    given = tables(n_drugs=2)
    given["response"].iloc[8:, 1] = np.nan
    chosen, _ = choose(given)
    assert [compound.name for compound in chosen.design.compounds] == ["drug0"]
    assert "drug1 has 4 sensitive and 4 resistant" in chosen.text
    with pytest.raises(InputError, match=r"No drug can be analysed.*Add lines"):
        choose(given, drugs="drug1")
    with pytest.raises(InputError, match="Set `split` to auto"):
        choose(given, split="tissue")


def test_many_drugs_are_drawn_with_alt_text():
    made = notebook(with_tissues(tables(48, n_drugs=22), 5), n_permutations=2)
    coins, close_up = made["coin_flips"], made["one_classifier"]
    assert len(made["answer"]["signals"]) == 22
    pictures = [
        figures.scheme(),
        figures.classes(made["choose_compounds"]["example_classes"], "response"),
        figures.accuracies(coins["against_coins"], coins["coin_accuracies"]),
        figures.accuracy_by_size(close_up["accuracy_by_size"]),
        figures.heat_map(close_up["top_genes"]),
        checks.comparison(made["baselines"]["baselines"], "Baselines", "accuracy"),
    ]
    assert all(picture.alt and picture.png().startswith(b"\x89PNG") for picture in pictures)
