"""A Panel from a user's own tables."""

from os import PathLike
from pathlib import Path

from chemosense.data.panel import OWN, Block, Panel
from chemosense.data.tables import annotations, blocks, scales, sources
from chemosense.data.tables.cells import Cells, read_cells
from chemosense.data.tables.cls import read_cls
from chemosense.data.tables.joining import (
    join_responses,
    joined_annotations,
    joined_sd,
    without_responses,
)
from chemosense.data.tables.loading import read_profiles
from chemosense.data.tables.matching import all_names, shorter_names
from chemosense.data.tables.profiles import Profiles
from chemosense.data.tables.readings import lay_out, possible_samples
from chemosense.data.tables.response import interpret
from chemosense.data.tables.scales import ExpressionScale, ResponseScale
from chemosense.data.tables.sources import Sheet, Source
from chemosense.errors import InputError


def own_panel(
    expression: Source | None,
    response: Source,
    sensitive: str,
    *,
    samples: Source | None = None,
    markers: Source | None = None,
    response_sd: Source | None = None,
    probe_map: Source | None = None,
    present_calls: Source | None = None,
    expression_scale: ExpressionScale | None = None,
    response_scale: ResponseScale | None = None,
    sheet: Sheet = None,
    columns: str | None = None,
) -> Panel:
    """Join a user's tables by sample name. Each is a path or a DataFrame; docs/formats.md has the rules.

    Parameters
    ----------
    expression : table or None
        Genes in rows or in columns. May be None if `markers` is given.
    response : table
        Wide or long, numbers or two classes; a CLS file; or an export of GDSC or DepMap.
    sensitive : str
        "low" if low values mean sensitive (IC50, AUC), "high" if high values do (activity area), or
        the label of the sensitive class.
    samples : table, optional
        A row for each sample, with any of its tissue, replicate group and mutation status.
    markers, present_calls : table, optional
        Laid out like `expression`.
    response_sd : table, optional
        The SD of each response's replicates, on the scale of the response table.
    probe_map : table, optional
        Probes and their gene symbols.
    expression_scale : {"log", "intensity", "counts", "tpm"}, optional
    response_scale : {"concentration", "log10", "ln", "linear", "classes"}, optional
        The scales that the files are on. Needed only where the files leave them open.
    sheet : str or mapping, optional
        The sheet to read from a workbook that has several, or one for each table.
    columns : str, optional
        Names columns whose headings leave it open, as in "response=GR_AOC, tissue=Site, group=Donor".

    Returns
    -------
    Panel
        The samples that have both a profile and a response, in the order and spelling of the profiles.
        `notes` is the account of what was read.

    Examples
    --------
    >>> from chemosense.locations import DATA
    >>> panel = own_panel(DATA / "examples" / "expression.csv", DATA / "examples" / "ic50.xlsx", "low")
    >>> panel.response.shape, panel.response_units
    ((40, 3), '−log10 IC50 (µM)')
    """
    sensitive = _checked(sensitive, expression_scale, response_scale)
    response_table = _response_table(response, sheet)
    sample_table = None if samples is None else read_cells(samples, "samples", sheet)
    profiles = _leading_profiles(expression, markers, [response_table, sample_table], sheet)

    # A sample may be known by its name or part of it, its title in GEO, or any column of the samples table.
    namings = [profiles.written, *profiles.sample_labels.values(), *shorter_names(profiles.written)]
    if "title" in profiles.sample_labels:
        namings += shorter_names(profiles.sample_labels["title"])
    given, absent = ({}, []) if sample_table is None else annotations.join_samples(sample_table, namings)
    namings += given.values()
    if isinstance(response_table, Cells):
        readings = lay_out(response_table, all_names(namings), sensitive, response_scale)
    else:
        namings.insert(0, list(profiles.values.index))
        readings = read_cls(response_table, namings[0], sensitive)
    responses = interpret(readings, sensitive, response_scale)
    described = annotations.annotate(profiles.values.index, given, profiles.sample_labels)
    join = join_responses(profiles, namings, described.get("group"), responses.values, readings.name)
    described = joined_annotations(join, described, readings.annotations)

    found: dict[str, Block] = {}
    notes = [join.summary, *profiles.notes]
    if expression is not None:
        genes, leaks = without_responses(profiles, join.response)
        block, more = blocks.transcript_block(
            genes, described.index, expression_scale, probe_map, present_calls, sheet
        )
        notes += leaks + more + annotations.near_identical(scales.log_values(block), described.get("group"))
        found["transcripts"] = block
    if markers is not None:
        if expression is not None:
            profiles = blocks.read_markers(markers, all_names(namings), sheet)
            notes += profiles.notes
        profiles, leaks = without_responses(profiles, join.response)
        found["markers"], more = blocks.marker_block(profiles, described.index, join.namings)
        notes += leaks + more
    notes += [*readings.notes, *responses.notes, *join.notes, *absent, *annotations.summary(described)]

    files = {
        "Expression": expression,
        "Markers": markers,
        "Response": response,
        "Samples": samples,
        "Replicate SDs": response_sd,
        "Probe map": probe_map,
        "Present calls": present_calls,
    }
    return Panel(
        name=OWN,
        blocks=found,
        response=join.response,
        response_scale=responses.scale,
        response_units=responses.units,
        samples=described,
        response_sd=None if response_sd is None else joined_sd(join, responses, response_sd, sheet),
        provenance=tuple(
            f"{role}: {Path(source).name if isinstance(source, str | PathLike) else 'a DataFrame'}."
            for role, source in files.items()
            if source is not None
        ),
        notes=tuple(notes),
    )


def _checked(sensitive: object, expression_scale: object, response_scale: object) -> str:
    scales.check_choice("expression_scale", expression_scale, ExpressionScale)
    scales.check_choice("response_scale", response_scale, ResponseScale)
    word = "" if sensitive is None else str(sensitive).strip()
    if not word:
        raise InputError(
            "Set `sensitive`: 'low' if low values mean sensitive (IC50, AUC), 'high' if high values do "
            "(activity area), or the label of the sensitive class."
        )
    return word.lower() if word.lower() in ("low", "high") else word


def _response_table(response: Source, sheet: Sheet) -> Cells | Path:
    """The cells of the response table; or the path of a CLS file, which needs the profiles first."""
    if isinstance(response, str | PathLike):
        path = sources.existing_file(response)
        if sources.extension(path) == ".cls":
            return path
    return read_cells(response, "response", sheet)


def _leading_profiles(
    expression: Source | None, markers: Source | None, tables: list[Cells | Path | None], sheet: Sheet
) -> Profiles:
    """The matrix whose samples become the panel's, turned by the names that the other tables have."""
    known = {name for table in tables if isinstance(table, Cells) for name in possible_samples(table)}
    if expression is not None:
        return read_profiles(expression, "expression", sheet=sheet, known_samples=known)
    if markers is None:
        raise InputError("Give `expression`, `markers` or both, beside `response`.")
    return blocks.read_markers(markers, known, sheet)
