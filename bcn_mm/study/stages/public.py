"""Getting the public data sets that a profile names."""

from collections.abc import Iterator

from bcn_mm.pipeline.arguments import Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.study.inputs import PublicData
from bcn_mm.study.lacking import whole_copy
from bcn_mm.study.params import Params
from bcn_mm.study.stage import GENERATED, stage_of_jobs
from bcn_mm.study.work.get import write_public


@stage_of_jobs("get", each={"folder": "public"}, outputs=[GENERATED + "public/{folder}/"], kind="data")
def get(params: Params, folder: str) -> Iterator[Job]:
    """Nothing but the data's absence makes it due, since it never replaces any."""
    public = params.public[folder]
    work = call(
        write_public,
        name=public.name,
        whole=Unkeyed(whole_copy(params, folder)).arg,
        folder=PublicData(params.data / folder).arg,
        clips=Unkeyed(params.root / public.clips if public.clips else None).arg,
        classes=Unkeyed(public.classes).arg,
        frames=Unkeyed(public.frames).arg,
        stills=Unkeyed(public.stills).arg,
    )
    yield Job("data", work, cores=None)
