"""How the columns of a study's findings are headed and written."""

import pandas as pd

from imsetlp.report.tables import Column, TextTable

_COLUMNS = {
    "data": Column("Data"),
    "criterion": Column("Criterion"),
    "rows": Column("Rows", ",d"),
    "method": Column("Method"),
    "status": Column("Status"),
    "message": Column("First message"),
    "runs": Column("Runs", ",d"),
    "failed": Column("Failed", ",d"),
    "proved": Column("Optimum known", ",d"),
    "reached": Column("At optimum", ".0%"),
    "mean_gap": Column("Mean gap", ",.2f"),
    "worst_gap": Column("Worst gap", ",.2f"),
    "behind_best": Column("Behind best", ",.2f"),
    "optimum_shd": Column("SHD optimum", ".1f"),
    "truth_shd": Column("SHD truth", ".1f"),
    "median_seconds": Column("Seconds", ",.3f"),
    "problems": Column("Problems", ",d"),
    "solved": Column("Solved", ",d"),
    "fastest": Column("Fastest", ",d"),
    "shifted_mean": Column("Shifted geometric mean (s)", ",.3f"),
    "relative": Column("Relative", ",.1f"),
}


def text_table(findings: pd.DataFrame) -> TextTable:
    """The columns that have something to show."""
    filled = [name for name in findings.columns if findings[name].notna().any()]
    rows = zip(*(findings[name].tolist() for name in filled), strict=True)
    return TextTable([_COLUMNS[name] for name in filled], list(rows))
