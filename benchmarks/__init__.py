"""Side-by-side speed and accuracy measurements. Each module writes its page under docs/benchmarks."""
