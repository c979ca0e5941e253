"""`imsetlp score`."""

from typing import Any

import click

from imsetlp.cli.criteria import criterion_options
from imsetlp.cli.options import json_option
from imsetlp.cli.reading import reading_options


@click.command()
@click.argument("data")
@click.argument("graph")
@click.option("--against", metavar="GRAPH", help="Also give the log Bayes factor over this graph.")
@json_option("the scores")
@criterion_options
@reading_options
def score(data: str, graph: str, against: str | None, as_json: bool, **settings: Any) -> None:
    """Score a given graph, in all and by variable.

    GRAPH is a saved result, a JSON file with "parents", a BIF or GraphML file, a CSV edge list, or
    a model string such as "[A][B|A][C|A:B]".
    """
    from imsetlp.evaluation import evaluate_each
    from imsetlp.formats import json_text

    own, *rivals = evaluate_each(data, [graph] if against is None else [graph, against], **settings)
    record, text = own.to_dict(), repr(own)
    for rival in rivals:
        factor = own.log_bayes_factor(rival)
        record |= {"against": rival.to_dict(), "log_bayes_factor": factor}
        text += (
            f"\n\nlog Bayes factor {factor:.4f} over the other graph, of score {rival.score:.4f}"
        )
    click.echo(json_text(record) if as_json else text)
