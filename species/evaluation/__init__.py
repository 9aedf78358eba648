"""Scores the models on footage whose contents are known. `wildlife evaluate` and the benchmarks use it."""
