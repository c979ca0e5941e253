"""Running a heuristic through its glue, and keeping all that it offers."""

from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.heuristics.methods import check_heuristic, search

METHODS = ["hc", "tabu", "ges", "order"]


def question_about(data, score=None, max_parents="auto", knowledge=None):
    return pose(data, score, max_parents, Watch(), knowledge)


def offers(problem, method, seed=0, start=None, watch=None):
    found = []
    check_heuristic(problem, method)
    search(problem, method, seed, start, watch or Watch(), lambda *offer: found.append(offer))
    return found


def neighbours(network):
    """The graphs, as tuples of parents, that are one added, deleted or reversed arrow away."""

    def toggled(graph, tail, head):
        return (*graph[:head], tuple(sorted({*graph[head]} ^ {tail})), *graph[head + 1 :])

    for head, parents in enumerate(network):
        for tail in {*range(len(network))} - {head}:
            yield ("delete" if tail in parents else "add"), (moved := toggled(network, tail, head))
            if tail in parents:
                yield "reverse", toggled(moved, head, tail)
