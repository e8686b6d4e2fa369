"""Plain matrices, as people and programs save them."""

import csv
import datetime
import gzip
import tracemalloc
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pandas.testing import assert_frame_equal

from chemosense import read_expression
from chemosense.data.tables import limits, matrix
from chemosense.errors import InputError

SAVED = {
    "genes in rows": lambda table: table.T.to_csv(),
    "genes in columns": lambda table: table.to_csv(),
    "tabs": lambda table: table.T.to_csv(sep="\t"),
    "decimal commas": lambda table: table.T.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda table: table.T.to_csv(decimal=","),
    "three decimals after commas": lambda table: table.T.to_csv(sep=";", decimal=",", float_format="%.3f"),
    "every cell quoted": lambda table: table.T.to_csv(quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda table: table.T.to_csv().replace(",", ", "),
    "exponents": lambda table: table.T.to_csv(float_format="%+.6E"),
    "typographic minus": lambda table: table.T.to_csv().replace(",-", ",−"),
    "Excel's UTF-8": lambda table: "\ufeff" + table.T.to_csv(lineterminator="\r\n"),
    "old Mac lines": lambda table: table.T.to_csv(lineterminator="\r"),
    "titles": lambda table: "Étude 3, lung\nExported:,Monday\n,,,,,,,,\n" + table.T.to_csv(),
    "comments": lambda table: "# made by a pipeline, with options\n" * 70 + table.T.to_csv(sep="\t"),
    "group names above": lambda table: ",a,a,a,a,b,b,b,b\n" + table.T.to_csv(),
    "tissues below": lambda table: table.T.to_csv().replace("\n", "\ntissue" + ",lung" * 8 + "\n", 1),
    "empty rows": lambda table: table.T.to_csv().replace("\nKRAS", "\n\n,,,,,,,,\nKRAS") + ",,,,,,,,\n\n",
    "trailing commas": lambda table: table.T.to_csv().replace("\n", ",\n"),
    "totals and a footnote": lambda table: table.T.to_csv() + "Total" + ",9" * 8 + "\n* normalised\n",
    "R's write.table": lambda table: table.T.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "row numbers": lambda table: table.T.reset_index().to_csv(),
    "row numbers after a filter": lambda table: table.T.reset_index().rename(lambda at: 3 * at + 2).to_csv(),
    "annotation": lambda table: table.T.assign(Length=900, chr=7, note='a, "b"\nc', why="kinase").to_csv(),
    "names last": lambda table: table.T.assign(Symbol=table.columns).to_csv(index=False),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way, expression, save):
    assert_frame_equal(read_expression(save("x.csv", SAVED[way](expression))), expression)


@pytest.mark.parametrize("turn", [False, True])
def test_binary_formats_and_frames(turn, expression, tmp_path, save):
    table = expression.T if turn else expression
    table.to_parquet(tmp_path / "x.parquet")
    table.reset_index().to_parquet(tmp_path / "flat.parquet")
    table.to_excel(tmp_path / "x.XLSX", startrow=2, startcol=1, engine="openpyxl")
    save("x.tsv.gz", gzip.compress(table.to_csv(sep="\t").encode()))
    for source in [*tmp_path.iterdir(), table, table.reset_index(), table.astype(str)]:
        assert_frame_equal(found := read_expression(source), expression)
        found.iloc[0, 0] = 0  # Arrow's buffers would be read-only.


@given(
    arrays(float, (7, 4), elements=st.floats(-1e12, 1e12) | st.just(np.nan)),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ",")]),
    st.sampled_from(["", "NA", "n/a", "#N/A", "null", "-", "."]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_floats_come_back_exactly(tmp_path_factory, values, marks, missing, quoting):
    table = pd.DataFrame(
        np.vstack([values, [0.25] * 4]), pd.Index(list("pqrstuvw"), name="gene"), list("ABCD")
    )
    path = tmp_path_factory.mktemp("floats") / "x.txt"
    table.to_csv(path, sep=marks[0], decimal=marks[1], na_rep=missing, quoting=quoting)
    np.testing.assert_array_equal(read_expression(path), table.T)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('gene,A,B\nX,"1,234",56\n', [1234, 56]),
        ("gene;A;B\nX;1.234,5;1.000\n", [1234.5, 1000]),
        ("gene;A;B\nX;1\u00a0234,5;2\n", [1234.5, 2]),
        ("gene;A;B\n" + "".join(f"G{n};0;0\n" for n in range(200)) + "X;1,234;0,5\n", [1.234, 0.5]),
    ],
)
def test_thousands_and_decimals(text, expected, save):
    assert read_expression(save("x.csv", text))["X"].tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("gene,A,B\n", "no rows"),
        ("X,1.5,2.5\nY,1.5,2.5\n", "no header"),
        ("gene;A;B\nX;1.234;56\n", "decimal or a number of thousands"),
        ("gene,A,B\nX,1,2\nY,3,oops\n", "'oops' in row 'Y', column 'B'"),
        ("gene,A,B\nX,1,2\nY,3,E5\n", "'E5' in row 'Y'"),
        ("gene,A,B\nX,1,2\nY,3,-Inf\n", "log of zero"),
        ("gene,A,B\nX,1,2\nY,3,4\nZ,3", "'Z' has fewer cells"),
        ("gene,A,B\nX,1,2\nY,3,4\nZ,3,4,5\n", "'Z' has more cells"),
        ('gene,A,B\nV,1,2\nW,1,2\n"X,1,2\nY,3,4\nZ,5,6\n', "quotation mark"),
        ("gene,A,\nX,1,2\nY,3,4\n", "no name"),
        ("gene,sample,value\nX,A,1\nX,B,2\nY,A,3\nY,B,4\n", "Pivot"),
        ("gene,Zoë\nX,1\n".encode("cp1252"), "CSV UTF-8"),
        ("gene\tA\nX\t1\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_bad_files_name_their_fault(text, message, save):
    with pytest.raises(InputError, match=message):
        read_expression(save("x.csv", text))


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet", "x.csv.gz", "x.zip", "x.gct", "x.res"])
def test_a_file_that_is_not_what_its_name_says(name, save):
    with pytest.raises(InputError, match=name):
        read_expression(save(name, "gene,A\nX,1\n"))


def test_a_misspelt_path_offers_the_nearest_file(save):
    with pytest.raises(InputError, match=r"Did you mean 'expression\.csv'"):
        read_expression(save("expression.csv", "").with_name("expresion.csv"))


def test_an_unclear_orientation_stops_until_it_is_settled(save):
    path = save("x.csv", ",u,v,w\np,1,2,3\nq,4,5,6\n")
    with pytest.raises(InputError, match="genes_in"):
        read_expression(path)
    assert read_expression(path, genes_in="rows").index.tolist() == ["u", "v", "w"]
    assert read_expression(path, genes_in="columns").index.tolist() == ["p", "q"]


def test_names_outrank_a_corner_left_behind_by_transposing(expression):
    assert_frame_equal(read_expression(expression.rename_axis("gene")), expression)


def test_repeats_are_averaged_and_dates_restored(save):
    rows = "EGFR,1,NA\n2-Sep,5,5\nEGFR,3,4\n1-Mar,6,6\n1-Mar,7,7\n,8,8\n__no_feature,9,9\n"
    table = read_expression(save("x.csv", "gene,A,B\n" + rows))
    assert table.loc["A"].to_dict() == {"EGFR": 2, "SEPT2": 5, "1-Mar": 6, "1-Mar (2)": 7}
    assert table.loc["B", "EGFR"] == 4
    assert "2-Sep → SEPT2" in " ".join(table.attrs["notes"])


def test_a_workbook_keeps_numeric_ids_and_restores_date_cells(tmp_path):
    genes = pd.Index(["EGFR", datetime.datetime(2024, 9, 7)], name="gene", dtype=object)
    pd.DataFrame([[1.5, 2], [3, "n/a"]], genes, [5637, "0123"]).to_excel(tmp_path / "x.xlsx")
    table = read_expression(tmp_path / "x.xlsx")
    assert (table.index.tolist(), table.columns.tolist()) == (["5637", "0123"], ["EGFR", "SEPT7"])
    np.testing.assert_array_equal(table, [[1.5, 3], [2, np.nan]])


def test_several_sheets_need_a_choice_but_a_read_me_does_not(expression, tmp_path):
    for names in (["Read me", "RNA"], ["old", "RNA"]):
        with pd.ExcelWriter(tmp_path / f"{names[0]}.xlsx") as book:
            (expression + 1).to_excel(book, sheet_name=names[0])
            expression.to_excel(book, sheet_name=names[1])
    assert_frame_equal(read_expression(tmp_path / "Read me.xlsx"), expression)
    assert_frame_equal(read_expression(tmp_path / "old.xlsx", sheet="rna"), expression)
    with pytest.raises(InputError, match=r"'old', 'RNA'.*`sheet`"):
        read_expression(tmp_path / "old.xlsx")


def test_a_frame_is_neither_changed_nor_shared(expression):
    before = expression.copy()
    table = read_expression(expression)
    table.iloc[0, 0] = -1
    assert_frame_equal(expression, before)


NAMES = st.sampled_from(["A", "NA", "0123", " B c", '"D,1"', '"E;2"', '"F ""x"""', '"G', "", "é"])
CELLS = st.sampled_from(["1", "-2.5e3", " 7", '"8"', "", "NA"] * 9 + ["ND", "x", "1,5", "1;5", '"', "inf"])


@settings(max_examples=100)
@given(
    st.lists(st.tuples(NAMES, st.lists(CELLS, min_size=3, max_size=3)), min_size=1, max_size=3),
    st.sampled_from(",;\t"),
    st.sampled_from(["", "\n", "\n\n", "\n* A footnote\n", "\nTP53,1"]),
)
def test_a_wide_table_is_read_or_refused_as_a_narrow_one_is(tmp_path, rows, separator, ending):
    lines = [["gene", "a", "b", "c"], *([f"G{k}", "1", "2", "3"] for k in range(60))]
    lines += [[name, *cells] for name, cells in rows]
    (path := tmp_path / "x.csv").write_text("\n".join(map(separator.join, lines)) + ending, encoding="utf-8")

    def outcome(wide):
        with mock.patch.object(matrix, "_WIDE", wide):
            try:
                table = read_expression(path)
            except InputError as error:
                return str(error)
        return table.to_csv(), table.attrs

    assert outcome(wide=1) == outcome(wide=1000)


def test_a_wide_table_is_held_in_memory_once(tmp_path):
    row = ",".join(["1.5", "NA", "", "7"] * 1000)
    header = ",".join(f"ZNF{k}" for k in range(4000))
    (tmp_path / "x.csv").write_text(f"sample,{header}\n" + "".join(f'"S{k}",{row}\n' for k in range(2500)))
    tracemalloc.start()
    table = read_expression(tmp_path / "x.csv")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_equal(table.iloc[-1, -4:].to_numpy(), [1.5, np.nan, np.nan, 7])
    assert peak < 1.8 * table.size * 8


def test_parquet_of_hundreds_of_columns_keeps_their_order_and_its_index(tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 250))
    genes = pd.Index([f"ZNF{k}" for k in range(250)], name="gene")
    table = pd.DataFrame(values, pd.Index(["S1", "S2", "S3"], name="sample"), genes)
    table.to_parquet(tmp_path / "x.parquet")
    assert_frame_equal(read_expression(tmp_path / "x.parquet"), table)


def test_limits(save):
    limits.check_matrix("x.csv", 60_000, 2_000)
    too_wide = "gene" + ",a" * 300_000 + "\nX" + ",1" * 300_000 + "\n"
    too_long = "gene,A\n" + "X,1\n" * 300_000
    for path in save("w.csv", too_wide), save("l.csv", too_long), save("x.gct", "#1.2\n60000\t9000\n"):
        with pytest.raises(InputError, match="too large"):
            read_expression(path)


@pytest.mark.parametrize(
    ("top", "filler", "message"),
    [
        (b"gene,A\nTP53,1\n", b"\n", "millions of blank lines"),
        (b"gene,A\n" + b"TP53,1\n" * 100, b"\r\n", "millions of blank lines"),
        (b"#1.2\n", b" \n", "millions of blank lines"),
        (b"!Series_title\tx\n", b"!" * 999 + b"\n", "too large.*unpacked"),
    ],
    ids=["near the top", "further down", "GCT", "not blank"],
)
def test_a_gzip_that_unpacks_without_end_is_refused(tmp_path, monkeypatch, top, filler, message):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    monkeypatch.setattr(limits, "MAX_BLANK_BYTES", 10**5)
    (tmp_path / "x.gz").write_bytes(gzip.compress(top + filler * (4 * 10**6 // len(filler))))
    with pytest.raises(InputError, match=message):
        read_expression(tmp_path / "x.gz")
