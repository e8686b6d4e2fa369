"""The layouts, scales and directions of a response."""

import numpy as np
import pandas as pd
import pytest

from chemosense.data.tables.own import own_panel
from chemosense.errors import InputError

POTENCIES = [10.0, 2.5, 1.0, 0.5, 0.01, 0.2, 0.1, 1250.5]
FRACTIONS = [0.9, 0.8, 0.7, 0.95, 0.3, 0.6, 0.5, 0.99]
LOGS = [2.5, 1.0, 0.0, -0.5, -4.0, -1.5, -2.0, 7.0]


@pytest.fixture
def respond(expression):
    def respond(heading, values, sensitive="low", **options):
        return own_panel(expression, pd.DataFrame({heading: values}, expression.index), sensitive, **options)

    return respond


def long(table):
    columns = {"Compound": "Erlotinib", "Cell Line": table.index, "IC50 (uM)": table.iloc[:, 0], "SD": 0.1}
    return pd.DataFrame(columns)


SAVED = {
    "wide": lambda table: table.to_csv(),
    "reversed": lambda table: table[::-1].to_csv(),
    "drugs in rows": lambda table: table.T.assign(target="EGFR").to_csv(),
    "long": lambda table: long(table).to_csv(index=False),
    "long, repeated": lambda table: pd.concat([long(table)] * 2).to_csv(index=False),
    "European": lambda table: table.to_csv(sep=";", decimal=",").replace("1250,5", "1.250,5"),
    "titles": lambda table: "Screen 4, March\n\n" + table.to_csv() + "Mean,158\n",
    "units row": lambda table: table.to_csv().replace(" (µM)\n", "\n,µM\n"),
    "mixed units": lambda table: table.to_csv().replace(",0.01", ",10 nM"),
    "censored": lambda table: table.to_csv().replace(",10.0", ",>10").replace(",0.01", ",< 0.01 µM"),
    "other columns": lambda table: table.assign(Passage=range(8), notes="ok", AUC=FRACTIONS).to_csv(),
    "replicate columns": lambda table: pd.concat(
        [(table * 2).add_suffix(" rep 1"), (table / 2).add_suffix(" rep 2")], axis=1
    ).to_csv(),
    "other spellings": lambda table: table.to_csv().replace("NCI-H", "h").replace("PC-9", "pc 9"),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_layout_gives_the_same_response(way, expression, ic50, save):
    panel = own_panel(expression, save("screen.csv", SAVED[way](ic50)), "low")
    assert panel.response.columns.tolist() == ["Erlotinib"]
    assert panel.response.index.tolist() == expression.index.tolist()
    np.testing.assert_allclose(panel.response["Erlotinib"], -np.log10(POTENCIES), atol=1e-12)
    assert panel.response_units == "−log10 IC50 (µM)"


@pytest.mark.parametrize(
    ("heading", "values", "sensitive", "scale", "expected"),
    [
        ("x", POTENCIES, "low", "log10", -np.log10(POTENCIES)),
        ("IC50", FRACTIONS, "low", "log10", -np.log10(FRACTIONS)),
        ("ln IC50", FRACTIONS, "low", "ln", np.negative(FRACTIONS)),
        ("log10(IC50)", LOGS, "low", "log10", np.negative(LOGS)),
        ("IC50", LOGS, "low", "linear", np.negative(LOGS)),
        ("pIC50", np.add(LOGS, 7) / 2, "high", "log10", np.add(LOGS, 7) / 2),
        ("AUC", POTENCIES, "LOW", "linear", np.negative(POTENCIES)),
        ("x", FRACTIONS, "low", "linear", np.negative(FRACTIONS)),
        ("Erlotinib 10 µM", FRACTIONS, "low", "linear", np.negative(FRACTIONS)),
        ("x", [f"{at}%" for at in range(8)], "low", "linear", -np.arange(8)),
        ("ActArea", POTENCIES, "high", "linear", POTENCIES),
    ],
)
def test_evident_scales(heading, values, sensitive, scale, expected, respond):
    panel = respond(heading, values, sensitive)
    assert panel.response_scale == scale
    np.testing.assert_allclose(panel.response.iloc[:, 0], expected)


def test_a_column_headed_drug_may_hold_the_response(expression, respond):
    assert respond("drug", [0, 1] * 4, "high").response["drug"].tolist() == [0, 1] * 4
    both = pd.DataFrame({"drug": LOGS, "Erlotinib": LOGS}, expression.index)
    assert own_panel(expression, both, "high").response.columns.tolist() == ["drug", "Erlotinib"]


def test_an_unclear_scale_stops_until_it_is_settled(respond):
    values = np.arange(8) + 1.5
    with pytest.raises(InputError, match="response_scale"):
        respond("x", values)
    np.testing.assert_allclose(respond("x", values, response_scale="ln").response["x"], -values)
    np.testing.assert_allclose(
        respond("x", values, response_scale="concentration").response["x"], -np.log10(values)
    )


def test_repeats_are_averaged_as_logs_and_gaps_stay_missing(expression, ic50):
    table = pd.concat([ic50, ic50.iloc[:1] * 100]).assign(**{"Other IC50": [-999, "ND", *range(1, 7), None]})
    response = own_panel(expression, table, "low").response
    assert response.loc["A549", "Erlotinib"] == pytest.approx(-2)
    assert response["Other"].isna().tolist() == [True] * 2 + [False] * 6


@pytest.mark.parametrize(
    ("first", "second", "sensitive"),
    [
        ("Sensitive", "resistant", "high"),
        ("Sensitive", "resistant", "low"),
        ("S", "R", "S"),
        ("R", "NR", "high"),
        ("responder", "Non-responder", "responder"),
        (1, 0, "high"),
        (0, 1, "low"),
        (0, 1, 0),
        (True, False, "high"),
        ("yes", "no", "high"),
        ("early", "late", "Early"),
    ],
)
def test_classes(first, second, sensitive, respond):
    panel = respond("drug A", [first, second] * 4, sensitive)
    assert panel.response_scale == "classes"
    assert panel.response["drug A"].tolist() == [1, 0] * 4


@pytest.mark.parametrize(
    ("values", "sensitive", "message"),
    [
        (POTENCIES, None, "Set `sensitive`"),
        (POTENCIES, "lower", "must be 'low'"),
        (["sensitive", "resistant"] * 4, "resistant", "'sensitive' is the sensitive class"),
        (["early", "late"] * 4, "high", "label of the sensitive class"),
        (["early", "late"] * 4, "erly", "Did you mean 'early'"),
        (["CR", "PR", "SD", "PD"] * 2, "CR", "4 classes"),
        (["resistant"] * 8, "high", "only one class"),
        ([10] * 8, "low", "Every response"),
        ([*POTENCIES[:7], "approx 3"], "low", "'approx 3' for 'SK-MES-1'"),
        ([*POTENCIES[:7], 0], "low", "cannot be a concentration"),
        ([*POTENCIES[:4], *[np.nan] * 4], "low", "Too few samples"),
    ],
)
def test_refusals(values, sensitive, message, respond):
    with pytest.raises(InputError, match=message):
        respond("IC50", values, sensitive)


def test_layouts_that_cannot_be_read_safely(expression, ic50, save):
    with pytest.raises(InputError, match="more cells"):
        own_panel(expression, save("x.csv", ic50.to_csv().replace(".", ",")), "low")
    with pytest.raises(InputError, match="no header"):
        own_panel(expression, save("x.csv", (ic50 > 1).to_csv(header=False)), "low")
    with pytest.raises(InputError, match="no rows of samples"):
        own_panel(expression, save("x.csv", "line,IC50\nMean,2.5\n"), "low")
    with pytest.raises(InputError, match="swapped"):
        own_panel(ic50, expression, "low")
    with pytest.raises(InputError, match="not ndarray"):
        own_panel(expression.to_numpy(), ic50.iloc[:, 0], "low")
    with pytest.raises(InputError, match="differ in 'dose'"):
        own_panel(expression, pd.concat([long(ic50).assign(dose=dose) for dose in (1, 2)]), "low")


def test_sds_follow_the_response_to_its_scale(expression, ic50):
    sd = (ic50 / 10).set_axis(["Erlotinib SD"], axis=1)[:0:-1]
    found = own_panel(expression, ic50, "low", response_sd=sd).response_sd["Erlotinib"]
    np.testing.assert_allclose(found, [np.nan] + [0.1 / np.log(10)] * 7)
    as_it_stands = own_panel(expression, ic50, "low", response_sd=sd, response_scale="linear").response_sd
    np.testing.assert_allclose(as_it_stands["Erlotinib"].iloc[1:], np.divide(POTENCIES[1:], 10))
