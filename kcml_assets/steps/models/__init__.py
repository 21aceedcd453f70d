"""Training on each screen and snapshot, and grading what was trained."""
