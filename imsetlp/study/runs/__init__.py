"""A study. Its file becomes a plan, the plan's runs become rows, and the rows a report."""
