"""Before `bcn-mm run` starts: which cells it makes, and which downloads the user agrees to."""

from collections.abc import Callable
from pathlib import Path

from bcn_mm.core.errors import InputError, first_few
from bcn_mm.pipeline.order import Pipeline
from bcn_mm.study.choice import Choice, Need, needs_of, without_idle_gets
from bcn_mm.study.lacking import can_get, downloads_for, how_to_get
from bcn_mm.study.params import Params

Ask = Callable[[str, Path], bool]  # whether that data set may be downloaded into that folder
_ROWS_SHOWN = 6


def agree_to_all(params: Params, pipeline: Pipeline, targets: list[str], ask: Ask) -> list[str]:
    """The data sets to download for a run that leaves no cell out, and so does not start without them."""
    absent = without_idle_gets(params, pipeline, targets)
    for folder in (folder for folder in absent if not can_get(params, folder)):
        other = "`--table` and `--benchmark` run what they can without it"
        raise InputError.at(params.data / folder, f"has no data, and {other}. {how_to_get(params, folder)}")
    downloads = downloads_for(params, absent)
    for name, whole in downloads.items():
        if not ask(name, whole):
            raise InputError(f"{whole} does not hold {name}, and nothing was downloaded; --yes agrees to get it")
    return list(downloads)


def agree_to_some(choice: Choice, pipeline: Pipeline, ask: Ask, *, train: bool) -> tuple[list[str], list[Need]]:
    """Narrows the run to the cells that can be made. Returns the data sets to download, and the others' needs."""
    params = choice.params
    cells = [cell for cell in choice.cells if train or not cell.trains]
    cells = [cell for cell in cells if all(can_get(params, folder) for folder in cell.lacks)]
    downloads = downloads_for(params, (folder for cell in cells for folder in cell.lacks))
    agreed = [name for name, whole in downloads.items() if ask(name, whole)]
    cells = [cell for cell in cells if downloads_for(params, cell.lacks).keys() <= set(agreed)]
    left = needs_of(cell for cell in choice.cells if cell not in cells)
    if not cells:
        remedy = "--yes agrees to the downloads" if downloads else "`bcn-mm doctor` gives the commands"
        raise InputError("\n".join([f"none of these cells can be made as asked; {remedy}", *map(need_line, left)]))
    choice.narrow(pipeline, cells)
    return agreed, left


def need_line(need: Need) -> str:
    where = f"on {', '.join(need['benchmarks'])}" if need["benchmarks"] else "in Table 1"
    wants = ["training"] * need["trains"] + [f"the data in {', '.join(need['lacks'])}"] * bool(need["lacks"])
    return f"  {first_few(need['rows'], _ROWS_SHOWN)} {where}: needs {' and '.join(wants) or 'only to be run'}"
