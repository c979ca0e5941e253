"""Branch, cut and price, with rank cuts."""
