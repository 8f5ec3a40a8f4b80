from dataclasses import replace

import pytest
from support import REPOSITORY
from support.records import record

from bcn_mm.core.errors import InputError
from bcn_mm.reporting.claim_tables import gaps_by_benchmark, verdicts
from bcn_mm.reporting.pages import page
from bcn_mm.reporting.published import load_claims, published_gap
from bcn_mm.results.claims import Claim, judge
from bcn_mm.study.params import load_params
from bcn_mm.study.plan import plan_of


def row(*accuracies, dataset="d"):
    return [record("", top1, seed=seed, dataset=dataset) for seed, top1 in enumerate(accuracies)]


ROWS = {"high": row(80, 81, 82), "low": row(40, 40, 41), "near": row(41, 38, 42), "two": row(10, 10), "planned": []}


@pytest.mark.parametrize(
    ("better", "worse", "verdict"),
    [
        ("high", "low", "supported"),
        ("low", "high", "contradicted"),
        ("near", "low", "inconclusive"),
        ("high", "two", "untested"),
        ("high", "planned", "not run"),
        ("high", "unknown", "not run"),
    ],
)
def test_verdicts(better, worse, verdict):
    assert judge([Claim("", better, worse)], ROWS)[0].verdict == verdict


def test_holm_counts_only_the_claims_that_were_tested():
    rows, claim = {**ROWS, "above": row(45, 45, 46)}, Claim("", "above", "low")
    alone = judge([claim, Claim("", "high", "two"), Claim("", "high", "planned")], rows)[0]
    among_others = judge([claim, *[Claim("", "near", "low")] * 3], rows)[0]
    assert among_others.p_value == pytest.approx(4 * alone.p_value)
    assert (alone.verdict, among_others.verdict) == ("supported", "inconclusive")


@pytest.mark.parametrize(
    ("worse", "ceiling", "verdict"),
    [(40, 42, "supported"), (40, 41, "untested"), (40, None, "supported"), (99, None, "untested")],
)
def test_without_room_for_the_published_gap_a_claim_is_untested(worse, ceiling, verdict):
    """The paper's gain is 1.1."""
    rows = {"bcn": row(100, 100, 100), "qs_ts": row(*[worse] * 3), "true": row(*[ceiling] * 3) if ceiling else []}
    claim = Claim("BCN > QS+TS", "bcn", "qs_ts", ("d",), (("BCN",), ("QS+TS",)))
    findings = judge([claim], rows, ceilings={"qs_ts": "true"}, published_gap=published_gap)
    assert findings[0].verdict == verdict
    assert ("is 1.0 points below its ceiling" in page([verdicts(findings, "", rows)])) == (verdict == "untested")


def test_a_row_that_beats_its_ceiling_is_said_to_lie_above_it():
    rows = {"bcn": row(50, 50, 50), "qs_ts": row(42, 42, 42), "true": row(40, 40, 40)}
    claim = Claim("BCN > QS+TS", "bcn", "qs_ts", ("d",), (("BCN",), ("QS+TS",)))
    findings = judge([claim], rows, ceilings={"qs_ts": "true"}, published_gap=published_gap)
    assert "is 2.0 points above its ceiling" in page([verdicts(findings, "", rows)])


def test_a_gap_is_the_mean_over_the_claims_benchmarks():
    rows = {"a": row(50) + row(70, dataset="k400") + row(9, dataset="x"), "b": row(40) + row(40, dataset="k400")}
    claims = [Claim("A > B", "a", "b", published=(("TS",), ("TS-",))), Claim("", "a", "b", benchmarks=("d",))]
    findings = judge(claims, rows, published_gap=published_gap)
    assert [finding.gap.mean for finding in findings] == [20, 10]
    text = page([verdicts(findings, "", ["a"]), gaps_by_benchmark(findings, {"d": "D", "k400": "Stand-in"})])
    # The paper's Table 2 has gaps of 1.0, 0.8 and 2.3.
    assert "| A \\> B | +1.4 | +20.0 |" in text
    assert "| Kinetics-400 | +1.0 |" in text
    assert "This profile has no row b." in text


@pytest.mark.parametrize(
    ("than", "difference", "verdict"),
    [
        (("near", "low"), 122 / 3, "supported"),
        (("top", "low"), -10, "contradicted"),
        (("two", "low"), 70.5, "untested"),
    ],
)
def test_a_claim_may_compare_two_gaps(than, difference, verdict):
    (finding,) = judge([Claim("", "high", "low", than=than)], {**ROWS, "top": row(90, 91, 92)})
    assert (finding.gap.mean, finding.verdict) == (pytest.approx(difference), verdict)
    first, second, between = gaps_by_benchmark([finding], {"d": "D"}).rows[0][2:5]
    assert first.value - second.value == pytest.approx(between.value) == pytest.approx(difference)


def test_what_two_gaps_share_cancels_in_their_difference():
    # Each seed moves both gaps alike, and the same thirty videos make the difference.
    rows = {"a": row(30, 60, 90), "b": row(0, 0, 0), "c": row(30, 60, 90), "d": row(30, 30, 30)}
    trend, plain = judge([Claim("", "a", "b", than=("c", "d")), Claim("", "a", "b")], rows)
    assert (trend.verdict, plain.verdict) == ("supported", "inconclusive")
    # Student's t for 30 ones among 100 values, with the variance of one more video that might have differed.
    margin = 1.9842 * (30 * 70 / 99 + 1) ** 0.5
    assert trend.gap.interval == pytest.approx((30 - margin, 30 + margin), abs=0.01)


def test_a_trend_without_its_second_gap_is_not_run():
    assert judge([Claim("", "high", "low", than=("planned", "low"))], ROWS)[0].verdict == "not run"


def test_a_given_checkpoint_meets_every_seed():
    given = record("", 40)
    given.training["trained_here"] = False
    (finding,) = judge([Claim("", "high", "given")], {**ROWS, "given": [given]})
    assert (finding.seeds, finding.gap.mean, finding.verdict) == (3, 41, "supported")


@pytest.mark.parametrize(
    ("worse", "verdict"), [("far", "supported"), ("near", "inconclusive"), ("trained", "untested")]
)
def test_two_given_models_need_no_seeds(worse, verdict):
    rows = {"best": row(80), "far": row(40), "near": row(79), "trained": row(40)}
    for name in ("best", "far", "near"):
        rows[name][0].training["trained_here"] = False
    assert judge([Claim("", "best", worse)], rows)[0].verdict == verdict


def test_records_of_different_data_are_not_paired():
    other = [replace(entry, hashes={"data": "other"}) for entry in ROWS["low"]]
    with pytest.raises(InputError, match="different data"):
        judge([Claim("", "high", "low")], {**ROWS, "low": other})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- {claim: x, better: a, wrose: b}", "0.wrose: unknown key; did you mean worse"),
        ("- {claim: x, better: a, worse: a}", "with itself"),
        ("- {claim: x, better: a, worse: b, published: [[TS], [XY]]}", "no published table has both TS and XY"),
    ],
)
def test_a_mistake_in_a_claim_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        load_claims(tmp_path / "mine.yaml")


@pytest.mark.parametrize("path", ["params.yaml", "profiles/paper/params.yaml", "profiles/controlled/params.yaml"])
def test_a_full_profile_has_every_row_that_its_claims_name(path):
    params = load_params(REPOSITORY / path)
    claims = [claim for name in params.claims for claim in load_claims(params.claims_file(name))]
    assert {name for claim in claims for name in claim.rows} <= {score.row for score in plan_of(params).scores}
