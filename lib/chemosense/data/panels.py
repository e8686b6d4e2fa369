"""The built-in panels, by name."""

from collections.abc import Callable

from chemosense.data import bloom, gdsc, nci60, yeast
from chemosense.data.panel import Panel
from chemosense.errors import InputError, did_you_mean

_PANELS: dict[str, tuple[Callable[[], Panel], tuple[str, ...]]] = {
    "gdsc": (gdsc.gdsc, ()),
    "nci60": (nci60.nci60, nci60.FILES),
    "yeast": (yeast.yeast, yeast.FILES),
    "bloom": (bloom.bloom, bloom.FILES),
    "perlstein": (yeast.perlstein, (*yeast.FILES, yeast.PERLSTEIN_TABLE)),
}

DOWNLOADS = {name: files for name, (_, files) in _PANELS.items()}
"""The registered files that each panel needs."""


def load_panel(name: str) -> Panel:
    """A built-in panel. Its tables may be shared with other callers, so do not change them in place.

    Raises
    ------
    MissingDownload
        If one of its `DOWNLOADS` cannot be had.
    """
    if name not in _PANELS:
        raise InputError(f"The panel must be one of {', '.join(_PANELS)}.{did_you_mean(name, _PANELS)}")
    load, _ = _PANELS[name]
    return load()
