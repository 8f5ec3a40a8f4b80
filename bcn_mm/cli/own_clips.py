"""`bcn-mm compare` and `audit`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.options import MODEL_HELP, PICTURE_MODEL, Cache, DataFormat, Modules, Views, Workers, cache_folder
from bcn_mm.cli.output import SHOWN, Json, show
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import kept_notes, note
from bcn_mm.core.registry import import_own

if TYPE_CHECKING:
    from bcn_mm.evaluation.feature_protocol import FeatureProtocol
    from bcn_mm.formats import ClipTable

TITLE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_COMPARED = [name + end for name in ("models", "pairs", "counts", "classes") for end in (".csv", ".tex")]

Data = Annotated[Path, typer.Argument(metavar="DATA", help="One folder a class, a corpus table, or see --format.")]
Copies = Annotated[bool, typer.Option(help="Search for clips that look the same, which decodes them all.")]
Resize = Annotated[bool, typer.Option(help="Otherwise a picture model sees frames at their own size.")]


def compare(
    data: Data,
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=MODEL_HELP)],
    protocol: Annotated[str, typer.Option(help="linear, knn, few_shot, zero_shot or module:Class.")] = "linear",
    out: Annotated[Path | None, typer.Option(help="Folder for markdown, CSV, LaTeX and a page.")] = None,
    format: DataFormat = None,
    split: Annotated[int, typer.Option(min=1, help="Which of the data set's own splits.")] = 1,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate even if there is a split.", show_default="5, if none")
    ] = None,
    shots: Annotated[int | None, typer.Option(min=1, help="Clips a class, for few_shot.", show_default="5")] = None,
    prompt: Annotated[str | None, typer.Option(help="For zero_shot.", show_default="a video of {}")] = None,
    copies: Copies = True,
    views: Views = None,
    resize: Resize = True,
    workers: Workers = 1,
    cache: Cache = None,
    module: Modules = None,
    as_json: Json = False,
) -> None:
    """Say which model is better on your labelled clips, and how sure that is."""
    with kept_notes() as of_reading:
        table = _read(data, format, module, out)
    chosen = _protocol(protocol, shots=shots, prompt=prompt)

    from bcn_mm.apps.compare.comparison import Division, compare_models
    from bcn_mm.apps.compare.report import PAGE, ModelComparison
    from bcn_mm.encoders import load_encoder

    division, dataset = Division(split, folds, copies), data.absolute().name
    with _own_files("compare", out, [PAGE, "compare.md", *_COMPARED], data):
        with kept_notes() as of_scoring:
            encoders = [(model, load_encoder(model, views=views, resize=resize)) for model in models]
            records = compare_models(
                table, encoders, chosen, division, dataset=dataset, cache=cache_folder(cache), workers=workers
            )
        comparison = ModelComparison(records, [*of_reading, *of_scoring])
        if out:
            comparison.write(out)
            note(f"Wrote {out / PAGE}, with its tables as markdown, CSV and LaTeX beside it.")
    show(comparison.as_json(), comparison.as_text(), as_json)


def audit(
    data: Data,
    model: Annotated[str, typer.Option(help=MODEL_HELP)] = PICTURE_MODEL,
    out: Annotated[Path | None, typer.Option(help="Folder for the CSV files and the page.")] = None,
    format: DataFormat = None,
    titles: Annotated[bool, typer.Option(help="Use the titles too, where there are any.")] = True,
    text_model: Annotated[str, typer.Option(help="A transformers model, for the titles.")] = TITLE_MODEL,
    copies: Copies = True,
    views: Views = None,
    resize: Resize = True,
    workers: Workers = 1,
    cache: Cache = None,
    module: Modules = None,
    as_json: Json = False,
) -> None:
    """Rank your labels by how likely they are to be wrong, and suggest others. No file of yours is changed."""
    from bcn_mm.formats.own import require_files

    table = _read(data, format, module, out)
    require_files(table)

    from bcn_mm.apps.audit.labels import audit_labels
    from bcn_mm.apps.audit.report import FILES, PAGE, AuditReport
    from bcn_mm.encoders import load_encoder

    with _own_files("audit", out, [*FILES, PAGE], data):
        encoder = load_encoder(model, views=views, resize=resize)
        text = text_model if titles else None
        found = audit_labels(table, encoder, text_model=text, cache=cache_folder(cache), workers=workers, copies=copies)
        report = AuditReport(found)
        if out:
            report.write(out)
    ending = f"Open {out / PAGE} to review them." if out else "--out DIR lists all of these, with a page to review."
    note(f"{report.summary} {ending}")
    flagged = report.ranking[report.ranking["flagged"]].head(SHOWN).to_dict("records")
    lines = ["{score:.2f}  {clip}  {label} -> {suggested}".format_map(clip) for clip in flagged]
    show(report.as_json() if as_json else None, "\n".join(lines) or "No label is flagged.", as_json)


def _read(data: Path, format: str | None, modules: list[str] | None, out: Path | None) -> "ClipTable":
    from bcn_mm.formats.own import read_labelled

    for name in modules or []:
        import_own(name)
    table = read_labelled(data, format)
    if out:
        # Now, and not after an hour of extraction.
        out.mkdir(parents=True, exist_ok=True)
    return table


def _own_files(command: str, out: Path | None, names: Sequence[str], data: Path) -> AbstractContextManager[None]:
    from bcn_mm.core.outputs import own_outputs

    return own_outputs(f"bcn-mm {command}", *(out / name for name in names if out), inputs=[data])


def _protocol(name: str, **options: int | str | None) -> "FeatureProtocol":
    from inspect import signature

    from bcn_mm.evaluation.benchmark import feature_protocol
    from bcn_mm.evaluation.settings import LinearProtocol

    name = {"few-shot": "few_shot", "zero-shot": "zero_shot", "kNN": "knn"}.get(name, name)
    kind, given = feature_protocol(name), {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - signature(kind).parameters.keys():
        raise InputError(f"--{option} does not go with the protocol {name}")
    return kind(name, LinearProtocol(), **given)
