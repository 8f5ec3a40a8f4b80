"""A study's stages, performed in this process."""

from bcn_mm.pipeline.perform import perform
from bcn_mm.study.stage import STAGES, Cell
from bcn_mm.study.stages import cells_of, stages_of


def perform_stages(params, *names):
    """The due jobs of every cell of these stages, in the order given."""
    cells = cells_of(params)
    for name in names:
        for cell in cells:
            if cell.stage.name == name:
                perform(cell)


def redo(params, stage, /, **values):
    """All jobs of one cell, also at values that the parameters do not list."""
    stages_of(params)  # declares them
    perform(Cell(STAGES[stage], params, values), force=True)
