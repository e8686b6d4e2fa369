"""`model.zip`: one JSON file, and NumPy arrays that hold no pickle. docs/predict.md has the format."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from chemosense.errors import InputError

FORMAT = 1
_HEADER = "model.json"
_MOST_BYTES = 8 * 10**9
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError, MemoryError)


def packed(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    """The file's bytes. They hold no date, so the same model always gives the same."""
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        text = json.dumps({"format": FORMAT, **header}, indent=1, allow_nan=False)
        archive.writestr(ZipInfo(_HEADER), text, ZIP_DEFLATED)
        for name, values in arrays.items():
            with archive.open(ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, values, allow_pickle=False)
    return file.getvalue()


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The header and the arrays. Whatever the block finds lacking or wrong in them is reported as damage."""
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is too large")
            header = json.loads(archive.read(_HEADER))
            if (found := header["format"]) != FORMAT:
                raise InputError(
                    f"{path.name} is a model of format {found}, and this version of chemosense reads format"
                    f" {FORMAT}. Upgrade chemosense."
                )
            members = (name for name in archive.namelist() if name.endswith(".npy"))
            # Each is read to its end, which is when its checksum is tested.
            yield header, {x.removesuffix(".npy"): np.load(BytesIO(archive.read(x))) for x in members}
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} is damaged, or is not a model that chemosense saved. Copy it again, or repeat the"
            " run that wrote it."
        ) from error
