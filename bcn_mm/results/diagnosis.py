"""What a record of a diagnosis holds. `bcn_mm.diagnosis` measures it, and `reporting` shows it."""

from typing import NotRequired, TypedDict

from bcn_mm.results.origin import Method


class ThresholdRates(TypedDict):
    """The share of the clips that would take each branch, as [query threshold][text threshold]."""

    thresholds: list[float]
    t2q: list[list[float]]
    q2t: list[list[float]]


class Closeness(TypedDict):
    """Of one `target` to the truth, before and after it is refined, as a mean over one kind of `clips`."""

    target: str
    clips: str
    count: int
    fired: int
    primary: float
    refined: float


class AccuracyCurve(TypedDict):
    name: str
    stage: int
    points: list[tuple[int, float]]  # iteration and top-1


class AccuracyCurves(TypedDict):
    benchmark: str
    curves: list[AccuracyCurve]


class TitleClusters(TypedDict):
    """Each title's place on a map, and the number of its cluster among `names`."""

    query: str
    points: list[list[float]]
    clusters: list[int]
    names: list[str]


class CorrectedClip(TypedDict):
    """Its three distributions are over the few `classes` that matter. `frames` names a picture beside the record."""

    branch: str
    id: str
    query: str
    classes: list[str]
    primary: list[float]
    predicted: list[float]
    refined: list[float]
    concept: NotRequired[str]
    title: NotRequired[str]
    frames: NotRequired[str]


class StoredDiagnosis(TypedDict):
    """`curves` has each epoch's figures. `firing` has each view's rates, and the first release did not write it."""

    method: Method
    seed: int
    clips: int
    thresholds: list[float]
    curves: list[dict[str, float]]
    sweep: ThresholdRates
    firing: NotRequired[dict[str, dict[str, float]]]
    targets: list[Closeness]
    accuracy: AccuracyCurves | None
    title_clusters: TitleClusters | None
    examples: list[CorrectedClip]
