"""The package's own stages. Every module in this folder is found by itself."""

import pkgutil
from dataclasses import replace
from importlib import import_module

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.stages import KINDS, Declaration, Stage
from bcn_mm.study.earlier import keeping_equal_results
from bcn_mm.study.params import Params
from bcn_mm.study.stage import STAGES


def declarations_of(params: Params) -> list[Declaration[Params]]:
    """The package's stages and those of the profile's `plugins`, from data to reports."""
    _import_stages()
    packages = {"bcn_mm", *(plugin.partition(".")[0] for plugin in params.plugins)}
    own = [stage for stage in STAGES.values() if stage.module.partition(".")[0] in packages and stage.when(params)]
    own = [replace(stage, inputs=[*stage.inputs, *stage.further_inputs(params)]) for stage in own]
    own = [replace(stage, around_job=keeping_equal_results) for stage in own]
    return sorted(own, key=lambda stage: (KINDS.index(stage.kind), stage.module))


def stages_of(params: Params) -> list[Stage[Params]]:
    return [stage for declared in declarations_of(params) for stage in declared.stages(params)]


def find_stage(params: Params, name: str) -> Stage[Params]:
    for stage in stages_of(params):
        if stage.name == name:
            return stage
    raise InputError(f"the profile {params.profile} has no stage {name!r}; `bcn-mm run --dry` lists them")


def _import_stages() -> None:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
