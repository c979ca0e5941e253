"""What `query` and `effect` return."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from imsetlp.data.labels import quoted
from imsetlp.errors import InputError
from imsetlp.networks.inference.estimating import Estimate

if TYPE_CHECKING:
    import pandas as pd

Value = str | float  # The label of a state, or a measurement.
# Two numbers agree within this share of their subject's largest, and so many standard errors.
_ROUNDING, _ERRORS_APART = 1e-10, 4


class Finding(NamedTuple):
    """The numbers that hold if the variables that are set have these `parents`.

    `estimates` goes by subject, such as a target, and then by state, or by "mean" and "sd". An
    average of networks has no `parents`.
    """

    parents: Mapping[str, tuple[str, ...]]
    estimates: Mapping[Any, Mapping[Any, Estimate]]

    def each(self) -> Iterator[tuple[Any, Any, Estimate]]:
        for subject, own in self.estimates.items():
            yield from ((subject, quantity, estimate) for quantity, estimate in own.items())


@dataclass(frozen=True, repr=False)
class Findings(ABC):
    """A finding for each choice of parents that the equivalence class allows."""

    findings: Sequence[Finding]
    level: float | None  # That of the credible intervals, if the network has a posterior.

    @property
    def agree(self) -> bool:
        """Whether the numbers are the same whichever way the open edges point."""
        first, *others = self.findings
        return not others or all(
            _same(own, other.estimates[subject])
            for other in others
            for subject, own in first.estimates.items()
        )

    @property
    def exact(self) -> bool:
        """False if any number was sampled. It then has a standard error."""
        return all(estimate.error is None for estimate in self._estimates())

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def notes(self) -> list[str]:
        """What a reader must know about the numbers."""
        notes = []
        if len(self.findings) > 1:
            sets = f"The {len(self.findings)} possible sets of parents"
            notes.append(
                f"{sets} agree."
                if self.agree
                else f"{sets} disagree: the answer rests on edges that the data leave open."
            )
        if not self.exact:
            notes.append("Numbers with an `error` were sampled, and that is their standard error.")
        if self.level and any(estimate.lower is None for estimate in self._estimates()):
            notes.append("The network is too large to give this answer a credible interval.")
        elif self.level:
            notes.append(f"The credible intervals hold {100 * self.level:g}% of the posterior.")
        return notes

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame": ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def __repr__(self) -> str:
        table = self.to_frame().to_string(float_format="{:.4g}".format, na_rep="")
        return "\n".join([self.title, table, *self.notes])

    def _estimates(self) -> Iterator[Estimate]:
        return (estimate for finding in self.findings for _, _, estimate in finding.each())

    def _header(self) -> dict[str, Any]:
        return {"agree": self.agree, "exact": self.exact, "level": self.level}


@dataclass(frozen=True, repr=False)
class Answer(Findings):
    """The distribution of the `targets`. `answer[name]` is that of one of them.

    If it rests on an open edge, `agree` is False, and only the `alternatives` have numbers.
    """

    targets: tuple[str, ...]
    categories: tuple[str, ...]  # Those of the targets that have states.
    given: Mapping[str, Value]
    do: Mapping[str, Value]

    @property
    def probabilities(self) -> dict[Any, float]:
        """By state or, for several categories, by tuple of states."""
        if not self.categories:
            raise InputError("no target is a category; ask for `mean` and `sd`")
        subject = self.categories if len(self.categories) > 1 else self.categories[0]
        return {state: estimate.value for state, estimate in self._settled[subject].items()}

    @property
    def mean(self) -> float:
        return self._moment("mean")

    @property
    def sd(self) -> float:
        return self._moment("sd")

    @property
    def estimates(self) -> Mapping[Any, Estimate]:
        """Each of `probabilities`, or "mean" and "sd", with its interval and its error."""
        if len(self.targets) > 1 and self.targets != self.categories:
            raise InputError(f"choose one of {quoted(self.targets)} first, as answer[name]")
        return self._settled[self.targets if len(self.targets) > 1 else self.targets[0]]

    @property
    def parents(self) -> Mapping[str, tuple[str, ...]]:
        """For one of the `alternatives`, the parents of each variable that is set."""
        if len(self.findings) > 1:
            raise InputError("the parents are open; each of `alternatives` has its own")
        return self.findings[0].parents

    @property
    def alternatives(self) -> list["Answer"]:
        """The answer for each choice of parents for the variables that are set."""
        return [replace(self, findings=[finding]) for finding in self.findings]

    def __getitem__(self, target: str) -> "Answer":
        findings = [Finding(own.parents, {target: own.estimates[target]}) for own in self.findings]
        categories = (target,) if target in self.categories else ()
        return replace(self, findings=findings, targets=(target,), categories=categories)

    @property
    def title(self) -> str:
        conditions = [_setting(name, value) for name, value in self.given.items()]
        conditions += [f"do({_setting(name, value)})" for name, value in self.do.items()]
        return f"P({' | '.join(', '.join(own) for own in (self.targets, conditions) if own)})"

    def to_frame(self) -> "pd.DataFrame":
        """A row for each number, and for each choice of parents if they disagree."""
        shown = self.findings[:1] if self.agree else self.findings
        rows = {
            (_parents_text(finding.parents), _joined(subject), _joined(quantity)): estimate
            for finding in shown
            for subject, quantity, estimate in finding.each()
        }
        frame = _frame(rows, ["parents", "target", "quantity"])
        return frame.droplevel("parents") if self.agree else frame

    def to_dict(self) -> dict[str, Any]:
        """The answer in the plain types of JSON."""
        question = {"targets": list(self.targets), "given": dict(self.given), "do": dict(self.do)}
        if self.agree:
            return question | self._header() | self._numbers(self.findings[0])
        alternatives = [
            {"parents": {name: list(own) for name, own in finding.parents.items()}}
            | self._numbers(finding)
            for finding in self.findings
        ]
        return question | self._header() | {"alternatives": alternatives}

    def _numbers(self, finding: Finding) -> dict[str, Any]:
        each = {
            name: _record(finding.estimates[name], name in self.categories) for name in self.targets
        }
        if len(self.targets) == 1:
            return each[self.targets[0]]
        joint = [
            {"states": dict(zip(self.categories, states, strict=True)), "probability": own.value}
            | ({} if own.lower is None else {"interval": [own.lower, own.upper]})
            | ({} if own.error is None else {"error": own.error})
            for states, own in finding.estimates.get(self.categories, {}).items()
        ]
        return {"marginals": each} | ({"joint": joint} if joint else {})

    @property
    def _settled(self) -> Mapping[Any, Mapping[Any, Estimate]]:
        if not self.agree:
            raise InputError(
                f"{self.title} rests on edges that the data leave open; "
                "see its `alternatives`, or settle them with knowledge"
            )
        return self.findings[0].estimates

    def _moment(self, which: str) -> float:
        measurements = [name for name in self.targets if name not in self.categories]
        if len(measurements) != 1:
            raise InputError(f"`{which}` needs one measurement as the target, as in answer[name]")
        return self._settled[measurements[0]][which].value


class Change(NamedTuple):
    """A variable is set to `to` in place of `start`. With `per_unit`, effects are slopes."""

    start: Value
    to: Value
    per_unit: bool = False

    def __str__(self) -> str:
        return "per unit" if self.per_unit else f"{_text(self.start)} -> {_text(self.to)}"


@dataclass(frozen=True, repr=False)
class Effect(Findings):
    """What setting `of` does to the mean of `on`, or to the probability of each of its states.

    The subjects of each finding are the changes that are made to `of`.
    """

    of: str
    on: str
    on_category: bool

    @property
    def title(self) -> str:
        return f"The effect of {self.of} on {self.on}"

    def to_frame(self) -> "pd.DataFrame":
        """A row for each set of parents that `of` can have, each change, and each quantity."""
        rows = {
            (_joined(finding.parents.get(self.of, ())), str(change), quantity): estimate
            for finding in self.findings
            for change, quantity, estimate in finding.each()
        }
        frame = _frame(rows, ["parents", "change", self.on])
        return frame if self.findings[0].parents else frame.droplevel("parents")

    def to_dict(self) -> dict[str, Any]:
        """The effects in the plain types of JSON."""
        effects = [
            ({"parents": list(finding.parents[self.of])} if finding.parents else {})
            | {"from": change.start, "to": change.to, "per_unit": change.per_unit}
            | _record(estimates, self.on_category)
            for finding in self.findings
            for change, estimates in finding.estimates.items()
        ]
        return {"of": self.of, "on": self.on} | self._header() | {"effects": effects}


def _same(first: Mapping[Any, Estimate], second: Mapping[Any, Estimate]) -> bool:
    rounding = _ROUNDING * max(abs(own.value) for own in (*first.values(), *second.values()))
    return all(
        abs(a.value - b.value) <= rounding + _ERRORS_APART * math.hypot(a.error or 0, b.error or 0)
        for a, b in zip(first.values(), second.values(), strict=True)
    )


def _record(estimates: Mapping[str, Estimate], of_category: bool) -> dict[str, Any]:
    pairs = estimates.items()
    values = {key: own.value for key, own in pairs}
    extras = {
        "intervals": {key: [own.lower, own.upper] for key, own in pairs if own.lower is not None},
        "errors": {key: own.error for key, own in pairs if own.error is not None},
    }
    record: dict[str, Any] = {"probabilities": values} if of_category else values
    return record | {key: own for key, own in extras.items() if own}


def _frame(rows: Mapping[tuple[str, str, str], Estimate], levels: list[str]) -> "pd.DataFrame":
    import pandas as pd

    index = pd.MultiIndex.from_tuples(list(rows), names=levels)
    columns = ["estimate", "lower", "upper", "error"]
    return pd.DataFrame(list(rows.values()), index, columns, float).dropna(axis=1, how="all")


def _joined(labels: str | Sequence[str]) -> str:
    return labels if isinstance(labels, str) else ", ".join(labels) or "(none)"


def _parents_text(parents: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(f"{name} <- {_joined(own)}" for name, own in parents.items())


def _text(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.10g}"


def _setting(name: str, value: Value) -> str:
    return f"{name}={_text(value)}"
