import csv
import re
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from PIL import Image
from support.intervals import without_intervals
from support.records import BOTH, record

from bcn_mm.reporting import markdown
from bcn_mm.reporting.ablations import table2, table3
from bcn_mm.reporting.comparisons import comparison_table
from bcn_mm.reporting.diagnosis import Diagnosed, diagnosis_tables
from bcn_mm.reporting.export import to_csv, to_latex
from bcn_mm.reporting.figures.classes import class_pictures, confusions
from bcn_mm.reporting.pages import page
from bcn_mm.reporting.published import Setup, load_published
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import Table


def shown(table):
    """The page without its intervals."""
    return without_intervals(page([table]))


def results(**methods):
    return Lineup("Generated.", {"d": "Stand-in"}, [Row(*item) for item in methods.items()])


def in_eight_classes(one):
    (split,), labels = one.splits, [video % 8 for video in range(100)]
    guesses = [[(label + guess) % 8 for guess in best] for label, best in zip(labels, split.predictions, strict=True)]
    return replace(one, splits=[replace(split, labels=labels, predictions=guesses)])


def test_table_2_has_chance_means_over_seeds_and_cells_not_run():
    seeds = [in_eight_classes(record("RG", 40)), in_eight_classes(record("RG", 45, seed=1))]
    rows = {"rg": seeds, "qs": [record("QS", 1, tables=[3])], "tr": []}
    text = shown(table2(results(**rows)))
    assert "| Chance | 12.5 | 62.5 |\n| RG | 42.5 | 100.0 |\n| tr | not run | not run |\n" in text
    assert "scored / listed 100 / 101" in text


def test_table_3_shows_what_each_row_uses_and_how_often_it_fired():
    one_way = record("BCN_Q", 50, head={**BOTH, "calibration": {"query_to_text": False}}, rates={"t2q": 0.125})
    text = shown(table3(results(untrained=[record("Untrained", 20, iterations=0)], bcn_q=[one_way])))
    assert "| Untrained |  |  |  |  | 20.0 |  |  |\n| BCN_Q | ✓ | ✓ | ✓ |  | 50.0 | 12.5% |  |\n" in text
    assert "by construction" not in text
    assert "not above" not in text


@pytest.mark.parametrize(
    ("shares", "cell"),
    [
        ([0.1, 0.2, 0.3], r"20.0% \[0.0, 44.8\]"),  # t(2) = 4.303, times 10 over the root of 3
        ([0.4, 0.5, 0.6], "50.0% ± 24.8"),
        ([0.0001, 0.0002, 0.0003], r"0.0200% \[0.0000, 0.0448\]"),
        ([0, 0, 0], "0.0%"),
    ],
)
def test_a_firing_rate_counts_each_seed_once_however_many_benchmarks_scored_it(shares, cell):
    head = {**BOTH, "calibration": {"query_to_text": False}}
    records = [
        record("BCN_Q", 50, head=head, rates={"t2q": share}, seed=seed, dataset=dataset)
        for seed, share in enumerate(shares)
        for dataset in ("d", "e")
    ]
    assert f"| {cell} |  |\n" in page([table3(results(bcn_q=records))])


def test_table_3_owns_up_to_silent_branches_weak_rows_and_unequal_budgets():
    silent = record("BCN", 20, head={**BOTH, "calibration": {}}, rates={"t2q": 0, "q2t": 0}, iterations=200)
    text = shown(
        table3(results(untrained=[record("Untrained", 20, iterations=0)], qs=[record("QS", 30)], bcn=[silent]))
    )
    assert "No branch fired in BCN: those rows and QS+TS are equal by construction." in text
    assert "not above the untrained backbone's on Stand-in: BCN." in text
    assert "Unequal budgets: QS 100, BCN 200" in text


@pytest.mark.parametrize("text", ["a|b", "<b>x</b>", "*a* _b_ `c`", "[a](b)", "a\\|b &amp;", "BCN_Q"])
def test_users_text_stays_text_in_a_table(text):
    tokens = MarkdownIt().enable("table").parse(markdown.table(["h", "i"], [[text, "x"]]))
    cell = [token for token in tokens if token.type == "inline"][2]
    assert [(child.type, child.content) for child in cell.children] == [("text", text)]


def test_the_diagnosis_gives_firing_and_change_an_interval_over_seeds():
    def stored(fired, refined):
        target = {"target": "query", "clips": "all", "count": 100, "fired": fired, "primary": 0.5, "refined": refined}
        sweep = {"thresholds": [0.5], "t2q": [[0]], "q2t": [[0]]}
        run = {"method": {"name": "BCN"}, "seed": fired, "thresholds": [0.5, 0.5], "clips": 100, "curves": []}
        return {**run, "targets": [target], "sweep": sweep}

    seeds = {Path("0"): stored(10, 0.51), Path("1"): stored(20, 0.52), Path("2"): stored(30, 0.53)}
    text = page(diagnosis_tables([Diagnosed("bcn", "web", seeds)], "Generated."))
    assert r"| BCN on web | query | all | 100 | 20.0% \[0.0, 44.8\] | 50.0 | 52.0 | +2.0 ± 2.5 |" in text


def test_a_published_column_stands_beside_its_measured_one():
    rows = [Row("qs", [record("QS", 30, dataset="k400")])]
    text = shown(table3(Lineup("Generated.", {"k400": "Stand-in"}, rows)))
    assert "| Stand-in | Published: Kinetics-400 |" in text
    assert "| 30.0 | 71.1 |" in text


def test_only_like_things_share_a_row():
    measured = [record("", 50, dataset="k400")]
    ours = [
        Row(name, measured, name, setup=Setup(name, "supervised", "ImageNet", "ResNet-50"), datasets=["k400"])
        for name in ("I3D", "TSM")
    ]
    text = shown(comparison_table(4, Lineup("", {"k400": "Kinetics-400"}, ours)))
    assert "| TSM | supervised | ImageNet | ResNet-50 | 50.0 | 100.0 | 74.1 | 91.2 |" in text
    assert "| I3D | supervised | ImageNet | ResNet-50 | 50.0 | 100.0 | - | - |" in text
    assert "| I3D (quoted) | supervised | ImageNet | Inception | not run | not run | 72.1 | 90.3 |" in text
    assert "| TSM | supervised" not in shown(comparison_table(6, Lineup("", {}, ours)))


def test_a_data_set_that_the_profile_lacks_is_not_run():
    ours = [Row("bcn", [record("BCN", 50, dataset="ucf101")], setup=Setup("BCN", "linear", "YOVO-3M", "ResNet-50"))]
    assert "| BCN | linear | YOVO-3M | ResNet-50 | 50.0 | not run | 93.5 | 67.6 |" in shown(
        comparison_table(5, Lineup("", {"ucf101": "U"}, ours))
    )


def test_every_published_row_is_a_line_of_the_paper(shared_data):
    lines = (shared_data.parent / "papers" / "bcn.txt").read_text().splitlines()
    printed = {(line.split()[0], *re.findall(r"\b\d\d\.\d\b", line)) for line in lines if line.strip()}
    for table in load_published()["tables"].values():
        for approach, _, _, _, *figures in table["rows"]:
            name = approach.split()[0].replace("\u03c1BYOL", "\u03c1")
            assert (name, *(f"{figure:.1f}" for figure in figures if figure)) in printed or approach == "InfoNCE"


def test_a_cell_has_its_interval_in_markdown_and_as_columns_in_csv():
    table = table2(results(rg=[record("RG", 40)]))
    # Wilson's interval for 40 right in 100 is [30.9, 49.8]. Student's t widens it a little.
    assert r"| RG | 40.0 ± 10.0 | 100.0 \[96.2, 100.0\] |" in page([table])
    row = list(csv.DictReader(to_csv(table).splitlines()))[1]
    figures = [float(row[f"Stand-in top-1{end}"]) for end in ("", " (95% low)", " (95% high)")]
    assert figures == pytest.approx([40, 30.9, 49.8], abs=0.2)


def test_users_text_stays_text_in_the_exports():
    table = Table("t", "100%", "", ["h", "i"], [["=1+1", 'a,"b"'], ["[x] BCN_Q & \\input{y} $", "-"]])
    assert list(csv.reader(to_csv(table).splitlines()))[1] == ["'=1+1", 'a,"b"']
    assert r"{[}x{]} BCN\_Q \& \textbackslash{}input\{y\} \$ & -- \\" in to_latex(table)
    assert r"\caption{100\%." in to_latex(table)


def test_users_text_is_no_formula_in_a_figure(tmp_path):
    # As mathematics, the first name does not parse.
    named = replace(record("QS", 40), classes=[r"$\frac{$", "5$ or 6$", "_hidden", "猫 🐈", *"efgh"])
    (picture,) = class_pictures([named], [named], r"$\nothing$")
    with Image.open(picture.save(tmp_path, r"$\nothing$")) as saved:
        assert saved.width == 880


def test_confusions_pool_the_seeds():
    assert confusions([record("", 40), record("", 60, seed=1)])[0, :3].tolist() == [50, 50, 0]
