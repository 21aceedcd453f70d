"""What the classifiers saw, and how their terms relate: features, phenotypes, the term network and its views."""
