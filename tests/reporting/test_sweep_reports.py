from dataclasses import replace

import pytest
from matplotlib.figure import Figure
from support.records import record

from bcn_mm.core.errors import InputError
from bcn_mm.reporting.figures.sweeps import sweep_picture
from bcn_mm.reporting.pages import page
from bcn_mm.reporting.rows import Row
from bcn_mm.reporting.sweeps import SweptRows


def sweep_of(*values):
    """Top-1 is 40, 50 and so on. The second column was run only at the first value."""
    points = [(value, [Row("BCN", [record("BCN", 40 + 10 * place)]), Row("_QS")]) for place, value in enumerate(values)]
    points[0][1][1] = Row("_QS", [record("QS", 30)])
    return SweptRows("rate", "recipe.lr", "Generated.", {"d": "D"}, points)


def drawn(sweep):
    figure = Figure()
    sweep_picture(sweep).draw(figure)
    return figure.axes[0]


def test_each_value_is_a_row_with_intervals():
    table = sweep_of(0.1, None).table
    assert table.name == "sweep_rate"
    # t(99) = 1.9842 times the standard error of 40, 30 and 50 right in 100.
    assert "| 0.1 | 40.0 ± 10.0 | 30.0 ± 9.8 |\n| null | 50.0 ± 9.8 | not run |" in page([table])


def test_rows_may_differ_by_design_but_the_seeds_of_a_cell_may_not():
    first, other = record("BCN", 40), replace(record("BCN", 50, seed=1), hashes={"data": "other"})
    apart = SweptRows("k", "p", "", {"d": "D"}, [(1, [Row("BCN", [first])]), (2, [Row("BCN", [other])])])
    assert "BCN on D: the test data differ from row to row." in apart.table.notes
    with pytest.raises(InputError, match="different data"):
        Row("BCN", [first, other])


@pytest.mark.parametrize(
    ("values", "scale", "points"),
    [
        ((0.7, 0.5), "linear", [[0.5, 50], [0.7, 40]]),
        ((0.001, 0.1), "log", [[0.001, 40], [0.1, 50]]),
        ((0, 1000), "linear", [[0, 40], [1000, 50]]),
        ((True, False), "linear", [[0, 40], [1, 50]]),
        ((5, "auto"), "linear", [[0, 40], [1, 50]]),
    ],
)
def test_the_axis_suits_the_values_and_what_was_not_run_is_left_out(values, scale, points):
    axes = drawn(sweep_of(*values))
    full, partial = (column.lines[0].get_xydata().tolist() for column in axes.containers)
    assert (axes.get_xscale(), full, len(partial)) == (scale, points, 1)
    assert [text.get_text() for text in axes.figure.legends[0].texts] == ["BCN on D", "_QS on D"]


def test_a_sweep_that_was_not_run_says_so():
    sweep = SweptRows("k", "p", "", {"d": "D"}, [(1, [Row("BCN")])])
    assert [text.get_text() for text in drawn(sweep).texts] == ["not run"]
