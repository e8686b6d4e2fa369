"""A matrix from any format as samples × features, each of them real and with one name."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chemosense.arrays import Mask
from chemosense.data.names import numbered
from chemosense.data.tables import array_formats, genes, headings, limits, orientation, sources
from chemosense.data.tables.matrix import Matrix, frame_matrix, sheet_matrix, text_matrix
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.numbers import CALLS, MUTATED
from chemosense.data.tables.orientation import GenesIn
from chemosense.data.tables.sources import Source, cell_text
from chemosense.data.tables.workbooks import Sheet, workbook_rows
from chemosense.errors import InputError
from chemosense.wording import count, listed, listing, quote

_NO_GENE = (
    *("", "NA", "N/A", "#N/A", "NaN", "nan", "-", "---", "?", "!series_matrix_table_end"),
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
)
"""No name at all, or the tallies that HTSeq and STAR list among the genes."""
_ALLELES = {"a": 0.0, "b": 1.0, "aa": 0.0, "ab": 1.0, "bb": 2.0, "by": 0.0, "rm": 1.0}
_WORDS = {"markers": MUTATED | _ALLELES, "present_calls": CALLS | MUTATED}
_EDGE = 10
"""How many lines at each end of a table may be annotation, totals or footnotes."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """Measurements on the scale of their file."""

    name: str
    values: pd.DataFrame
    """Samples × features, each with a unique name."""
    samples: pd.DataFrame
    """What else the file says of each sample, under its name there, which replicates may share."""
    features: pd.DataFrame
    """What else the file says of each feature."""
    present: pd.DataFrame | None = None

    def keep_features(self, keep: Mask) -> "Profiles":
        """These profiles, for some of the features."""
        if keep.all():
            return self
        present = None if self.present is None else self.present.loc[:, keep]
        return replace(self, values=self.values.loc[:, keep], features=self.features[keep], present=present)

    def as_annotation(self, names: list[str]) -> "Profiles":
        """These profiles, with some supposed features moved to what is said of the samples."""
        moved = self.values.columns.isin(names)
        cells = {name: list(map(cell_text, column)) for name, column in self.values.loc[:, moved].items()}
        return replace(self.keep_features(~moved), samples=self.samples.assign(**cells))


def read_profiles(
    source: Source | Sequence[Source],
    role: str,
    sheet: Sheet,
    notes: Notes,
    known_samples: Collection[str] = (),
    known_genes: Collection[str] = (),
    genes_in: GenesIn | None = None,
    otherwise: GenesIn | None = None,
) -> Profiles:
    """Read a matrix, or several with the same features.

    Its orientation is `genes_in`; or that of its format; or follows from the names that other tables have,
    or from its looks; or is `otherwise`.
    """
    noun, parts = "marker" if role == "markers" else "gene", []
    for one in source if isinstance(source, list | tuple) and source else [source]:
        matrix, form = _read_matrix(one, role, sheet)
        _check_is_matrix(matrix, known_samples, noun)
        side = (
            genes_in
            or ("rows" if form else orientation.by_shared_names(matrix, known_samples, known_genes))
            or orientation.by_appearance(matrix)
            or otherwise
        )
        if side is None:
            raise _undecided(matrix, sorted(known_samples or known_genes))
        first_note, profiles = len(notes.all), _profiles(matrix, side, noun, notes)
        del matrix  # Each step may copy the values, and two copies at a time are enough.
        profiles = _real_features(profiles, noun, notes)
        parts.append(profiles := _without_repeats(profiles, noun, notes))
        shape = f"{count(len(profiles.samples), 'sample')} and {count(len(profiles.features), noun)}"
        read = f"Read {profiles.name}{form and f' ({form})'}: {shape}, with {noun}s in {side}."
        notes.all.insert(first_note, read)
    return parts[0] if len(parts) == 1 else _stacked(parts, notes)


def _read_matrix(source: Source, role: str, sheet: Sheet) -> tuple[Matrix, str]:
    """The matrix, and its format if that fixes the orientation."""
    name, form = sources.source_name(source, role), sources.file_format(source)
    words = _WORDS.get(role, {})
    if form == "frame":
        return frame_matrix(sources.read_frame(source), name, words), ""
    path = sources.existing_file(source)
    if form == "workbook":
        return sheet_matrix(workbook_rows(path, role, sheet), name, words), ""
    with sources.open_text(path) as handle:
        match form:
            case "GCT":
                return array_formats.read_gct(handle, name, words), form
            case "RES":
                return array_formats.read_res(handle, name), form
            case "GEO series matrix":
                return array_formats.read_series_matrix(handle, path), form
        return text_matrix(handle, path, words), ""


def _check_is_matrix(matrix: Matrix, known_samples: Collection[str], noun: str) -> None:
    header = list(matrix.row_labels)
    if not header or not matrix.columns:
        lacking = "names" if matrix.columns else "numbers"
        raise InputError(f"{matrix.name} has no column of {lacking}. Put names first and values beside them.")
    if len(matrix.columns) < 3 and all(
        headings.find(header, ids) for ids in (headings.GENE, headings.SAMPLE)
    ):
        raise InputError(
            f"{matrix.name} has a row for each pair of a gene and a sample. "
            "Pivot it, so that each gene has one row and each sample one column."
        )
    corner = header[0]
    is_sample = corner in known_samples and headings.heading_key(corner) not in headings.IDENTIFIERS
    if is_sample and len(header) == 1 and all(map(str.isdigit, matrix.row_labels[corner])):
        raise InputError(
            f"{matrix.name} starts with the sample {quote(corner)}. Put a column of {noun} names first."
        )


def _undecided(matrix: Matrix, known: list[str]) -> InputError:
    rows, columns = listing(next(iter(matrix.row_labels.values())), 3), listing(matrix.columns, 3)
    if known:
        return InputError(
            f"{matrix.name} shares no names with the other tables. Its rows are {rows}, its columns "
            f"{columns}, and the names looked for were {listing(known, 3)}. Use the same names in each table."
        )
    return InputError(
        f"It is not clear whether the genes of {matrix.name} are its rows ({rows}) or its columns "
        f"({columns}). Set `genes_in` to 'rows' or 'columns', or head the first column 'gene' or 'sample'."
    )


def _profiles(matrix: Matrix, genes_in: GenesIn, noun: str, notes: Notes) -> Profiles:
    name, labels = matrix.name, dict(matrix.row_labels)
    names = labels.pop(orientation.naming_column(labels, genes_in))
    if aside := [heading for heading in labels if heading[:1].strip()]:
        notes.add(f"Columns of {name} read as annotation, not as values: {listing(aside)}.")
    down = pd.DataFrame(labels, pd.Index(names, dtype="str"))
    across = pd.DataFrame(matrix.column_labels, pd.Index(matrix.columns, dtype="str"))
    features, samples = (down, across) if genes_in == "rows" else (across, down)
    if len(samples) > limits.MAX_SAMPLES:
        raise limits.too_large(name, f"it has {len(samples):,} samples; the limit is {limits.MAX_SAMPLES:,}")
    written = names if genes_in == "rows" else matrix.columns
    if (mended := genes.mend_names(written, notes)) is not written:
        features.index = pd.Index(mended, dtype="str")
    values = matrix.values.T if genes_in == "rows" else matrix.values
    real = _real_samples(name, values, samples, features.index, notes)
    rows, samples = slice(None) if real.all() else real, samples[real]
    axes = pd.Index(numbered(samples.index.tolist()), name="sample"), features.index.rename(noun)
    present = None if matrix.present is None else pd.DataFrame(matrix.present.T[rows] >= 0.5, *axes)
    return Profiles(name, pd.DataFrame(values[rows], *axes, copy=False), samples, features, present)


def _real_samples(
    name: str, values: np.ndarray, samples: pd.DataFrame, features: pd.Index, notes: Notes
) -> Mask:
    """Which samples are not empty, nor totals, nor DepMap's second profiles of a model."""
    names = samples.index
    empty, totals, spare = np.zeros((3, len(names)), dtype=bool)
    if not np.isfinite(values).all():
        for sample, feature in np.argwhere(np.isinf(values))[:1]:
            raise InputError(
                f"In {name}, {quote(features[feature])} is infinite in {quote(names[sample])}. If it is the "
                "log of zero, take logs again after adding 1, or give the values without logs."
            )
        empty = np.isnan(values).all(axis=1)
    totals[-_EDGE:] = [headings.heading_key(sample) in headings.SUMMARIES for sample in names[-_EDGE:]]
    for heading, cells in samples.items():
        if re.fullmatch("(?i)IsDefaultEntry(For)?Model", heading):
            spare = cells.str.lower().isin(["no", "false"]).to_numpy()
    real = ~(empty | totals | spare)
    if not real.any():
        raise InputError(f"{name} holds no numbers. Save or export it again.")
    if "" in names[real]:
        raise InputError(f"A sample in {name} has values but no name. Name it, or remove its values.")
    notes.left_out(filter(None, names[empty]), "sample", f"with no values in {name}")
    notes.left_out(names[totals], "summary line", f"of {name}")
    notes.left_out(names[spare], "profile", "that DepMap does not mark as the default")
    return real


def _real_features(profiles: Profiles, noun: str, notes: Notes) -> Profiles:
    """Without the features that have no name, or are annotation, totals or footnotes around the genes."""
    names, values = profiles.values.columns, profiles.values.to_numpy()
    edges = {name: headings.heading_key(name) for name in (*names[:_EDGE], *names[-_EDGE:])}
    if described := [name for name, key in edges.items() if key in headings.NOT_EXPRESSION]:
        notes.add(f"Lines of {profiles.name} read as annotation, not as values: {listing(described)}.")
    totals = [name for name, key in edges.items() if key in headings.SUMMARIES]
    unnamed = names.isin([*_NO_GENE, *totals])
    # Footnotes, and the empty rows between them.
    unnamed[-_EDGE:] |= np.isnan(values[:, -_EDGE:]).all(axis=0) & names[-_EDGE:].str.contains(r"^\W|[ :]")
    if (unnamed | names.isin(described)).all():
        raise InputError(f"{profiles.name} names no {noun}. Put the names first and the values beside them.")
    had_values = ~np.isnan(values[:, unnamed]).all(axis=0)
    notes.left_out(names[unnamed][had_values], "line", f"of {profiles.name} with no {noun}'s name")
    profiles = profiles.keep_features(~unnamed)
    return profiles.as_annotation(described) if described else profiles


def _without_repeats(profiles: Profiles, noun: str, notes: Notes) -> Profiles:
    names = profiles.values.columns
    if len(names.unique()) == len(names):
        return profiles
    later = names.duplicated()
    repeated = names[later].unique()
    notes.add(
        f"Averaged the values of {count(len(repeated), noun)} listed more than once: {listing(repeated)}."
    )
    calls = None if profiles.present is None else genes.average_repeats(profiles.present.astype(float)) >= 0.5
    values = genes.average_repeats(profiles.values)
    return replace(profiles, values=values, features=profiles.features[~later], present=calls)


def _stacked(parts: list[Profiles], notes: Notes) -> Profiles:
    """The samples of several files of one platform. Each file is a batch, unless they name their own."""
    name, values = listed(part.name for part in parts), pd.concat([part.values for part in parts])
    if any(len(part.features) != values.shape[1] for part in parts):
        raise InputError(
            f"{name} cannot be joined, since they list different features, as different platforms do. Give "
            "one as `expression`; another may be `new_expression`, with a `probe_map`."
        )
    if len(twice := values.index[values.index.duplicated()]):
        raise InputError(f"{name} cannot be joined, since more than one has {listing(twice)}.")
    samples = pd.concat([part.samples for part in parts]).fillna("")
    if not headings.find(list(samples), headings.BATCH):
        samples["batch"] = [part.name for part in parts for _ in part.samples.index]
    notes.doubt(f"The samples of {name} were joined as they stand, with no correction between the files.")
    has_calls = all(part.present is not None for part in parts)
    present = pd.concat([part.present for part in parts]) if has_calls else None
    return Profiles(name, values, samples, parts[0].features, present)
