"""`bcn-mm`."""

from collections.abc import Callable, Sequence

import typer

from bcn_mm.cli import (
    checkpoints,
    classifiers,
    collection,
    data,
    own_clips,
    provenance,
    retrieval,
    running,
    stages,
    study,
)
from bcn_mm.cli.dedup import dedup
from bcn_mm.cli.get import get
from bcn_mm.cli.gpu import check_gpu
from bcn_mm.cli.output import plain_errors
from bcn_mm.cli.table import table

app = typer.Typer(
    help="Weakly-supervised video representation learning, reproducibly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(stages.app, name="stage", rich_help_panel="Studies")
_PANELS: dict[str, Sequence[Callable[..., None]]] = {
    "Your own clips": (
        own_clips.compare,
        own_clips.audit,
        classifiers.fit,
        classifiers.predict,
        retrieval.index,
        retrieval.search,
    ),
    "Studies": (study.init, running.run, running.graph, study.doctor, provenance.explain, provenance.verify),
    "Writing up": (table, provenance.quote),
    "Your machine": (check_gpu,),
    "Data": (get, data.sample, data.inspect, data.check, data.pack, data.prototypes, dedup),
    "Collecting a corpus": (collection.queries, collection.collect, collection.fetch, collection.clips),
    "Checkpoints": (checkpoints.embed, checkpoints.export),
    "Search": (retrieval.features, retrieval.score),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def main() -> None:
    with plain_errors():
        stages.refuse_first_release_graph()
        app()
