import pytest

from imsetlp.errors import InputError
from imsetlp.networks.fixed.random_networks import random_network


@pytest.mark.parametrize("kind", ["discrete", "gaussian"])
@pytest.mark.parametrize("arrows", [0, 9, 17])
def test_a_network_has_the_shape_asked_for_and_follows_its_seed(kind, arrows):
    one, same, other = (
        random_network(10, arrows=arrows, max_parents=2, kind=kind, seed=seed) for seed in (1, 1, 2)
    )
    assert len(one.dag.arrows) == arrows and max(map(len, one.parents.values())) <= 2
    assert one.sample(20, seed=0).equals(same.sample(20, seed=0))
    assert not one.sample(20, seed=0).equals(other.sample(20, seed=0))


def test_names_do_not_give_the_order_away():
    arrows = random_network(300).dag.arrows
    assert 0.4 < sum(int(tail[1:]) < int(head[1:]) for tail, head in arrows) / len(arrows) < 0.6


@pytest.mark.parametrize(
    "options",
    [{"arrows": 100}, {"states": 1}, {"states": 5000}, {"kind": "mixed"}, {"concentration": 0}],
)
def test_what_cannot_be_drawn_is_refused(options):
    with pytest.raises(InputError):
        random_network(10, **options)
