import pytest

from imsetlp import InputError, Knowledge


@pytest.mark.parametrize(
    ("given", "link"),
    [
        ("a->b", ("a", "->", "b")),
        (" my age --> CD4+ ", ("my age", "->", "CD4+")),
        ("b <- a", ("a", "->", "b")),
        ("CD4- -> x-ray", ("CD4-", "->", "x-ray")),
        ("a---b", ("a", "--", "b")),
        ("b<~a", ("a", "~>", "b")),
        ((1, 2), ("1", "->", "2")),
        (("a->b", "--", "c"), ("a->b", "--", "c")),
    ],
)
def test_links(given, link):
    assert Knowledge(require=[given]).require == (link,)


@pytest.mark.parametrize("given", ["a", "a-", "a->", "a->b->c", "a<->b", "a->a", ("a",), 3])
def test_what_is_no_link(given):
    with pytest.raises(InputError):
        Knowledge(forbid=[given])


def test_joining_keeps_the_lower_limit_and_the_record_reads_back():
    both = Knowledge(max_parents={"a": 1}, tiers=["a", ["b", "c"]]) + Knowledge(
        max_parents={"a": 2}
    )
    assert both.to_dict() == {"tiers": [["a"], ["b", "c"]], "max_parents": {"a": 1}}
    assert Knowledge(**both.to_dict()) == both


def test_allowed_edges_join_and_an_empty_list_allows_none():
    both = Knowledge(allow=[("a", "b")]) + Knowledge(roots="a") + Knowledge(allow="b->c")
    assert both.to_dict() == {"roots": ["a"], "allow": [["a", "--", "b"], ["b", "->", "c"]]}
    assert Knowledge(**both.to_dict()) == both
    assert Knowledge(allow=[]) and Knowledge(allow=[]).to_dict() == {"allow": []}
    with pytest.raises(InputError, match="is a path"):
        Knowledge(allow="a~>b")
