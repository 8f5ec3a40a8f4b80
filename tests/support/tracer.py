"""`tracer.py LOG [STAGE]` runs a study in one process, and logs each file that a job opens or runs code from."""

import inspect
import json
import os
import sys
import threading
from pathlib import Path

import av

from bcn_mm.formats import read_dataset
from bcn_mm.pipeline.arguments import Input, Place, Settings, Unkeyed, find_marked
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.perform import perform
from bcn_mm.study.graph import pipeline_of
from bcn_mm.study.inputs import Clips
from bcn_mm.study.params import load_params


def keyed_by(job):
    """A data set stands for its list and its listed clips, and a config for the values that were read from it."""
    yield from (("keyed module", module) for module in job.key(lambda _: "").code)
    for _, marked in find_marked([job.call.arguments, job.besides]):
        if isinstance(marked, Place) or (isinstance(marked, Unkeyed) and isinstance(marked.value, Path)):
            yield "keyed path" if isinstance(marked, Input) else "own path", str(marked.value)
        if isinstance(marked, Clips):
            table = read_dataset(marked.path, marked.format)
            yield from (("keyed path", str(table.segment(row).path)) for row in range(len(table)))
    yield from (("keyed path", one.filename) for one in job.call.arguments.values() if isinstance(one, Settings))


class Tracer:
    """Writes at once, so that forked workers are traced too."""

    def __init__(self, log):
        self.log = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.stage, self.job, self.seen = None, None, set()

    def note(self, kind, path):
        if self.job and (kind, path) not in self.seen:
            self.seen.add((kind, path))
            os.write(self.log, f"{json.dumps([self.stage, self.job, kind, path])}\n".encode())

    def on_event(self, event, arguments):
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            path, _, flags = arguments
            self.note("wrote" if flags & (os.O_WRONLY | os.O_RDWR) else "read", os.fspath(path))

    def on_call(self, frame, *_):
        # Functions only: a module's body may run for another's sake.
        if frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            self.note("ran", frame.f_code.co_filename)

    def install(self):
        call, open_video = Job.run, av.open

        def traced_call(job, key):
            keyed = list(keyed_by(job))
            self.job, self.seen = job.name, set()
            for kind, name in keyed:
                self.note(kind, name)
            sys.settrace(self.on_call), threading.settrace(self.on_call)
            try:
                return call(job, key)
            finally:
                sys.settrace(None), threading.settrace(None)
                self.job = None

        def traced_open(file, mode="r", *arguments, **options):
            # FFmpeg opens files by itself, unseen by Python's audit.
            if isinstance(file, str | os.PathLike):
                self.note("read" if mode == "r" else "wrote", os.fspath(file))
            return open_video(file, mode, *arguments, **options)

        Job.run, av.open = traced_call, traced_open
        sys.addaudithook(self.on_event)


if __name__ == "__main__":
    params, tracer = load_params(Path("params.yaml")), Tracer(sys.argv[1])
    tracer.install()
    pipeline = pipeline_of(params, Path(), sys.argv[2:])
    for stage in pipeline.active:
        tracer.stage = stage.name
        perform(stage)
