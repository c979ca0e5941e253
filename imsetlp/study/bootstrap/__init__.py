"""How firmly the data hold each edge: the best networks of resamples."""
