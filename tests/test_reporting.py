import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from bcn_mm.core.records import Record, SplitResult
from bcn_mm.reporting import markdown
from bcn_mm.reporting.ablations import table2, table3
from bcn_mm.reporting.comparisons import Comparison, comparison_table
from bcn_mm.reporting.published import Setup, load_published
from bcn_mm.reporting.results import MethodResults, Results

BOTH = {"loss_query": {"type": "SoftTargetLoss"}, "loss_text": {"type": "SoftTargetLoss"}}


def record(name, top1, *, head=BOTH, iterations=100, rates=None, seed=0, tables=(2, 3)):
    corpus = {"clips": 9, "unreadable": 0, "queries": 2, "prototypes": 3, "text_model": "bert"}
    training = {
        "iterations": iterations,
        "firing_rates": rates or {},
        "last_epoch": {},
        "corpus": {**corpus, "dropped_mass": {"mean": 0, "max": 0}},
        "settings": {"model": {"cls_head": head}},
    }
    split = SplitResult(1, 10, 20, 19, top1, 90, [], [], [])
    method, metrics = {"name": name, "tables": tables}, {"top1": top1, "top5": 90}
    return Record(method, "d", seed, {"views": 10, "cost": 8}, metrics, training, {}, {}, list("abcdefgh"), [split])


def results(**methods):
    return Results("Generated.", {"d": "Stand-in"}, [MethodResults(*item) for item in methods.items()])


def test_table_2_has_chance_means_over_seeds_and_cells_not_run():
    rows = {"rg": [record("RG", 40), record("RG", 45, seed=1)], "qs": [record("QS", 1, tables=[3])], "tr": []}
    text = table2(results(**rows))
    assert "| Chance | 12.5 | 62.5 |\n| RG | 42.5 | 90.0 |\n| tr | not run | not run |\n" in text
    assert "scored / listed 19 / 20" in text


def test_table_3_shows_what_each_row_uses_and_how_often_it_fired():
    one_way = record("BCN_Q", 50, head={**BOTH, "calibration": {"query_to_text": False}}, rates={"t2q": 0.125})
    text = table3(results(untrained=[record("Untrained", 20, iterations=0)], bcn_q=[one_way]))
    assert "| Untrained |  |  |  |  | 20.0 |  |  |\n| BCN_Q | ✓ | ✓ | ✓ |  | 50.0 | 12.5% |  |\n" in text
    assert "by construction" not in text
    assert "not above" not in text


def test_table_3_owns_up_to_silent_branches_weak_rows_and_unequal_budgets():
    silent = record("BCN", 20, head={**BOTH, "calibration": {}}, rates={"t2q": 0, "q2t": 0}, iterations=200)
    text = table3(results(untrained=[record("Untrained", 20, iterations=0)], qs=[record("QS", 30)], bcn=[silent]))
    assert "No branch fired in BCN: those rows and QS+TS are equal by construction." in text
    assert "not above the untrained backbone's on Stand-in: BCN." in text
    assert "Unequal budgets: QS 100, BCN 200" in text


@pytest.mark.parametrize("text", ["a|b", "<b>x</b>", "*a* _b_ `c`", "[a](b)", "a\\|b &amp;", "BCN_Q"])
def test_users_text_stays_text_in_a_table(text):
    tokens = MarkdownIt().enable("table").parse(markdown.table(["h", "i"], [[text, "x"]]))
    cell = [token for token in tokens if token.type == "inline"][2]
    assert [(child.type, child.content) for child in cell.children] == [("text", text)]


def test_a_published_column_stands_beside_its_measured_one():
    rows = [MethodResults("qs", [replace(record("QS", 30), dataset="k400")])]
    text = table3(Results("Generated.", {"k400": "Stand-in"}, rows))
    assert "| Stand-in | Published: Kinetics-400 |" in text
    assert "| 30.0 | 71.1 |" in text


def test_only_like_things_share_a_row():
    measured = [replace(record("", 50), dataset="k400")]
    ours = [
        Comparison(Setup(name, "supervised", "ImageNet", "ResNet-50"), measured, ["k400"]) for name in ("I3D", "TSM")
    ]
    text = comparison_table(4, "", {"k400": "Kinetics-400"}, ours)
    assert "| TSM | supervised | ImageNet | ResNet-50 | 50.0 | 90.0 | 74.1 | 91.2 |" in text
    assert "| I3D | supervised | ImageNet | ResNet-50 | 50.0 | 90.0 | - | - |" in text
    assert "| I3D (quoted) | supervised | ImageNet | Inception | not run | not run | 72.1 | 90.3 |" in text
    assert "| TSM | supervised" not in comparison_table(6, "", {}, ours)


def test_a_data_set_that_the_profile_lacks_is_not_run():
    ours = [Comparison(Setup("BCN", "linear", "YOVO-3M", "ResNet-50"), [replace(record("", 50), dataset="ucf101")])]
    assert "| BCN | linear | YOVO-3M | ResNet-50 | 50.0 | not run | 93.5 | 67.6 |" in comparison_table(
        5, "", {"ucf101": "U"}, ours
    )


def test_every_published_row_is_a_line_of_the_paper(shared_data):
    lines = (shared_data.parent / "papers" / "bcn.txt").read_text().splitlines()
    printed = {(line.split()[0], *re.findall(r"\b\d\d\.\d\b", line)) for line in lines if line.strip()}
    for table in load_published()["tables"].values():
        for approach, _, _, _, *figures in table["rows"]:
            name = approach.split()[0].replace("\u03c1BYOL", "\u03c1")
            assert (name, *(f"{figure:.1f}" for figure in figures if figure)) in printed or approach == "InfoNCE"
