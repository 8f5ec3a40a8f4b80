"""What the parameters' types cannot say, checked before any stage runs: names of things, and the keys of recipes."""

from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.core.overrides import lay_over
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.formats import READERS
from bcn_mm.formats.public.catalogue import find_public
from bcn_mm.study.params import Params
from bcn_mm.study.plan import Plan, plan_of
from bcn_mm.study.runs import Searcher
from bcn_mm.study.schema import Overrides

_Recipes = dict[str, Overrides]  # by their names in the parameters, in the order in which they are laid over a config


def check_parameters(params: Params) -> None:
    """At every value of every sweep too."""
    plan = plan_of(params)
    plans = [plan, *(plan_of(point.narrowed) for points in plan.points.values() for point in points)]
    for one in plans:
        _check_names(one)
    # Hundreds of runs share a few configs.
    distinct = {repr(pair): pair for one in plans for pair in _recipes(one)}
    for path, recipes in distinct.values():
        _check_keys(path, recipes)


def _check_names(plan: Plan) -> None:
    params = plan.params
    sources = [one.source for section in (params.corpora, params.benchmarks) for one in section.values()]
    for source in [*sources, *(source for features in params.features.values() for source in features.sources)]:
        READERS.module_of(source.format)
    for public in params.public.values():
        find_public(public.name)
    protocols = [name for transfer in params.comparisons.transfer for name in transfer.protocols if name != "finetune"]
    for name in [*protocols, *(name for model in params.models.values() for name in model.protocols)]:
        PROTOCOLS.module_of(name)


def _recipes(plan: Plan) -> Iterator[tuple[Path, _Recipes]]:
    params = plan.params
    yield from ((params.config(run.method), run.overrides) for run in plan.runs if run.seed == params.seeds[0])
    for score in plan.scores:
        if isinstance(score.subject, Searcher):
            study = score.subject.study
            yield from ((path, {f"retrieval.{study}.recipe": params.retrieval[study].recipe}) for path in score.configs)
        elif score.protocol in ("finetune", "supervised"):
            yield score.configs[-1], {"comparisons.supervised_recipe": params.comparisons.supervised_recipe}


def _check_keys(path: Path, recipes: _Recipes) -> None:
    try:
        config = read_config(path)
    except InputError:
        # That is no fault of the parameters, and stops only the stages of this config.
        return
    for where, values in {} if config.get("full_size") else recipes.items():
        lay_over(config, values, where)
