"""The report: a page in Markdown, with each table also as CSV and LaTeX, and figures."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from imsetlp.errors import InputError
from imsetlp.report.tables import Column, TextTable, csv_bytes, in_markdown
from imsetlp.runtime.extras import how_to_add
from imsetlp.runtime.files import write_atomically
from imsetlp.study.runs import journal
from imsetlp.study.runs.report import findings

PAGE = "report.md"

_AGAINST_SIZE = {
    "gap": ("gap", "Gap to the optimum"),
    "distance": ("optimum_shd", "SHD to the optimum"),
    "truth": ("truth_shd", "SHD to the truth"),
    "behind": ("gap_low", "Gap to the best known"),
    "reached": ("reached", "Runs at the optimum"),
}
_FILE_NAMES = [
    *(PAGE, "runs.csv"),
    *(f"{name}.{end}" for name in ("methods", "sizes", "solvers") for end in ("csv", "tex")),
    *(f"{name}.{end}" for name in (*_AGAINST_SIZE, "profile") for end in ("png", "pdf")),
]
_COLUMNS = {
    "data": Column("Data"),
    "criterion": Column("Criterion"),
    "rows": Column("Rows", ",d"),
    "method": Column("Method"),
    "status": Column("Status"),
    "message": Column("First message"),
    "runs": Column("Runs", ",d"),
    "failed": Column("Failed", ",d"),
    "optimum_known": Column("Optimum known", ",d"),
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
_ABOUT_ACCURACY = (
    "*Failed* counts the runs that gave no network, or one that the question does not allow. "
    "*Optimum known* counts the runs on problems whose optimum an exact method proved. "
    "*At optimum* is a share of those, and the gap (optimum − score) is over those that did not "
    "fail. Where some optimum is unproved, *Behind best* is the mean gap to the best network that "
    "any method found. SHD is the mean "
    "structural Hamming distance between essential graphs, and *Seconds* the median. Figures show "
    "means over the seeds, with standard errors; the gap's scale is linear below 1."
)
_ABOUT_SPEED = (
    f"The geometric mean is shifted by {findings.SHIFT_SECONDS:g} s, and a run with no proof, "
    "or with one that another method's network contradicts, counts as the time limit. "
    "The profile (Dolan and Moré) shows the share of problems solved "
    "within a multiple of the fastest method's time; there, and for *Fastest*, shorter times "
    f"count as {findings.SHORTEST_SECONDS:g} s. Times include scoring, and starting a general "
    "solver's process. An outside program is given the scores, and only its command is timed."
)


def check_folder(folder: Path) -> None:
    """Refuse a folder in which the report would replace files that are not a study's."""
    taken = [name for name in _FILE_NAMES if (folder / name).exists()]
    if taken and not (folder / journal.FILE_NAME).exists():
        raise InputError(f"{folder}: the report would replace {taken[0]}; choose another folder")


def write_report(title: str, rows: pd.DataFrame, folder: Path) -> None:
    write_atomically(folder / "runs.csv", csv_bytes(rows.drop(columns="parents")))
    parts = [f"# {in_markdown(title)}"]
    parts += [f"**Warning: {in_markdown(text)}**" for text in findings.disagreements(rows)]
    parts += [_circumstances(rows), *_accuracy(rows, folder), *_speed(rows, folder)]
    if len(troubles := findings.troubles(rows)):
        parts += ["## Runs that stopped or failed", text_table(troubles).markdown()]
    if not _can_plot():
        parts.append(f"There are no figures; {in_markdown(how_to_add('plot'))}")
    write_atomically(folder / PAGE, ("\n\n".join(parts) + "\n").encode())


def summary(rows: pd.DataFrame) -> str:
    """The main tables, for a terminal."""
    found = [findings.accuracy(rows, []), findings.troubles(rows)]
    if findings.compares_solvers(rows):
        found.insert(1, findings.speed(rows))
    return "\n\n".join(text_table(table).text() for table in found if len(table))


def text_table(table: pd.DataFrame) -> TextTable:
    """The columns that have something to show."""
    filled = [name for name in table.columns if table[name].notna().any()]
    rows = zip(*(table[name].tolist() for name in filled), strict=True)
    return TextTable([_COLUMNS[name] for name in filled], list(rows))


def _circumstances(rows: pd.DataFrame) -> str:
    first, problems = rows.iloc[0], len(rows.drop_duplicates(journal.PROBLEM))
    seen: dict[str, dict[str, None]] = {}
    for name, version in (pair for versions in rows["versions"] for pair in versions.items()):
        seen.setdefault(name, {})[str(version)] = None
    versions = ", ".join(f"{name} {' and '.join(each)}" for name, each in seen.items())
    return (
        f"Problems: {problems:,}. Runs: {len(rows):,}. Limits for each run: "
        f"{first['time_limit']:g} s, {first['memory_limit_mb']:,.0f} MB, threads "
        f"{first['threads']}. Times leave out compiling. Versions: {in_markdown(versions)}."
    )


def _accuracy(rows: pd.DataFrame, folder: Path) -> Iterator[str]:
    if (compared := findings.compared_runs(rows)).empty:
        return
    yield "## Distance from the optimum"
    yield _table(findings.accuracy(rows, []), folder, "methods")
    yield _ABOUT_ACCURACY
    if _can_plot():
        yield from _accuracy_figures(compared, folder)
    by_size = findings.accuracy(rows, ["data", "criterion", "rows"])
    yield from ("### By data and size", _table(by_size, folder, "sizes"))


def _accuracy_figures(rows: pd.DataFrame, folder: Path) -> Iterator[str]:
    from imsetlp.study.plotting import rendered
    from imsetlp.study.runs.report import figures

    for name, (column, label) in _AGAINST_SIZE.items():
        if name == "behind" and rows["optimum"].notna().all():
            continue  # It would repeat the gap to the optimum.
        # An exact method lies at the optimum, so its distance from that is no news.
        drawn = rows[rows[column].notna() & (~rows["exact"] | (name in ("truth", "behind")))]
        if len(drawn):
            styles = figures.accuracy_styles(rows)
            files = rendered(figures.against_size, drawn, column, label, styles)
            yield _figure(files, folder, name, f"{label}, against sample size")
    if len(rows.drop_duplicates(["data", "criterion"])) > figures.MOST_PANELS:
        yield f"The figures show the first {figures.MOST_PANELS} pairs of data and criterion."


def _speed(rows: pd.DataFrame, folder: Path) -> Iterator[str]:
    if not findings.compares_solvers(rows):
        return
    yield from ("## Time to a proof", _table(findings.speed(rows), folder, "solvers"), _ABOUT_SPEED)
    if _can_plot():
        from imsetlp.study.plotting import rendered
        from imsetlp.study.runs.report import figures

        ratios = findings.performance_ratios(findings.proof_times(rows))
        files = rendered(figures.profile, ratios)
        yield _figure(files, folder, "profile", "Performance profiles")


def _table(table: pd.DataFrame, folder: Path, name: str) -> str:
    write_atomically(folder / f"{name}.csv", csv_bytes(table))
    write_atomically(folder / f"{name}.tex", f"{text_table(table).latex(stacked=True)}\n".encode())
    return text_table(table).markdown()


def _figure(files: dict[str, bytes], folder: Path, name: str, caption: str) -> str:
    for extension, content in files.items():
        write_atomically(folder / f"{name}.{extension}", content)
    return f"![{caption}]({name}.png)"


def _can_plot() -> bool:
    return find_spec("matplotlib") is not None
