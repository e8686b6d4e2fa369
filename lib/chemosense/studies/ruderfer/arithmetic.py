"""Numbers that the paper gives twice, or that follow from others that it gives."""

from chemosense.claims.published import printed_by

printed = printed_by("ruderfer")


def sums() -> dict[str, float]:
    """By claim, what the other printed figures imply."""
    kept = printed("response_sets") - printed("sets_dropped")
    return {
        "sets_kept_sum": kept,
        "responses_tested": kept,
        "all_features": printed("transcripts") + printed("markers"),
        "transcript_group": round(printed("transcripts_better") * kept),
        "markers_accuracy_restated": printed("markers_accuracy"),
    }
