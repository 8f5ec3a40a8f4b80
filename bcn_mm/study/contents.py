"""What each stage of a run made, apart from where and when it was made. Its receipts stand for what is no report."""

from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.content import visible_files
from bcn_mm.pipeline.order import in_order, sources_of
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.stages import Stage
from bcn_mm.pipeline.written import files_of
from bcn_mm.results.bundles import addresses_in
from bcn_mm.study.earlier import digest_result
from bcn_mm.study.params import Params
from bcn_mm.study.stages import stages_of

Contents = dict[str, str]  # a digest for each output, by its path from the study's root


def stage_contents(params: Params, reports: Path) -> dict[str, Contents]:
    """For each stage, after those that it reads from. `reports` is the profile's folder, or a copy of another run's."""
    stages = {stage.name: stage for stage in stages_of(params)}
    return {name: dict(_contents(stages[name], reports)) for name in in_order(stages, sources_of(stages.values()))}


def _contents(stage: Stage[Params], reports: Path) -> Iterator[tuple[str, str]]:
    params = stage.params
    receipts = Receipts(stage, reports=reports)
    for receipt in receipts.of_job.values():
        for name, digest in receipt.outputs.items():
            # A record that waits for its bundle counts there.
            if not any(map((params.root / name).is_relative_to, (params.reports, params.work / "records"))):
                yield name, digest
    written = {file.relative_to(reports) for file in files_of([stage.name], reports)}
    for output in stage.outputs:
        if output.is_relative_to(params.reports):
            found = reports / output.relative_to(params.reports)
            # In a folder, a file that the ledger does not name is the user's.
            files = [file for file in visible_files(found) if not written or file.relative_to(reports) in written]
            for file in [found] if found.is_file() else files:
                for result in addresses_in(file):
                    yield receipts.name_of(params.reports / result.relative_to(reports)), digest_result(result)
