"""Term classifiers: the KCML and joint learners, on plain arrays."""
