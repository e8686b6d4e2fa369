"""Whether new samples were measured as the training samples were, and how to move them if not."""

from typing import Literal

import numpy as np
import pandas as pd

from chemosense.arrays import Floats
from chemosense.data.tables.notes import Notes
from chemosense.errors import InputError
from chemosense.wording import listing

Platform = Literal["same", "other"]

FEWEST_TO_CENTRE = 10
"""With fewer, the cohort's mean is uncertain by a third of a standard deviation or more."""
_WIDEST_SPREAD_RATIO = 8
_WIDEST_ON_ONE_PLATFORM = 1.7
_CLEARLY_NEAR, _CLEARLY_FAR = 0.7, 2


def standardise_on(new: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Give each gene of a new cohort its training mean and SD. A gene that does not vary gets the mean.

    >>> new, training = pd.DataFrame({"EGFR": [10.0, 12.0]}), pd.DataFrame({"EGFR": [1.0, 5.0]})
    >>> standardise_on(new, training)["EGFR"].round(9).tolist()
    [1.0, 5.0]
    """
    gain = training.std().reindex(new.columns) / new.std().where(new.max() > new.min())
    scaled = new * gain.fillna(0)
    return scaled - scaled.mean() + training.mean().reindex(new.columns)


def distances(new: pd.DataFrame, training: pd.DataFrame) -> Floats:
    """How far each new sample lies from the training samples: up to 1 is among them, whatever the others do.

    Each gene is z-scored by the training samples. Over its genes, a sample's median |z| may reach 1.4, and
    its median z, which a uniform shift moves, ±0.6. Over the steadiest quarter of them, which another
    platform moves more than another tissue does, its median |z| may reach about 2. Those are near the most
    that GDSC's lines of one tissue reach against another's, and widen to a quarter beyond the furthest
    training sample.
    """
    mean, sd = training.mean().to_numpy(), training.std().to_numpy()
    varies = sd > 0
    steady = sd[varies] <= np.quantile(sd[varies], 0.25)

    def medians(table: pd.DataFrame) -> pd.DataFrame:
        z = pd.DataFrame((table.to_numpy()[:, varies] - mean[varies]) / sd[varies])
        parts = (z.abs(), z, z.loc[:, steady].abs())
        return pd.concat([part.median(axis=1).abs() for part in parts], axis=1)

    # Among few training samples, some genes are steady only by chance.
    bounds = np.fmax([1.4, 0.6, 1.8 * np.sqrt(1 + 8 / len(training))], 1.25 * medians(training).max())
    return (medians(new) / bounds).max(axis=1).to_numpy()


def needs_centring(
    new: pd.DataFrame, training: pd.DataFrame, platform: Platform | None, name: str, notes: Notes
) -> bool:
    """Whether to centre and scale the cohort."""
    away, ratio = distances(new, training), float(new.std().mean() / training.std().mean())
    if (platform or _platform(new.index, away, ratio, name)) == "same":
        why = "As `platform` says" if platform else "Since they lie among the training samples"
        notes.add(
            f"{why}, the new samples were taken to be on the training platform and not centred: each gets "
            "the same prediction alone as in a batch."
        )
        if len(far := new.index[away > 1]):
            notes.doubt(f"These new samples lie far from the training samples: {listing(far)}.")
        return False
    if len(new) < FEWEST_TO_CENTRE:
        raise InputError(
            f"{name} is not on the training platform, so each gene must be centred within it. That takes at "
            f"least {FEWEST_TO_CENTRE} samples, and it has {len(new)}. Add samples that were measured with "
            "these; or, if they were measured as the training samples were, check `new_expression_scale` or "
            "set `platform` to 'same'."
        )
    if not 1 / _WIDEST_SPREAD_RATIO <= ratio <= _WIDEST_SPREAD_RATIO:
        raise InputError(
            f"The scales cannot be reconciled: genes vary {ratio:.2g} times as much in {name} as in the "
            "training samples. Check `new_expression_scale`, and normalise both tables in the same way."
        )
    notes.doubt(
        f"{name} is on another platform, where genes vary {ratio:.2g} times as much. So each gene was "
        f"centred within its {len(new):,} samples and given the training mean and standard deviation. "
        "Predictions therefore rank these samples against each other, and change with the cohort."
    )
    return True


def _platform(samples: pd.Index, away: Floats, ratio: float, name: str) -> Platform:
    """The platform of most of the samples, unless others are clearly on a different one."""
    # A stretch about the gene means shows in a cohort's spread before it shows in any one sample.
    stretched = len(samples) >= FEWEST_TO_CENTRE and ratio > _WIDEST_ON_ONE_PLATFORM
    most_near = np.mean(away <= 1) >= 0.5
    if away.min() < _CLEARLY_NEAR and away.max() > (_CLEARLY_FAR if most_near or stretched else 1):
        raise InputError(
            f"In {name}, {listing(samples[away <= 1], 3)} lie among the training samples, but "
            f"{listing(samples[away > 1], 3)} do not. Give each platform's samples in a file of their own, "
            "or set `platform` to 'same' or 'other'."
        )
    return "same" if most_near and not stretched else "other"
