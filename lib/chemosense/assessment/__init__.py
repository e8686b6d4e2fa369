"""Whether a prediction means anything: one set of checks, for any method."""
