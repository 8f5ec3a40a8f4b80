"""Tables as they go into a paper."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import REPOSITORY
from support.commands import answer, invoke
from support.palette import noisy_features, write_listing
from support.records import record

from bcn_mm.core.errors import InputError
from bcn_mm.reporting.ablations import table2, table3
from bcn_mm.reporting.excerpts import choose, mark_best
from bcn_mm.reporting.export import to_latex
from bcn_mm.reporting.heads import head_tables
from bcn_mm.reporting.lookup import find_table
from bcn_mm.reporting.pages import by_corpus, standalone
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import Cell, Table
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report


def row(name, right, seeds=3):
    """It gets the first `right` of 100 videos right, so two rows differ on as many videos as points."""
    return Row(name, [record(name, right, seed=seed) for seed in range(seeds)])


def lineup(*rows, dataset="d", **others):
    rows = [replace(one, records=[replace(seed, dataset=dataset) for seed in one.records]) for one in rows]
    return Lineup("Generated.", {dataset: "Stand-in"}, rows, **others)


def marks(table, column=1):
    return {str(line[0]): line[column].mark for line in mark_best(table).rows if line[column].mark}


def test_a_section_carries_its_pages_metric_seeds_and_a_label_but_no_pointer():
    page = by_corpus({"mine": table3(lineup(row("QS", 40)))}, {"mine": "your clips"})
    (text,) = map(to_latex, standalone(page))
    assert r"\caption{What each part of BCN adds. Pre-trained on your clips. Top-1 accuracy in percent" in text
    assert r"the mean over seeds 0, 1, 2; $\pm$ is a 95\% interval over seeds" in text
    assert r"\label{tab:table3_calibration.mine}" in text and ".md" not in text


def test_the_best_is_marked_with_those_not_shown_to_be_worse():
    # By the sign test, 2 disagreements give p = 0.5, and 40 give 2e-12.
    table = table2(lineup(row("far", 40), row("near", 78), row("top", 80)))
    assert marks(table) == {"top": "best", "near": "not shown to be worse"}
    assert r"top & \textbf{80.0" in to_latex(mark_best(table)) and r"near & \underline{78.0" in to_latex(
        mark_best(table)
    )
    # On top-5 all get every video.
    assert set(marks(table, 2).values()) == {"best"}


def test_more_rows_take_more_evidence():
    # By the sign test, 8 disagreements give p = 0.008, which is above 0.05 over 15 pairs.
    two = [row("top", 80), row("next", 72)]
    assert "next" not in marks(table2(lineup(*two)))
    assert "next" in marks(table2(lineup(*two, *(row(f"also {n}", 80) for n in range(4)))))


def test_one_seed_shows_no_row_to_be_worse():
    table = table2(lineup(row("far", 40, seeds=1), row("top", 80, seeds=1)))
    assert marks(table)["far"] == "not shown to be worse"
    assert "fewer than 3 seeds" in to_latex(mark_best(table))


def test_ceilings_and_published_figures_do_not_compete():
    heads = lineup(row("low", 20), row("top", 60), corpus="noisy", head="d", ceilings=[row("true labels", 95)])
    assert marks(head_tables([heads], "low", "")[0]) == {"top": "best"}
    table = table2(lineup(row("RG", 20), row("TS", 60), dataset="k400"))
    assert table.rows[1][2].citation and marks(table, 2) == {}
    with pytest.raises(InputError, match="no column with two measured scores"):
        mark_best(choose(table, [], ["Published"]))


def test_rows_and_columns_come_in_the_order_named_without_the_notes_of_the_others():
    table = table2(lineup(row("QS", 20), row("QS, GCE", 30), row("TS", 60), dataset="k400"))
    chosen = choose(table, ["ts", "QS", "TS"], ["Stand-in top-5", "Stand-in top-1"])
    assert [[str(line[0]), *(cell.value for cell in line[1:])] for line in chosen.rows] == [
        ["TS", 100, 60],
        ["QS", 100, 20],
    ]
    assert "Published columns" in to_latex(table) and "Published" not in to_latex(chosen)


def test_the_command_replaces_only_its_own_file(tmp_path):
    out, command = tmp_path / "t.tex", ["table", "5", "--params", REPOSITORY / "params.yaml", "--row", "BCN, linear"]
    for _ in range(2):
        invoke(*command, "--label", "tab:mine", "--out", out)
    assert out.read_text().count("BCN & linear") == 2 and r"\label{tab:mine}" in out.read_text()
    out.write_text("edited")
    with pytest.raises(InputError, match="is in the way"):
        invoke(*command, "--out", out)
    with pytest.raises(InputError, match="--label takes"):
        invoke(*command, "--label", "a}b")


@pytest.mark.slow
def test_a_comparisons_folder_is_marked_by_its_verdicts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = np.arange(200) % 4
    ids, good = write_listing(tmp_path, labels), noisy_features(labels, 0.3)
    models = {"noise|*.npz": np.random.default_rng(1).normal(size=(200, 8)), "good.npz": good, "same.npz": good}
    for name, features in models.items():
        np.savez(name, ids=ids, features=features)
    answer("compare", "corpus.csv", *models, "--protocol", "knn", "--no-copies", "--out", "out")
    for name in ("models", "pairs", "counts", "classes"):
        assert invoke("table", name, "--compared", "out").stdout == Path("out", f"{name}.tex").read_text()
    text = invoke("table", "models", "--compared", "out", "--best").stdout
    assert re.search(r"noise\\textbar\{\}\{\*\}.npz & \d", text) and text.count(r".npz & \textbf") == 2
    with pytest.raises(InputError, match="has no compare"):
        invoke("table", "models", "--compared", tmp_path)


def test_the_demo_has_no_figure_of_untested_claims_and_only_the_paper_has_gaps_that_were_not_run():
    demo, paper = (Report(load_params(REPOSITORY / at / "params.yaml")) for at in (".", "profiles/paper"))
    assert "claims.png" not in [picture.name for picture in demo.pictures]
    ours, theirs = (to_latex(find_table(report.tables, "claims_by_benchmark")) for report in (demo, paper))
    # Table 3 of the paper: BCN is 1.1 points above QS+TS on Kinetics-400.
    assert "not run" not in ours and "not run & Kinetics-400 & +1.1" in theirs


def compiled(tables, folder, options=""):
    body = "\\clearpage\n".join(to_latex(table, f"t{number}") for number, table in enumerate(tables))
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}"
    (folder / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "paper"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert (run.returncode, re.findall(r"^(?:!|Overfull|.*too large).*", run.stdout, re.MULTILINE)) == (0, [])
    return subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder, text=True)


@pytest.mark.slow
@pytest.mark.needs("latex")
@pytest.mark.parametrize("options", ["", "twocolumn"])
def test_every_kind_of_table_compiles_and_fits_its_page(tmp_path, options):
    files = [
        REPOSITORY / "params.yaml",
        *(REPOSITORY / "profiles" / name / "params.yaml" for name in ("controlled", "real")),
    ]
    tables = [table for file in files for table in Report(load_params(file)).exports]
    assert not any(re.search(r"\.md\b|`[^`]|\]\(", to_latex(table).replace("{``}", "")) for table in tables)
    names = [r"[x] & \input{y} $ #1 ~^ 50% <b>", "Łódź crème ą", "猫 🐈", "a\0b", "/very" + "/long_path" * 14]
    odd = Table("猫 }", names[0], " ".join(names), ["Class", *names], [[name, *"12345"] for name in names], names)
    long = Table("long", "Long", "", ["Class", "Top-1"], [[f"class{n}.", Cell("-1.5", -1.5)] for n in range(2500)])
    wide = Table("wide", "Wide", "", ["Class", *(f"model{n}." for n in range(40))], [["one", *["12.3 ± 4.5"] * 40]])
    best = mark_best(table2(lineup(row("near", 78), row("top", 80))))
    text = compiled([*tables, odd, long, wide, best], tmp_path, options)
    assert r"[x] & \input{y} $ #1" in text and "(U+732B)" in text
    assert len(set(re.findall(r"class\d+\.", text))) == 2500 and len(set(re.findall(r"model\d+\.", text))) == 40
