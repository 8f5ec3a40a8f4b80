"""What one would do without `fit`: a tuned logistic regression, alone or after cleanlab has dropped labels."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from bcn_mm.core.errors import InputError
from bcn_mm.denoising.witnesses import Matrix, Rows

_STRENGTHS, _FOLDS, _MOST_CLEANLAB_FOLDS = (0.3, 1, 3, 10, 30), 3, 5


def tuned_logistic(vectors: Matrix, labels: Rows, sources: Rows) -> LogisticRegression:
    """Not yet fitted. Its strength is the one that is most accurate on held-out sources, by these same labels."""
    hits, folds = np.zeros(len(_STRENGTHS)), min(_FOLDS, len(np.unique(sources)))
    for train, test in GroupKFold(folds).split(vectors, labels, sources) if folds > 1 else ():
        if len(np.unique(labels[train])) < 2:
            continue
        model = LogisticRegression(tol=1e-3, warm_start=True)
        for place, strength in enumerate(_STRENGTHS):
            model.set_params(C=strength).fit(vectors[train], labels[train])
            hits[place] += (model.predict(vectors[test]) == labels[test]).sum()
    return LogisticRegression(C=_STRENGTHS[hits.argmax()])


def fitted_after_cleanlab(model: LogisticRegression, vectors: Matrix, labels: Rows) -> LogisticRegression:
    """By `CleanLearning`. `labels` count from 0 without a gap. With a class of one clip, it can drop none."""
    try:
        from cleanlab.classification import CleanLearning
    except ImportError as error:
        raise InputError("the row cleanlab needs that library; run `pip install cleanlab`") from error

    folds = min(int(np.bincount(labels).min()), _MOST_CLEANLAB_FOLDS)
    if folds < 2:
        return model.fit(vectors, labels)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
        cleaner = CleanLearning(model, seed=0, cv_n_folds=folds, find_label_issues_kwargs={"n_jobs": 1})
        return cleaner.fit(vectors, labels).clf
