"""kcml: gene functions from perturbation screens, and variant impact from cell profiles."""
