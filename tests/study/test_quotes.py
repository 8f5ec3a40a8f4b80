"""Figures in a study's own pages come from its records."""

import shutil
from dataclasses import replace

import pytest
from support import REPOSITORY
from support.commands import invoke
from support.own_study import edited_params, replace_text

from bcn_mm.core.errors import InputError
from bcn_mm.results.records import load_record
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report
from bcn_mm.study.verify import verify_quotes

PAGE = "# Mine\n\n<!-- quoted from docs/quotes/mine.md.jinja -->\n<!-- end of quote -->\n\nMy own words.\n"


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The committed demo, without its search study."""
    for name in ("reports/demo/records", "reports/demo/leakage", "configs"):
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    with edited_params(tmp_path) as values:
        values.update(retrieval={}, claims=["bcn"])
    (tmp_path / "docs/quotes").mkdir(parents=True)
    (tmp_path / "README.md").write_text(PAGE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def quote(study, template):
    (study / "docs/quotes/mine.md.jinja").write_text(template)
    return invoke("quote").stdout


def test_a_quoted_figure_is_the_records_and_an_edited_one_fails(study):
    top1 = load_record(study / "reports/demo/records/second_stage/seed0/bcn.k400.json").metrics["top1"]
    assert quote(study, 'BCN has {{ demo.mean("3", "BCN", "K400 stand-in") }}.') == "Wrote README.md.\n"
    assert (study / "README.md").read_text() == PAGE.replace("-->\n<!--", f"-->\n\nBCN has {top1:.1f}.\n\n<!--")
    invoke("stage", "report")
    assert invoke("verify").exit_code == 0

    replace_text(study / "README.md", f"{top1:.1f}", "99.9")
    failed = invoke("verify")
    assert failed.exit_code == 1
    assert f"README.md, line 5: reads 'BCN has 99.9.', but the records give 'BCN has {top1:.1f}.'" in failed.stdout


def test_a_page_that_lost_its_marks_fails(study):
    quote(study, "Nothing.")
    (study / "README.md").write_text("BCN has 99.9.\n")
    assert "no page has the lines" in verify_quotes(study, [])["problems"][0]


def test_an_indented_example_of_the_marks_is_left_alone(study):
    example = "Write:\n\n    <!-- quoted from NAME -->\n    <!-- end of quote -->\n"
    (study / "docs/how.md").write_text(example)
    assert quote(study, "Nothing.") == "Wrote README.md.\n"
    assert (study / "docs/how.md").read_text() == example


def test_a_figure_whose_record_is_gone_fails(study):
    quote(study, '{{ demo.cell("3", "BCN", "K400 stand-in") }}')
    params = replace(load_params(study / "params.yaml"), seeds=(5,))
    assert "has not run 'BCN'" in verify_quotes(study, [Report(params)])["problems"][0]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ('{{ demo.claim("BCN > QS+TS", "supported") }}', "is now untested, not supported"),
        ('{{ demo.cell("3", "BCN", "stand-in") }}', "fits 3 cells"),
        ('{{ expect(false, "BCN leads") }}', "no longer holds that BCN leads"),
        ('{{ mine.cell("3", "BCN", "t2q") }}', "'mine' is undefined"),
        ("\n{{ demo.cell( }}", "line 2"),
    ],
)
def test_words_that_the_records_do_not_bear_out_are_refused(study, template, message):
    with pytest.raises(InputError, match=f"mine.md.jinja.*{message}"):
        quote(study, template)
    assert (study / "README.md").read_text() == PAGE
