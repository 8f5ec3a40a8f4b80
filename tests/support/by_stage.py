"""A study's stages, performed in this process."""

from bcn_mm.pipeline.perform import perform
from bcn_mm.pipeline.stages import Stage
from bcn_mm.study.stage import STAGES
from bcn_mm.study.stages import declarations_of, stages_of


def perform_stages(params, *names):
    """The due jobs of every cell of these stages, in the order given."""
    cells = stages_of(params)
    for name in names:
        for cell in cells:
            if cell.declared.name == name:
                perform(cell)


def redo(params, stage, /, **values):
    """All jobs of one cell, also at values that the parameters do not list."""
    declarations_of(params)  # declares them
    perform(Stage(STAGES[stage], params, values), force=True)
