"""Learning and fitting as a scikit-learn estimator."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp.data.labels import label_of, number_of
from imsetlp.errors import InputError
from imsetlp.learn import learn
from imsetlp.networks.fitted import fit
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.extras import needing
from imsetlp.scores.catalogue import Score
from imsetlp.scores.columns import with_states

with needing("sklearn"):
    from sklearn.base import BaseEstimator, DensityMixin
    from sklearn.utils import ClassifierTags
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

_UNSEEN = "\0unseen"  # No file holds a null character, so this is nobody's label.


class BayesianNetworkEstimator(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A density estimator that learns the best network, and fits its parameters.

    `criterion` is `learn`'s `score`; the other parameters are as in `learn`. After `fit`,
    `result_` is the `Result` and `network_` the `FittedNetwork`.

    A training fold may lack a label. So in `score`, each column of labels has one more state, which
    stands for any new label and has only the prior's weight. A pandas categorical needs none.
    Blanks are summed out.

    `predict` and `predict_proba` are about the column that `target` names. If `X` lacks it, it is
    the `y` of `fit`.

    >>> from imsetlp.estimator import BayesianNetworkEstimator
    >>> rows = pd.DataFrame({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10})
    >>> estimator = BayesianNetworkEstimator().fit(rows)
    >>> estimator.result_.status, round(estimator.score(rows), 2)
    ('optimal', -0.73)
    """

    classes_: NDArray[Any]

    def __init__(
        self,
        criterion: Score = None,
        *,
        target: str | None = None,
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
        self.target = target
        self.max_parents = max_parents
        self.knowledge = knowledge
        self.method = method
        self.time_limit = time_limit
        self.threads = threads
        self.seed = seed
        self.discrete = discrete
        self.continuous = continuous
        self.discretize = discretize

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Learn from a DataFrame, or from an array, whose columns are named x0, x1 and so on."""
        frame, options = self._frame(X, reset=True), self.get_params(deep=False)
        del options["target"]
        frame = self._with_target(frame, y)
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
        if hasattr(self, "classes_"):
            del self.classes_
        if self.target_ is not None and self.target_ not in self.network_.names:
            raise InputError(f"the target {self.target_!r} was left out of the network")
        if self.target_ in self.network_.states:
            # scikit-learn's measures expect the classes to be sorted.
            values = self.network_.state_values(self.target_)
            self.classes_, self._class_codes = np.unique(values, return_index=True)
        return self

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        """For each row, the target's likeliest state, or its mean."""
        return np.asarray(self._predictions(X)["prediction"])

    @available_if(lambda self: hasattr(self, "classes_") or not hasattr(self, "network_"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """For each row, the probability of each of the target's `classes_`."""
        predictions, states = self._predictions(X), self.network_.states[str(self.target_)]
        return predictions[[f"P({states[code]})" for code in self._class_codes]].to_numpy()

    def score_samples(self, X: Any) -> Floats:  # noqa: N803
        """The log predictive probability, or density, of each row."""
        check_is_fitted(self, "network_")
        frame = self._frame(X, reset=False)
        if self.target_ is not None and self.target_ not in frame:
            frame[self.target_] = np.nan
        for name in self._open_columns:
            frame[name] = _marked_unseen(frame[name], self.network_.states[name])
        return np.array(self._scoring_network.log_probability(frame), np.float64)

    def score(self, X: Any, y: object = None) -> float:  # noqa: N803
        """The mean of `score_samples`: on held-out rows, larger is better."""
        return float(self.score_samples(X).mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        if hasattr(self, "classes_"):  # Only a classifier's probabilities are scored.
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _with_target(self, frame: pd.DataFrame, y: Any) -> pd.DataFrame:
        """The table to learn from. It sets `target_`."""
        self.target_ = None if self.target is None else label_of(self.target)
        if y is None or self.target_ in frame:
            if self.target_ is not None and self.target_ not in frame:
                raise InputError(f"X has no column {self.target_!r}, and no y is given")
            return frame
        if self.target_ is None:
            self.target_ = label_of(getattr(y, "name", None) or "y")
            while self.target_ in frame:
                self.target_ += "_"
        values = y.array if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        return frame.assign(**{self.target_: values})

    def _predictions(self, rows: Any) -> pd.DataFrame:
        check_is_fitted(self, "network_")
        if self.target_ is None:
            raise InputError("nothing was named to predict; give target=, or y to `fit`")
        return self.network_.predict(self._frame(rows, reset=False), self.target_)

    def _frame(self, rows: Any, reset: bool) -> pd.DataFrame:
        """The rows as scikit-learn checks them, with their columns' kinds and the fitted names."""
        rows = _as_pandas(rows) if hasattr(rows, "to_pandas") else rows
        is_frame, least = isinstance(rows, pd.DataFrame), 2 if reset else 1
        if is_frame and not reset:
            rows = self._with_blank_target(rows)
        rows = validate_data(
            self, rows, reset=reset, skip_check_array=is_frame, dtype=None, ensure_min_samples=least
        )
        if reset:
            given = rows.columns if is_frame else (f"x{v}" for v in range(rows.shape[1]))
            self._names = [label_of(name) for name in given]
        return pd.DataFrame(rows).set_axis(self._names, axis=1)

    def _with_blank_target(self, rows: pd.DataFrame) -> pd.DataFrame:
        """New rows need not have the target's column, even if those of `fit` had it."""
        if self.target_ in self._names and self.target_ not in map(label_of, rows.columns):
            place = min(self._names.index(self.target_), rows.shape[1])
            rows = rows.copy(deep=False)
            rows.insert(place, getattr(self, "feature_names_in_", range(place + 1))[place], np.nan)
        return rows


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
