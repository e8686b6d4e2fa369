"""New samples, brought to the genes and the scale of the panel that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemosense.data import ontology
from chemosense.data.tables import genes, scales
from chemosense.data.tables.blocks import measured_values
from chemosense.data.tables.cells import read_cells
from chemosense.data.tables.choices import check_choice
from chemosense.data.tables.features import describe_features, mapped_names
from chemosense.data.tables.notes import Notes
from chemosense.data.tables.platforms import Platform, Reference, in_parts, needs_centring
from chemosense.data.tables.profiles import Profiles, read_profiles
from chemosense.data.tables.scales import ExpressionScale
from chemosense.data.tables.sources import Source
from chemosense.data.tables.workbooks import Sheet
from chemosense.errors import InputError
from chemosense.wording import count, listing

_SCALE = "new_expression_scale"


@dataclass(frozen=True, eq=False)
class Cohort:
    """New samples, ready for a model of the training panel."""

    values: pd.DataFrame
    """New samples × the training genes that they have too, on the scale of `log_values`."""
    centred: bool
    """Whether it was taken for another platform and centred, so that its samples depend on each other."""
    notes: tuple[str, ...]
    doubts: tuple[str, ...]
    """The few of the notes that could change the predictions."""


def new_cohort(
    training: Reference,
    new_expression: Source | Sequence[Source],
    *,
    new_expression_scale: ExpressionScale | None = None,
    probe_map: Source | None = None,
    sheet: Sheet = None,
    platform: Platform | None = None,
    n_used: int | None = None,
) -> Cohort:
    """Read new samples for a model, matching their genes by name.

    Each sample is compared, by itself, with the training samples. Samples that lie among them are on the
    training platform and are left as they are. Otherwise each gene is given, within the new cohort,
    its training mean and standard deviation.

    `platform`, "same" or "other", overrides that comparison. `new_expression_scale` is needed if the scale is
    neither the training file's nor evident, and `probe_map` if the new table has probes for symbols.
    A model that is known to use only `n_used` genes asks for fewer shared ones.
    """
    check_choice(_SCALE, new_expression_scale, ExpressionScale)
    check_choice("platform", platform, Platform)
    symbols = training.genes["symbol"]
    known = {genes.gene_key(name) for name in (*symbols.index, *symbols)}
    notes = Notes()
    profiles, described = read_new_samples(new_expression, "new_expression", known, probe_map, sheet, notes)
    name, written = profiles.name, measured_values(profiles.values, profiles.name, notes)
    ours, theirs = _common_names(symbols, written.columns, described)
    ours = _with_aliases(ours, theirs)
    shared, parts = _shared(ours, theirs, name, n_used), list(in_parts(*written.shape))

    def on_scale(part: slice, scale: ExpressionScale) -> pd.DataFrame:
        # Counts per million depend on which genes a table lists, so depth is measured on the shared ones.
        by_shared = scale == training.scale == "counts"
        kept = pd.Index(theirs).isin(ours) if by_shared else slice(None)
        block = scales.as_block(written.iloc[part].set_axis(theirs, axis=1).loc[:, kept], scale, name, _SCALE)
        logs = genes.average_repeats(scales.log_values(block))[ours[shared]].set_axis(shared, axis=1)
        if not by_shared or len(shared) == len(ours):
            return logs
        reads = 2 ** training.genes["mean"] - 1
        return np.log2((2**logs - 1) * (reads[shared].sum() / reads.sum()) + 1)

    # The training file's scale is tried first: one sample alone may not show its scale as a batch would.
    scale = new_expression_scale or training.scale
    if new_expression_scale is None and (
        scales.contradiction(written.to_numpy(), scale)
        or not any((training.distances(on_scale(part, scale)) <= 1).any() for part in parts)
    ):
        scale = scales.find_scale(written, name, profiles.present is not None, _SCALE, notes)
    else:
        notes.add(f"The values in {name} were taken to be {scales.TREATMENT[scale]}.")
    matrix = np.empty((len(written), len(shared)))
    for part in parts:
        matrix[part] = on_scale(part, scale)
    values = pd.DataFrame(matrix, written.index, shared, copy=False)
    check_gaps(values, name)
    (notes.doubt if 2 * len(shared) < len(ours) and n_used is None else notes.add)(
        f"{name} has {len(shared):,} of the {count(len(ours), 'training gene')}; only these are used to "
        "predict it."
    )
    if centred := needs_centring(values, training, platform, name, notes):
        training.standardise(matrix, shared)
    return Cohort(values, centred, tuple(notes.all), tuple(notes.doubts))


def read_new_samples(
    source: Source | Sequence[Source],
    role: str,
    known: set[str],
    probe_map: Source | None,
    sheet: Sheet,
    notes: Notes,
) -> tuple[Profiles, pd.Series | None]:
    """Profiles with some of the `known` genes or of the map's probes, and their symbols if any are given.

    Only `new_expression` stands beside a training table, whose map this may be.
    """
    cells = None if probe_map is None else read_cells(probe_map, "probe_map", sheet, Notes())
    mapped, is_alone = set() if cells is None else mapped_names(cells), role != "new_expression"
    profiles = read_profiles(
        source, role, sheet, notes, known_genes=known | mapped, otherwise="rows" if is_alone else None
    )
    is_for_it = is_alone or not mapped.isdisjoint(map(genes.gene_key, profiles.values.columns))
    return profiles, describe_features(profiles, cells if is_for_it else None, notes).get("symbol")


def check_gaps(values: pd.DataFrame, name: str) -> pd.Series:
    """How many of the shared genes each sample lacks. Over half is refused."""
    gaps = pd.Series([np.isnan(row).sum() for row in values.to_numpy()], values.index)
    if len(patchy := values.index[2 * gaps > values.shape[1]]):
        raise InputError(
            f"In {name}, {listing(patchy)} lack over half of the shared genes. Remove those samples, or the "
            "genes that were not measured."
        )
    return gaps


def _common_names(ours: pd.Series, names: pd.Index, symbols: pd.Series | None) -> tuple[pd.Series, list[str]]:
    """Keys for the training genes and the new ones: their own names, or symbols if those join more."""
    own = [genes.gene_key(name) for name in names]
    by_symbol = own if symbols is None else symbols.fillna(names.to_series()).map(genes.gene_key).tolist()
    training = ours.index.to_series()
    if training.isin(names).sum() >= 0.9 * min(len(training), len(names)) and symbols is None:
        return training, list(names)  # Spelt alike, so case may tell two genes apart, as it does in flies.
    schemes = [(training.map(genes.gene_key), own), (ours.map(genes.gene_key), by_symbol)]
    by_name, by_symbols = (keys.isin(theirs).sum() for keys, theirs in schemes)
    return schemes[int(by_symbols > 1.1 * by_name)]


def _with_aliases(ours: pd.Series, theirs: list[str]) -> pd.Series:
    """The training genes' keys, but the new table's where it has a gene under another symbol."""
    lacking, spare = ours[~ours.isin(theirs)].unique(), sorted(set(theirs).difference(ours))
    found = ontology.match_genes(lacking, spare).dropna().items() if len(lacking) and spare else ()
    aliases = {old: new for old, new in found if str(old).upper() != new.upper()}
    return ours.map(lambda key: aliases.get(key, key))


def _shared(ours: pd.Series, theirs: list[str], name: str, n_used: int | None) -> pd.Index:
    shared = ours.index[ours.isin(theirs).to_numpy()]
    needed = min(max((n_used or len(ours)) // 4, 20), 2000, len(ours))
    if len(shared) < needed:
        raise InputError(
            f"Too few genes are shared: {name} has {len(shared):,} of the {len(ours):,} training genes, and "
            f"at least {needed:,} are needed. It lacks "
            f"{listing(ours.index.difference(shared, sort=False), 3)}. Use the same kind of gene name in "
            "both tables, or give a `probe_map`."
        )
    return shared
