"""The defaults that a result gives a fit: its criterion, and the way its table was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from imsetlp.data import ReadingOptions, Table
from imsetlp.data.known import KIND_OPTIONS, read_known
from imsetlp.errors import InputError
from imsetlp.interop.graphs import GraphSource, read_with_record
from imsetlp.scores.catalogue import Score, criterion_from_settings, read_and_resolve
from imsetlp.scores.criterion import Criterion


@dataclass(frozen=True)
class FittingSource:
    """A graph, with the parts of a result that a fit uses. They are empty for a bare graph."""

    parents: Mapping[str, tuple[str, ...]]
    settings: Mapping[str, Any]
    data: Mapping[str, Any]
    top: Sequence[Mapping[str, Any]]
    criterion: Score

    def read(self, data: object, score: Score, reading: ReadingOptions) -> tuple[Table, Criterion]:
        """The table and the criterion: as in the result, unless `score` or `reading` differ."""
        if "columns" in self.data:
            try:
                data, reading = _as_before(data, self.data, reading)
            except (LookupError, TypeError, AttributeError):
                raise InputError("the result's record of its data is damaged") from None
        return read_and_resolve(data, self._score() if score is None else score, **reading)

    def _score(self) -> Score:
        record = self.settings.get("score")
        if self.criterion is None and record:
            return criterion_from_settings(record)
        return self.criterion


def fitting_source(graph: GraphSource) -> FittingSource:
    dag, saved = read_with_record(graph)
    settings, data = (saved.get(key, getattr(graph, key, {})) for key in ("settings", "data"))
    top = saved.get("top", getattr(graph, "top", None)) or ()
    return FittingSource(dag.parents, settings, data, top, getattr(graph, "criterion", None))


def _as_before(
    data: object, earlier: Mapping[str, Any], reading: ReadingOptions
) -> tuple[object, ReadingOptions]:
    """The data and the options that read it as a result's table was read."""
    needs_weights = earlier["weights"] and "weights" not in reading and not isinstance(data, Table)
    if needs_weights and earlier["weights"] is True:
        raise InputError("the result was learnt with weights; give weights=, or weights=None")
    if needs_weights:
        reading = reading | {"weights": earlier["weights"]}
    given = {option: value for option, value in reading.items() if value is not None}
    if given.keys().isdisjoint(KIND_OPTIONS):
        return read_known(data, earlier, **reading).table, {}
    defaults = {
        "columns": list(earlier["columns"]),
        "na": earlier["na"],
        "missing": earlier["missing"],
    }
    return data, cast(ReadingOptions, defaults | given)
