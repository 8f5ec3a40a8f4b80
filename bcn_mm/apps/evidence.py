"""A table's clips, labels, titles and class names, put before the judge that `audit` and `fit` share."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.denoising.judge import Judge, Texts
from bcn_mm.denoising.witnesses import Labelling, Matrix, directions
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import Table
from bcn_mm.text.cache import TitleFeatures
from bcn_mm.text.encoder import TitleEncoder


def judge_of(table: ClipTable, features: Matrix, text_model: str | None, cache: Path) -> Judge:
    """Each of the table's classes must have a clip. Titles are read only with a `text_model`, into `cache`."""
    given = Labelling(table.clips["label"].to_numpy(np.intp), pd.factorize(table.sources())[0])
    if (count := len(np.unique(given.labels[given.judged]))) < 2:
        cause = "needs two classes or more that each have readable clips from two different videos"
        raise InputError.at(table.root, f"{cause}, and has {count}")
    texts = None
    if text_model and table.has_titles:
        names = pd.Series(list(map(as_words, table.classes)))
        vectors = text_features(pd.concat([names, table.titles().astype(object)]), text_model, cache)
        texts = Texts(directions(vectors[len(names) :]), directions(vectors[: len(names)]))
    judge = Judge(directions(features), given, texts)
    if judge.echo:
        note("The titles repeat the labels, the doubtful ones too, so the labels are judged by the pictures alone.")
    return judge


def with_used_classes(table: Table) -> Table:
    return table.restrict([table.classes[label] for label in np.unique(table.clips["label"])])


def as_words(name: str) -> str:
    """Of a class's name such as `ApplyEyeMakeup` or `brush_hair`."""
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name)


def text_features(texts: pd.Series, text_model: str, cache: Path) -> Matrix:
    """Zeros for an empty text."""
    numbers, distinct = pd.factorize(texts)
    cached = TitleFeatures(distinct, TitleEncoder(text_model), cache)
    cached.embed()
    features = cached[numbers]
    features[(texts == "").to_numpy(bool)] = 0
    return features
