"""Several methods and graphs on one table, measured against the best network."""
