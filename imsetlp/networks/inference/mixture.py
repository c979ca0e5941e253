"""`query` and `effect` for several networks, of which one is true."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from imsetlp.data.labels import quoted
from imsetlp.errors import InputError, check_whole
from imsetlp.networks.inference.answers import Answer, Finding, Value
from imsetlp.networks.inference.asking import Answering, Askable, Layout, Settings, laid_out
from imsetlp.networks.inference.conditioning import Distribution, Model, conditioned, evidence_of
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.estimating import Summarise, estimated
from imsetlp.networks.inference.parameters import DRAW
from imsetlp.runtime.arrays import Floats


class Mixture(Answering):
    """Each network counts by its weight times its probability of what is seen."""

    if TYPE_CHECKING:  # At run time, a property would shadow a subclass's field of this name.

        @property
        def networks(self) -> Sequence[Askable]: ...

        @property
        def log_weights(self) -> Floats: ...

    def _check_question(
        self, targets: Sequence[str], given: Collection[str], do: Collection[str]
    ) -> None:
        for network in self.networks:
            network._check_question(targets, given, do)
            if do and len(network._causal_dags(list(do))) > 1:
                raise InputError(
                    f"a network of the average leaves the parents of {quoted(list(do))} open; ask "
                    "each of its `networks`, or average over DAGs from --sample-posterior "
                    "(posterior='sample')"
                )

    def _value(self, name: str, value: object) -> Value:
        return self.networks[0]._value(name, value)

    def _usual(self, name: str, seed: int) -> Answer:
        return self.networks[int(self.log_weights.argmax())]._usual(name, seed)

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
        """One finding, with no credible interval."""
        models = [own._model for own in self.networks]
        seen = {**self._columns(given, 1), DRAW: np.arange(1)}

        def solve(_model: Model, _count: int, run: int) -> list[Distribution]:
            return [
                _mixed(models, self.log_weights, targets, seen, self._columns(do, 1), run)
                for do in settings
            ]

        numbers = estimated(
            models[0], None, solve, summarise, 0, check_whole("seed", seed, least=0)
        )
        return [Finding({}, laid_out(numbers, layout))], None


def _mixed(
    models: list[Model],
    log_weights: Floats,
    targets: Sequence[str],
    seen: Columns,
    do: Columns,
    seed: int,
) -> Distribution:
    known = {**seen, **do}
    found = [conditioned(model, targets, known, seed, cut=do) for model in models]
    # With only DRAW among what is seen, there is nothing to weigh the networks by.
    evidence = [evidence_of(model, known, seed, cut=do) for model in models if len(seen) > 1]
    return Distribution(
        log_weights + (np.concatenate([own.log_evidence for own in evidence]) if evidence else 0),
        np.concatenate([own.table for own in found]),
        np.concatenate([own.moments for own in found]),
        all(own.exact for own in (*found, *evidence)),
        max(own.work for own in found),
    ).mixed(1)
