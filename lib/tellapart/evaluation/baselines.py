"""Any scikit-learn classifier on a raw mixed table, with its roles and units handed down."""

from collections.abc import Iterator
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from ..table import Table, as_table
from ..table.columns import named_columns
from ..table.encoding import Encoder, NumericCoder
from .folds import WholeUnits


class Numbers(TransformerMixin, BaseEstimator):
    """A typed table as a matrix: blanks filled, categories one-hot, and numbers standardised.

    Ordered categories count as numbers. If `binned`, numbers become one-hot bins, for a classifier
    that refuses negative values.
    """

    def __init__(self, binned: bool = False) -> None:
        self.binned = binned

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        # The types were decided for the whole table, so text stays text.
        table = as_table(X, nominal=X.select_dtypes(["object", "string"]).columns)
        self.schema_, self.coders_ = table.take(np.arange(0)), Encoder(table.ranked()).coders
        matrix, self.scaled_ = self._matrix(table)
        self.scaler_ = StandardScaler().fit(matrix)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        matrix, _ = self._matrix(self.schema_.conform(X))
        return np.where(self.scaled_, self.scaler_.transform(matrix), matrix)

    def _matrix(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The matrix before scaling, and which of its columns are numbers."""
        blocks = [
            coder.filled(column)[:, None]
            if isinstance(coder, NumericCoder) and not self.binned
            else coder.encode(column)[:, None] == np.arange(len(coder.seen))
            for coder, column in zip(self.coders_, table.ranked().columns, strict=True)
        ]
        numeric = np.repeat([b.dtype != bool for b in blocks], [b.shape[1] for b in blocks])
        return np.hstack(blocks, dtype=float), numeric


def parts(model: Any) -> Iterator[Any]:
    """The model, and every estimator inside it."""
    return (p for p in [model, *model.get_params().values()] if isinstance(p, BaseEstimator))


def takes_roles(part: Any) -> bool:
    """Whether this is one of the library's own estimators."""
    return hasattr(part, "nominal") and hasattr(part, "numeric")


def seeded(classifier: Any, seed: int) -> Any:
    """An unfitted copy, with `seed` wherever a ``random_state`` was left unset."""
    unset = [
        name
        for name, value in classifier.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return clone(classifier).set_params(**dict.fromkeys(unset, seed))


def for_raw_table(model: Any, types: pd.Series) -> Any:
    """Fit `model` out, in place, for raw columns of these types.

    The library's estimators are told the types. Whatever cannot read them gets `Numbers` first.
    """
    if not _takes_raw_tables(model):
        return make_pipeline(_numbers_for(model), model)
    if takes_roles(model):
        _hand_down(types, model)
    elif isinstance(model, Pipeline):
        for i, (_, step) in enumerate(model.steps):
            if not _takes_raw_tables(model[i:]):
                model.steps.insert(i, ("as numbers", _numbers_for(model[i:])))
                break
            if _takes_raw_tables(step):
                for_raw_table(step, types)
            if not (takes_roles(step) and isinstance(step, SelectorMixin)):
                break
            step.set_output(transform="pandas")  # the next step gets raw columns too
    elif _takes_raw_tables(getattr(model, "estimator", None)):
        for_raw_table(model.estimator, types)
    elif any(_takes_raw_tables(member) for _, member in getattr(model, "estimators", [])):
        members = [(name, member) for name, member in model.estimators if member != "drop"]
        model.estimators = [(n, for_raw_table(m, types)) for n, m in members]
    return model


def fit_with_units(model: Any, X: pd.DataFrame, y: Any, units: np.ndarray) -> Any:
    """Fit `model`. Its own splits keep the units whole, and any part with ``groups`` gets them."""
    from sklearn.ensemble import StackingClassifier  # slow to import, and most runs never come here
    from sklearn.linear_model import LogisticRegression

    if len(np.unique(units)) == len(units):
        return model.fit(X, y)
    with config_context(enable_metadata_routing=True):
        for part in list(parts(model)):
            if _takes_a_splitter(part):
                part.cv = WholeUnits(part.cv, units)
            if hasattr(part, "set_fit_request") and "groups" in signature(part.fit).parameters:
                part.set_fit_request(groups=True)
        try:
            wanted = get_routing_for_object(model).consumes("fit", ["groups"])
        except NotImplementedError:  # as AdaBoost says
            wanted = False
        if wanted:
            for stack in [part for part in parts(model) if isinstance(part, StackingClassifier)]:
                # A stack forces all metadata on its last estimator. A search accepts groups.
                last = (
                    LogisticRegression() if stack.final_estimator is None else stack.final_estimator
                )
                stack.final_estimator = GridSearchCV(last, {}, cv=WholeUnits(2, units))
            return model.fit(X, y, groups=units)
    return model.fit(X, y)


def _takes_a_splitter(part: Any) -> bool:
    cv = part.get_params(deep=False).get("cv", "")
    allowed = getattr(part, "_parameter_constraints", {}).get("cv", ["cv_object"])
    return not isinstance(cv, str | float) and "cv_object" in allowed


def _takes_raw_tables(model: Any) -> bool:
    """Whether the model, or a step inside it, deals with text columns itself."""
    from sklearn.compose import ColumnTransformer

    for part in parts(model) if isinstance(model, BaseEstimator) else []:
        tags = get_tags(part)
        encodes = tags.input_tags.categorical and tags.transformer_tags is not None
        if encodes or tags.input_tags.string or isinstance(part, ColumnTransformer):
            return True
    return False


def _numbers_for(model: Any) -> Numbers:
    for part in parts(model):
        if isinstance(part, CategoricalNB) and part.min_categories is None:
            part.min_categories = 2  # an inner fold may lack a one-hot column's 1
    return Numbers(binned=any(get_tags(part).input_tags.positive_only for part in parts(model)))


def _hand_down(types: pd.Series, model: Any) -> None:
    """Name every column's type to the model, so that no fold decides anew. Its own names win."""

    def own(kind: str) -> set:
        settings = (getattr(part, kind) for part in parts(model) if takes_roles(part))
        try:
            return named_columns(
                types.index, next((s for s in settings if s is not None), None), kind
            )
        except ValueError as error:
            raise ValueError(f"{error} If one was set aside, give {kind}= to compare.") from None

    numeric = own("numeric")
    nominal = (own("nominal") | set(types.index[types == "nominal"])) - numeric
    # As tests of a name, since a selector may have dropped some of the columns.
    model.nominal, model.numeric = nominal.__contains__, (set(types.index) - nominal).__contains__
