"""Learning and fitting as a scikit-learn estimator."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd

from imsetlp.data.labels import label_of, number_of
from imsetlp.learn import learn
from imsetlp.networks.fitted import fit
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.extras import needing
from imsetlp.scores.catalogue import Score
from imsetlp.scores.columns import with_states

with needing("sklearn"):
    from sklearn.base import BaseEstimator, DensityMixin
    from sklearn.utils.validation import check_is_fitted, validate_data

_UNSEEN = "\0unseen"  # No file holds a null character, so this is nobody's label.


class BayesianNetworkEstimator(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A density estimator that learns the best network, and fits its parameters.

    `criterion` is `learn`'s `score`; the other parameters are as in `learn`. After `fit`,
    `result_` is the `Result` and `network_` the `FittedNetwork`.

    A training fold may lack a label. So in `score`, each column of labels has one more state, which
    stands for any new label and has only the prior's weight. A pandas categorical needs none.
    Blanks are summed out.

    >>> from imsetlp.estimator import BayesianNetworkEstimator
    >>> rows = pd.DataFrame({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10})
    >>> estimator = BayesianNetworkEstimator().fit(rows)
    >>> estimator.result_.status, round(estimator.score(rows), 2)
    ('optimal', -0.73)
    """

    def __init__(
        self,
        criterion: Score = None,
        *,
        max_parents: Any = "auto",
        knowledge: Any = None,
        method: Any = "auto",
        time_limit: float | None = None,
        threads: int | None = None,
        seed: int = 0,
        discrete: Any = None,
        continuous: Any = None,
        discretize: Any = None,
    ) -> None:
        self.criterion = criterion
        self.max_parents = max_parents
        self.knowledge = knowledge
        self.method = method
        self.time_limit = time_limit
        self.threads = threads
        self.seed = seed
        self.discrete = discrete
        self.continuous = continuous
        self.discretize = discretize

    def fit(self, X: Any, y: object = None) -> Self:  # noqa: N803
        """Learn from a DataFrame, or from an array, whose columns are named x0, x1 and so on."""
        frame, options = self._frame(X, reset=True), self.get_params(deep=False)
        self.result_ = learn(frame, score=options.pop("criterion"), **options)
        self.network_ = self.result_.fit()
        table, criterion = self.result_.table, self.result_.criterion
        assert table and criterion
        declared = {*frame.select_dtypes("category"), *criterion.prior_states()}
        self._open_columns = [
            name
            for name, record in self.network_.reading["columns"].items()
            if record["kind"] == "discrete" and "cuts" not in record and name not in declared
        ]
        wider = with_states(table, dict.fromkeys(self._open_columns, (_UNSEEN,)))
        self._scoring_network = fit(wider, self.network_.dag, score=criterion)
        return self

    def score_samples(self, X: Any) -> Floats:  # noqa: N803
        """The log predictive probability, or density, of each row."""
        check_is_fitted(self, "network_")
        frame = self._frame(X, reset=False)
        for name in self._open_columns:
            frame[name] = _marked_unseen(frame[name], self.network_.states[name])
        return np.array(self._scoring_network.log_probability(frame), np.float64)

    def score(self, X: Any, y: object = None) -> float:  # noqa: N803
        """The mean of `score_samples`: on held-out rows, larger is better."""
        return float(self.score_samples(X).mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def _frame(self, rows: Any, reset: bool) -> pd.DataFrame:
        """The rows as scikit-learn checks them, with their columns' kinds and the fitted names."""
        rows = _as_pandas(rows) if hasattr(rows, "to_pandas") else rows
        is_frame, least = isinstance(rows, pd.DataFrame), 2 if reset else 1
        rows = validate_data(
            self, rows, reset=reset, skip_check_array=is_frame, dtype=None, ensure_min_samples=least
        )
        if reset:
            given = rows.columns if is_frame else (f"x{v}" for v in range(rows.shape[1]))
            self._names = [label_of(name) for name in given]
        return pd.DataFrame(rows).set_axis(self._names, axis=1)


def _as_pandas(rows: Any) -> pd.DataFrame:
    """A polars or Arrow table as a DataFrame.

    There, unordered categories are only those that the rows happen to have, and declare nothing.
    """
    frame: pd.DataFrame = rows.to_pandas()
    categories = frame.select_dtypes("category")
    return frame.astype({name: object for name in categories if not frame[name].cat.ordered})


def _marked_unseen(column: "pd.Series[Any]", states: Collection[str]) -> Any:
    """The labels, with the spare state for each new one. Missing values stay missing."""
    known = {*states, *map(number_of, states), ""} - {None}
    codes, values = pd.factorize(column)
    labels = [x if {x, number_of(x)} & known else _UNSEEN for x in map(label_of, values)]
    return np.array([*labels, None], object)[codes]
