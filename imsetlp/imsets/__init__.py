"""Imsets, their calculus and their constraints."""

from imsetlp.imsets.characteristic import (
    characteristic_imset,
    from_characteristic,
    to_characteristic,
)
from imsetlp.imsets.imset import Imset
from imsetlp.imsets.independence import (
    Independence,
    elementary_imset,
    elementary_statements,
    semi_elementary_imset,
)
from imsetlp.imsets.minimum_cut import most_violated_specific_class
from imsetlp.imsets.rows import Row, cluster_rows, equality_rows, specific_rows
from imsetlp.imsets.standard import (
    all_standard_imsets,
    dag_from_imset,
    essential_graph_from_imset,
    is_standard,
    standard_imset,
)
from imsetlp.imsets.structural import (
    combinatorial_decomposition,
    is_combinatorial,
    is_structural,
    structural_decomposition,
    structurally_implies,
)

__all__ = [
    "Imset",
    "Independence",
    "Row",
    "all_standard_imsets",
    "characteristic_imset",
    "cluster_rows",
    "combinatorial_decomposition",
    "dag_from_imset",
    "elementary_imset",
    "elementary_statements",
    "equality_rows",
    "essential_graph_from_imset",
    "from_characteristic",
    "is_combinatorial",
    "is_standard",
    "is_structural",
    "most_violated_specific_class",
    "semi_elementary_imset",
    "specific_rows",
    "standard_imset",
    "structural_decomposition",
    "structurally_implies",
    "to_characteristic",
]
