"""What every command shares: `--json`, and errors as one message."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from bcn_mm.core.errors import InputError

SHOWN = 20
_COUNTS = ("scored", "listed")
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
    except UnicodeEncodeError as error:
        sys.exit(f"error: {error.object[:200]!a} is not UTF-8; rename that file or folder")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def reasons(failures: list[dict[str, str]]) -> list[str]:
    more = [f"  and {len(failures) - SHOWN:,} more, which --json lists"] if len(failures) > SHOWN else []
    return [f"  {failure['id']}: {failure['reason']}" for failure in failures[:SHOWN]] + more


def pack_summary(summary: dict[str, Any]) -> str:
    return "\n".join([f"Packed {summary['packed']} of {summary['listed']} clips.", *reasons(summary["unreadable"])])


def prototypes_summary(summary: dict[str, Any], details: Path) -> str:
    dropped = summary["dropped_mass"]
    return (
        f"{summary['prototypes']} prototypes for {summary['queries']} queries; {details} shows each one's titles.\n"
        f"The sparse targets drop {dropped['mean']:.2g} of their mass on average and {dropped['max']:.2g} at most."
    )


def metrics_summary(metrics: dict[str, dict[str, float]]) -> str:
    return "\n".join(f"{name}: {_figures(values)}" for name, values in metrics.items())


def _figures(values: dict[str, float]) -> str:
    figures = (f"{name.replace('top', 'top-')} {value:.1f}" for name, value in values.items() if name not in _COUNTS)
    coverage = " (scored / listed {scored:,} / {listed:,})".format_map(values) if "scored" in values else ""
    return ", ".join(figures) + coverage
