"""The package's own stages. Every module in this folder is found by itself."""

import pkgutil
from dataclasses import replace
from importlib import import_module

from bcn_mm.core.errors import InputError
from bcn_mm.study.params import Params
from bcn_mm.study.stage import KINDS, STAGES, Cell, Stage


def stages_of(params: Params) -> list[Stage]:
    """The package's stages and those of the profile's `plugins`, from data to reports."""
    _import_stages()
    packages = {"bcn_mm", *(plugin.partition(".")[0] for plugin in params.plugins)}
    own = [stage for stage in STAGES.values() if stage.module.partition(".")[0] in packages and stage.when(params)]
    own = [replace(stage, inputs=[*stage.inputs, *stage.further_inputs(params)]) for stage in own]
    return sorted(own, key=lambda stage: (KINDS.index(stage.kind), stage.module))


def cells_of(params: Params) -> list[Cell]:
    return [cell for stage in stages_of(params) for cell in stage.cells(params)]


def find_cell(params: Params, name: str) -> Cell:
    for cell in cells_of(params):
        if cell.name == name:
            return cell
    raise InputError(f"the profile {params.profile} has no stage {name!r}; `bcn-mm run --dry` lists them")


def _import_stages() -> None:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
