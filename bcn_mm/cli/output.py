"""What every command shares: `--json`, and errors as one message."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from bcn_mm.core.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value on standard output.")]


def show(value: Any, text: str, as_json: bool) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(json.dumps(value) if as_json else text.encode(encoding, "backslashreplace").decode(encoding))


@contextmanager
def plain_errors() -> Iterator[None]:
    """A user's mistake, or the file system's refusal, ends the process with one message and no traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


def pack_summary(summary: dict[str, Any]) -> str:
    lines = [f"Packed {summary['packed']} of {summary['listed']} clips."]
    lines += [f"  {clip['id']}: {clip['reason']}" for clip in summary["unreadable"][:20]]
    return "\n".join(lines)


def prototypes_summary(summary: dict[str, Any]) -> str:
    dropped = summary["dropped_mass"]
    lines = [f"{count:4d}  {query}" for query, count in summary["per_query"].items()]
    lines.append(f"{summary['prototypes']} prototypes for {summary['queries']} queries.")
    lines.append(
        f"The sparse targets drop {dropped['mean']:.2g} of their mass on average and {dropped['max']:.2g} at most."
    )
    return "\n".join(lines)


def metrics_summary(metrics: dict[str, dict[str, float]], prefix: str = "") -> str:
    return "\n".join(
        f"{prefix}{name}: top-1 {value['top1']:.1f}, top-5 {value['top5']:.1f}" for name, value in metrics.items()
    )
