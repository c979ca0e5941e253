"""Sampling DAGs from their posterior, by Markov chain Monte Carlo."""
