"""Reads the log that `tracer.py` writes."""

import json
from collections import defaultdict

from support import REPOSITORY

# They hand a job its arguments.
CALLERS = {"bcn_mm.pipeline.jobs", "bcn_mm.pipeline.arguments"}


def read_trace(study):
    """(cell, job) -> kind -> names."""
    uses = defaultdict(lambda: defaultdict(set))
    for line in (study / "trace.jsonl").read_text().splitlines():
        cell, job, kind, name = json.loads(line)
        uses[cell, job][kind].add(name)
    return uses


def modules_run(study, uses):
    for path in (study / name for name in uses["ran"] if name.endswith(".py")):
        for folder, root in ((REPOSITORY / "bcn_mm", REPOSITORY), (study, study)):
            if path.is_relative_to(folder):
                yield ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def files_outside_the_key(study, uses):
    def resolved(*kinds):
        return {(study / name).resolve() for kind in kinds for name in uses[kind]}

    work, covered = study / "work/demo", resolved("keyed path", "own path", "wrote")
    # A job is handed the work folder only to keep its unfinished state there.
    covered = covered - {work} | {work / "resume"}
    # The manifest of a pack without copies holds the digest of the pack that it reads its frames from.
    if work / "packs/corpora/small" in covered:
        covered.add(work / "packs/listed/small")
    # The digest of such a list covers the pictures beside it.
    covered |= {path.with_name("images") for path in covered if path.parent.name == "conceptual"}
    for path in resolved("read"):
        is_ours = path.is_relative_to(study) or path.is_relative_to(REPOSITORY / "bcn_mm")
        is_code = path.suffix in (".py", ".pyc") and not path.is_relative_to(study / "configs")
        is_scratch = any(".partial" in part for part in path.parts)
        if is_ours and path.is_file() and not (is_code or is_scratch or any(map(path.is_relative_to, covered))):
            yield str(path)
