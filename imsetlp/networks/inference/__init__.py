"""Inference in any network with parameters: sums, draws, queries and effects."""
