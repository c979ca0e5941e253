"""A study's rows as tables and figures."""
