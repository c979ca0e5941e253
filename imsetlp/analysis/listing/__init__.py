"""The best equivalence classes above a threshold, without a visit to each of their DAGs."""
