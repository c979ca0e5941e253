"""Networks with parameters: `fixed` ones, and those `fitted` to a table."""
