"""The criterion for tables of categories, ordered scales and measurements together."""
