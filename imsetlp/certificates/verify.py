"""Checking a certificate against the data."""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Unpack

from imsetlp.certificates.checker import check
from imsetlp.certificates.criteria import criterion_of
from imsetlp.certificates.data import certified_data, check_data_record
from imsetlp.certificates.describing import described
from imsetlp.certificates.format import Certificate, RejectedError, certificate_of, tolerance
from imsetlp.certificates.posing import problem_of
from imsetlp.data import ReadingOptions
from imsetlp.data.options import checked
from imsetlp.errors import InputError, located
from imsetlp.formats import load_json
from imsetlp.graphs import DAG
from imsetlp.knowledge.statements import Knowledge
from imsetlp.scores.criterion import Criterion


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the certificate holds. Otherwise it has only the `reason` why not.

    `status` is "optimal", or "bounded" if the proof stops at a `bound` above the network's `score`.
    If `max_parents` is set, the proof covers only the networks within that limit, which is lower
    than the question's, and the status is "unproven" in place of "optimal".
    """

    holds: bool
    reason: str | None = None
    status: str | None = None
    dag: DAG | None = None
    score: float | None = None
    bound: float | None = None
    question: dict[str, str] = field(default_factory=dict)
    max_parents: int | None = None

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        if self.score is None or self.bound is None:
            return f"The certificate does not hold: {self.reason}."
        finding = "its network is optimal"
        rivals = "" if self.max_parents is None else f" with at most {self.max_parents} parents"
        if self.status == "unproven":
            finding = f"no network{rivals} beats its own"
        elif self.status == "bounded":
            finding = f"no network{rivals} beats its own by more than {self.bound - self.score:.6g}"
        facts = self.question | {"score": f"{self.score:.7f}", "bound": f"{self.bound:.7f}"}
        width = max(map(len, facts))
        return "\n".join(
            [
                f"The certificate holds: {finding}, for this question.",
                *(f"  {key:{width}}  {text}" for key, text in facts.items()),
                "The scores are floating-point; from them on, all rounding is outward.",
                f"The tolerance is 1e-6 + 1e-12 * |score| = {tolerance(self.score):.2e}.",
            ]
        )


class _Loaded(NamedTuple):
    certificate: Certificate
    criterion: Criterion | None
    knowledge: Knowledge


def verify(
    data: object, certificate: str | os.PathLike[str], **reading: Unpack[ReadingOptions]
) -> Verdict:
    """Check a certificate that `learn` wrote, with no solver.

    Args:
        data: The table, data vector or .jkl file, in any form that `learn` takes.
        certificate: Its path. It holds the criterion, the limit, the knowledge and how to read.
        **reading: Only for a copy that needs other options, or weights that were no column.

    Raises:
        InputError: If a file is missing or malformed. A false certificate gives a false verdict.

    >>> import imsetlp
    >>> data = {"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}
    >>> result = imsetlp.learn(data, certificate="proof.json")
    >>> verdict = verify(data, "proof.json")
    >>> verdict.holds, verdict.status
    (True, 'optimal')
    """
    checked(reading)
    if not isinstance(certificate, str | os.PathLike):
        raise InputError(
            "verify takes the data and then the path of the certificate, but its second argument "
            f"is a {type(certificate).__name__}"
        )
    options = {key: value for key, value in reading.items() if value is not None}
    loaded, criterion, knowledge = load_json(certificate, _loaded, "a certificate")
    question, claim = loaded["question"], loaded["claim"]
    try:
        source = certified_data(data, question["data"], options)
        with located(f"{certificate}: its question cannot be posed"):
            check(loaded, problem_of(source, criterion, knowledge, loaded))
    except RejectedError as rejection:
        return Verdict(False, str(rejection))
    figures = DAG(claim["parents"]), claim["score"], claim["bound"]
    covered = loaded["proof"].get("max_parents")
    return Verdict(True, None, claim["status"], *figures, described(question, source), covered)


def _loaded(record: Any) -> _Loaded:
    certificate = certificate_of(record)
    question = certificate["question"]
    check_data_record(question["data"])
    criterion = criterion_of(question["criterion"]) if question["data"]["kind"] == "table" else None
    return _Loaded(certificate, criterion, Knowledge(**question["knowledge"]))
