"""Evidence for and against predictions: temporal, baselines, networks and cohorts."""
