"""`query` and `effect`, for every kind of network."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from imsetlp.data.labels import label_of, number_of, quoted
from imsetlp.errors import InputError, check_distinct, check_number, check_whole
from imsetlp.graphs import DAG
from imsetlp.networks.inference.answers import Answer, Change, Effect, Finding, Value
from imsetlp.networks.inference.conditioning import Distribution, Model
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.estimating import Estimate, Posterior, Summarise, estimated
from imsetlp.networks.inference.families import Conditional, States
from imsetlp.networks.inference.intervening import intervened
from imsetlp.networks.inference.parameters import DRAW
from imsetlp.runtime.arrays import Floats

_LARGEST = 1e100  # Squares of larger numbers may overflow.
_MOST_JOINT_STATES = 2**16

Settings = Mapping[str, Value]
Layout = dict[Any, Sequence[Any]]  # The quantities of each subject, in the order of their numbers.


class Answering(ABC):
    """It checks a question, and lays out the answer."""

    if TYPE_CHECKING:  # At run time, a property would shadow a subclass's field of this name.

        @property
        def states(self) -> States: ...

    def query(
        self,
        targets: str | Sequence[str],
        given: Mapping[str, object] | None = None,
        do: Mapping[str, object] | None = None,
        *,
        level: float | None = 0.95,
        seed: int = 0,
    ) -> Answer:
        """The distribution of one or several variables.

        Args:
            targets: A variable's name, or several.
            given: The values that were seen. With `do`, they are seen after the intervention.
            do: The values to which variables are set from outside.
            level: That of the credible intervals. None leaves them out, which is quicker.
            seed: For the posterior's draws, and for an answer that has to be sampled.
        """
        several = not isinstance(targets, str) and isinstance(targets, Iterable)
        names = tuple(map(self._variable, targets if several else [targets]))
        seen, fixed = self._settings("given", given), self._settings("do", do)
        self._check_question(names, seen, fixed)
        categories = tuple(name for name in names if name in self.states)
        layout: Layout = {name: self.states[name] for name in categories}
        if len(categories) > 1:
            if (cells := math.prod(map(len, layout.values()))) > _MOST_JOINT_STATES:
                raise InputError(
                    f"the targets have {cells:,} joint states, over the limit of "
                    f"{_MOST_JOINT_STATES:,}; ask for fewer at a time"
                )
            layout[categories] = list(itertools.product(*layout.values()))
        layout |= {name: ("mean", "sd") for name in names if name not in self.states}
        found = self._findings(names, seen, [fixed], _numbers_of, layout, level, seed)
        return Answer(*found, names, categories, seen, fixed)

    def effect(
        self,
        of: str,
        on: str,
        *,
        start: object = None,
        to: object = None,
        given: Mapping[str, object] | None = None,
        level: float | None = 0.95,
        seed: int = 0,
    ) -> Effect:
        """The causal effect of one variable on another, for each set of parents that it can have.

        Args:
            of: The variable that is set.
            on: The variable whose mean, or whose probabilities, change.
            start: The value of `of` to compare with. For a category, by default its first state.
            to: Its new value: by default, each other state. A measurement takes both or neither;
                with neither, the effect is per unit, over one standard deviation around its mean.
            given: As for `query`. It picks the group in which the effect is wanted.
            level: As for `query`.
            seed: As for `query`.
        """
        of, on, seen = self._variable(of), self._variable(on), self._settings("given", given)
        seen = {**self._held_for_an_effect(of, on), **seen}
        self._check_question((on,), seen, [of])
        changes = self._changes(of, start, to, seed)
        settings = [{of: value} for value in (changes[0].start, *(own.to for own in changes))]
        quantities = self.states.get(on, ("mean",))
        unit = float(changes[0].to) - float(changes[0].start) if changes[0].per_unit else 1.0

        def differences(found: list[Distribution]) -> Floats:
            before, *after = (_numbers_of([own])[:, : len(quantities)] for own in found)
            return np.hstack([(own - before) / unit for own in after])

        layout = dict.fromkeys(changes, quantities)
        found = self._findings((on,), seen, settings, differences, layout, level, seed)
        return Effect(*found, of, on, on in self.states)

    @abstractmethod
    def _findings(
        self,
        targets: Sequence[str],
        given: Settings,
        settings: Sequence[Settings],
        summarise: Summarise,
        layout: Layout,
        level: float | None,
        seed: int,
    ) -> tuple[list[Finding], float | None]:
        """The numbers, and the level of their credible intervals if they have any."""

    @abstractmethod
    def _variable(self, name: object) -> str: ...

    def _check_question(
        self, targets: Sequence[str], given: Collection[str], do: Collection[str]
    ) -> None:
        if not targets:
            raise InputError("a query needs a target")
        if len({*targets, *given, *do}) < len(targets) + len(given) + len(do):
            advice = "; it can be a target, be seen or be set, but only one of these"
            check_distinct("the variable", [*targets, *given, *do], advice)

    def _held_for_an_effect(self, of: str, on: str) -> Settings:
        """Values that an effect needs to be given, but on which it does not depend."""
        return {}

    def _usual(self, name: str, seed: int) -> Answer:
        """A variable's distribution when nothing is known."""
        return self.query(name, level=None, seed=seed)

    def _value(self, name: str, value: object) -> Value:
        """One of a category's states, however it is spelt, or a measurement."""
        states = self.states.get(name, ())
        if isinstance(value, str) and value in states:
            return value
        number = number_of(label := label_of(value))
        if not states:
            if number is None or not abs(number) <= _LARGEST:
                raise InputError(f"{name!r} is a measurement and takes a number, not {value!r}")
            return float(number)
        alike = [state for state in states if state == label] or [
            state
            for state in states
            if state.casefold() == label.casefold()
            or (number is not None and number_of(state) == number)
        ]
        if len(alike) != 1:
            raise InputError(f"{name!r} has no state {label!r}; it has {quoted(states)}")
        return alike[0]

    def _settings(self, what: str, values: Mapping[str, object] | None) -> Settings:
        if values is None:
            return {}
        if not hasattr(values, "items"):
            raise InputError(f"{what} must map each variable to its value, not be {values!r}")
        named = {self._variable(name): value for name, value in values.items()}
        return {name: self._value(name, value) for name, value in named.items()}

    def _changes(self, name: str, start: object, to: object, seed: int) -> list[Change]:
        first, last = (None if own is None else self._value(name, own) for own in (start, to))
        if states := self.states.get(name):
            first = first or next((state for state in states if state != last), states[0])
            if not (others := [own for own in ([last] if last else states) if own != first]):
                raise InputError(f"an effect of {name!r} needs two different states")
            return [Change(first, other) for other in others]
        if first is not None and last is not None:
            return [Change(first, last)]
        if first is not None or last is not None:
            raise InputError(f"for {name!r}, give both --from (start=) and --to (to=), or neither")
        usual = self._usual(name, seed)
        return [Change(usual.mean - usual.sd / 2, usual.mean + usual.sd / 2, per_unit=True)]

    def _columns(self, settings: Settings, count: int) -> Columns:
        return {
            name: np.array([self.states[name].index(own) if isinstance(own, str) else own] * count)
            for name, own in settings.items()
        }


class Askable(Answering):
    """A network that answers questions. Its DAG is taken as causal unless a subclass knows more."""

    if TYPE_CHECKING:

        @property
        def dag(self) -> DAG: ...

    @abstractmethod
    def _family(self, name: str) -> Conditional:
        """A variable's family at the network's own parameter values."""

    @cached_property
    def _model(self) -> Model:
        return Model(self.dag, self.states, self._family)

    def _posterior(
        self, names: Collection[str], do: Collection[str], seed: int
    ) -> Posterior | None:
        """The doubt about the parameters, for a question about some variables under `do`."""
        return None

    def _causal_dags(self, names: Sequence[str]) -> list[DAG]:
        """A DAG for each choice of parents that the named variables can have."""
        return [self.dag]

    def _variable(self, name: object) -> str:
        if isinstance(name, str) and name in self.dag.parents:
            return name
        if label_of(name) not in self.dag.parents:
            raise InputError(
                f"the network has no variable {name!r}; it has {quoted(self.dag.names)}"
            )
        return label_of(name)

    def _findings(
        self,
        targets: Sequence[str],
        given: Settings,
        settings: Sequence[Settings],
        summarise: Summarise,
        layout: Layout,
        level: float | None,
        seed: int,
    ) -> tuple[list[Finding], float | None]:
        """For each possible DAG, a summary of the distributions under these interventions."""
        if level is not None and not 0 < check_number("level", level) < 1:
            raise InputError(f"level must lie between 0 and 1, not {level!r}")
        seed, names = check_whole("seed", seed, least=0), list(settings[0])
        posterior = self._posterior([*targets, *given], names, seed) if level else None
        if posterior:
            posterior = posterior._replace(draws=cache(posterior.draws))
        model, findings = self._model, []
        for causal in self._causal_dags(names) if names else [self.dag]:

            def solve(own: Model, count: int, run: int, causal: DAG = causal) -> list[Distribution]:
                seen = {**self._columns(given, count), DRAW: np.arange(count)}
                return [
                    intervened(own, causal, targets, seen, self._columns(do, count), run)
                    for do in settings
                ]

            numbers = estimated(model, posterior, solve, summarise, level or 0, seed)
            parents = {name: causal.parents[name] for name in names}
            findings.append(Finding(parents, laid_out(numbers, layout)))
        return findings, level if posterior else None


def _numbers_of(found: list[Distribution]) -> Floats:
    """Each category's probabilities, their joint ones, and each measurement's two moments."""
    table, moments = found[0].table, found[0].moments
    if table.ndim == 2 and not moments.size:
        return table
    axes = range(1, table.ndim)
    parts = [table.sum(axis=tuple(a for a in axes if a != own)) for own in axes if len(axes) > 1]
    parts += [table.reshape(len(table), -1)] if axes else []
    return np.concatenate([*parts, moments.reshape(len(table), math.prod(moments.shape[1:]))], 1)


def laid_out(numbers: list[Estimate], layout: Layout) -> dict[Any, dict[Any, Estimate]]:
    remaining = iter(numbers)
    return {subject: dict(zip(own, remaining, strict=False)) for subject, own in layout.items()}
