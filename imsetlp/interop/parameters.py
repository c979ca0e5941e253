"""What a library with its own networks can take of ours."""

from typing import Protocol, TypeAlias, runtime_checkable

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.networks.fixed import DiscreteNetwork, GaussianNetwork

Model: TypeAlias = DiscreteNetwork | GaussianNetwork | DAG


@runtime_checkable
class _Fitted(Protocol):
    names: tuple[str, ...]
    states: dict[str, tuple[str, ...]]

    def to_discrete(self) -> DiscreteNetwork: ...

    def to_gaussian(self) -> GaussianNetwork: ...


def model_of(source: GraphSource, library: str) -> Model:
    """A network at fixed parameters, or the DAG of anything that is no network."""
    if isinstance(source, DiscreteNetwork | GaussianNetwork):
        return source
    if not isinstance(source, _Fitted):
        return read_graph(source)
    if 0 < len(source.states) < len(source.names):
        raise InputError(
            f"{library} has no network of both discrete and continuous variables; "
            "convert its .dag alone, or fit it with --discretize (discretize=)"
        )
    return source.to_discrete() if source.states else source.to_gaussian()
