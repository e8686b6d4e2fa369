"""New samples against a training panel. Other platforms are simulated by shifting real profiles."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import zscore

from chemosense.data.gdsc import gdsc
from chemosense.data.tables.cohort import new_cohort
from chemosense.data.tables.own import own_panel
from chemosense.data.tables.platforms import Reference
from chemosense.errors import InputError


@pytest.fixture(scope="module")
def lung():
    panel = gdsc()
    return panel.blocks["transcripts"].values[panel.samples["lineage"] == "lung_NSCLC"].iloc[:52, ::12]


def trained_on(table, **options):
    response = pd.DataFrame({"AUC": np.linspace(0, 1, 40)}, table.index[:40])
    return Reference.of(own_panel(table[:40], response, "low", **options).blocks["transcripts"])


def elsewhere(table):
    return table + np.random.default_rng(0).normal(6, 1, table.shape[1])


@pytest.mark.parametrize(
    ("scale", "convert"),
    [
        ("log", lambda table: table),
        ("counts", lambda table: (2 ** (2 * table + 6)).round()),
        ("tpm", lambda table: 2 ** (2 * table + 3)),
        ("intensity", lambda table: 2 ** (2 * table + 7)),
    ],
)
def test_a_sample_is_the_same_alone_as_in_a_batch(scale, convert, lung):
    table = convert(lung)
    panel = trained_on(table, expression_scale=scale)
    batch = new_cohort(panel, table[40:].T)
    assert not batch.centred
    for line in table.index[40:44]:
        np.testing.assert_array_equal(new_cohort(panel, table.loc[[line]]).values, batch.values.loc[[line]])


def test_genes_match_by_name_and_absent_ones_are_left_out(lung):
    new = lung[40:42].iloc[:, :9:-1].rename(columns=str.lower).assign(EXTRA=1.0)
    cohort = new_cohort(trained_on(lung), new)
    assert_frame_equal(cohort.values, lung[40:42].iloc[:, 10:], check_names=False)


@pytest.mark.parametrize(
    "convert",
    [
        elsewhere,
        lambda table: table + 0.5,
        lambda table: table + np.random.default_rng(0).normal(0, 0.5, table.shape[1]),
        lambda table: table * 2.4 - table.mean() * 1.4,
        lambda table: 2 ** (2 * table + 9),
    ],
)
def test_another_platform_gets_the_training_mean_and_spread(convert, lung):
    cohort = new_cohort(trained_on(lung), convert(lung[40:]))
    assert cohort.centred
    expected = zscore(lung[40:], ddof=1) * lung[:40].std().to_numpy() + lung[:40].mean().to_numpy()
    np.testing.assert_allclose(cohort.values, expected, atol=1e-12)


def test_a_gene_that_another_platform_does_not_see_gets_the_training_mean(lung):
    gene = lung.columns[0]
    cohort = new_cohort(trained_on(lung), elsewhere(lung[40:]).assign(**{gene: 0.1}))
    np.testing.assert_allclose(cohort.values[gene], lung[gene][:40].mean())


@pytest.mark.parametrize("tissue", ["Haematopoietic and Lymphoid", "Skin"])
def test_another_tissue_is_left_as_it_is(tissue, lung):
    panel = gdsc()
    new = panel.blocks["transcripts"].values.loc[panel.samples["tissue"] == tissue, lung.columns][:30]
    np.testing.assert_array_equal(new_cohort(trained_on(lung), new).values, new)


def test_the_training_platform_without_its_logs(lung):
    logs = 2 * lung + 8
    np.testing.assert_allclose(new_cohort(trained_on(logs), 2 ** logs[40:41]).values, logs[40:41])


def test_genes_are_found_under_their_aliases(lung):
    known = lung.rename(columns={lung.columns[0]: "ZEB1", lung.columns[1]: "RBM35A"})
    new = known[40:].rename(columns={"ZEB1": "TCF8", "RBM35A": "ESRP1"})
    assert_frame_equal(new_cohort(trained_on(known), new).values, known[40:], check_names=False)


def test_counts_keep_their_scale_when_genes_are_absent_or_added(lung):
    counts = (2 ** (lung + 9)).round()
    training = trained_on(counts, expression_scale="counts")
    whole, fewer = (new_cohort(training, new).values for new in (counts[40:], counts[40:].iloc[:, ::2]))
    assert abs((fewer - whole).mean(axis=None)) < 0.05
    assert_frame_equal(new_cohort(training, counts[40:].assign(MALAT1X=1e6)).values, whole)


def test_probes_meet_symbols_through_a_map(lung):
    probes = [f"{at}_at" for at in range(lung.shape[1])]
    probe_map = pd.DataFrame({"ID": probes, "Symbol": lung.columns})
    as_probes = lung.set_axis(probes, axis=1)
    new_probes = new_cohort(trained_on(lung), as_probes[40:].T, probe_map=probe_map)
    new_symbols = new_cohort(trained_on(as_probes, probe_map=probe_map), lung[40:].T, probe_map=probe_map)
    np.testing.assert_array_equal(new_probes.values, lung[40:])
    np.testing.assert_array_equal(new_symbols.values, lung[40:])


@pytest.mark.parametrize("change", [lambda new: new, elsewhere])
def test_a_cohort_is_the_same_when_taken_in_parts(change, lung, monkeypatch):
    whole = new_cohort(trained_on(lung), change(lung[40:]))
    monkeypatch.setattr("chemosense.data.tables.platforms._VALUES_AT_ONCE", 1000)
    in_parts = new_cohort(trained_on(lung), change(lung[40:]))
    assert_frame_equal(in_parts.values, whole.values)
    assert in_parts.notes == whole.notes


def test_a_built_in_panel():
    panel = gdsc()
    known = panel.blocks["transcripts"].values
    cohort = new_cohort(Reference.of(panel.blocks["transcripts"].subset(known.index[:100])), known[100:103])
    assert_frame_equal(cohort.values, known[100:103], check_names=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda new: elsewhere(new[:5]), "at least 10 samples"),
        (lambda new: new.iloc[:, :30], "Too few genes"),
        (lambda new: new.add_prefix("x_"), "shares no names|Too few genes"),
        (lambda new: new / 50 + 7, "cannot be reconciled"),
        (lambda new: pd.concat([new[:2], elsewhere(new[2:])]), "`platform`"),
        (lambda new: pd.concat([new[:8], elsewhere(new[8:])]), "`platform`"),
    ],
)
def test_refusals(change, message, lung):
    with pytest.raises(InputError, match=message):
        new_cohort(trained_on(lung), change(lung[40:]))


def test_platform_overrides_the_comparison(lung):
    panel = trained_on(lung)
    assert new_cohort(panel, lung[40:], platform="other").centred
    assert not new_cohort(panel, elsewhere(lung[40:41]), platform="same").centred


def test_what_could_change_the_predictions_is_a_doubt(lung):
    panel = trained_on(lung)
    assert new_cohort(panel, lung[40:]).doubts == ()
    assert "change with the cohort" in new_cohort(panel, elsewhere(lung[40:])).doubts[0]
    assert "only these are used" in new_cohort(panel, lung[40:].iloc[:, ::3]).doubts[0]


@pytest.mark.parametrize("header", [["ID", "Gene Symbol"], ["probe", "gene"], ["affy", "hgnc"]])
def test_the_map_of_the_new_samples_is_not_needed_for_training_on_symbols(header, lung):
    probes = [f"{at}_at" for at in range(lung.shape[1])]
    probe_map = pd.DataFrame(zip(probes, lung.columns, strict=True), columns=header)
    training = trained_on(lung, probe_map=probe_map)
    assert training.genes["symbol"].tolist() == lung.columns.tolist()
    cohort = new_cohort(training, lung[40:].set_axis(probes, axis=1).T, probe_map=probe_map)
    np.testing.assert_array_equal(cohort.values, lung[40:])


@pytest.mark.parametrize(
    ("probe_map", "message"),
    [
        ({"ID": ["1_at"], "symbol": ["EGFR"]}, "No column .* holds the probes"),
        ({"gene": ["ENSG0"], "hgnc": ["EGFR"]}, "under 'gene', but no other column of symbols"),
    ],
)
def test_a_map_that_gives_no_symbols_is_refused_for_its_fault(probe_map, message, lung):
    ids = [f"ENSG{at}" for at in range(lung.shape[1])]
    with pytest.raises(InputError, match=message):
        trained_on(lung.set_axis(ids, axis=1), probe_map=pd.DataFrame(probe_map))
