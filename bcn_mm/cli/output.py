"""What every command shares: `--json`, and errors as one message."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from bcn_mm.core.errors import InputError

SHOWN = 20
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


def metrics_summary(metrics: dict[str, dict[str, float]], prefix: str = "") -> str:
    return "\n".join(
        f"{prefix}{name}: "
        + ", ".join(f"{metric.replace('top', 'top-')} {value:.1f}" for metric, value in values.items())
        for name, values in metrics.items()
    )


def doctor_summary(findings: dict[str, Any]) -> str:
    lines = [f"{name}: {_dataset_state(dataset)}" for name, dataset in findings["datasets"].items()]
    disk, hours = findings["disk_gb"], findings["hours"]
    lines.append(f"Disk: about {disk['needed']:,.1f} GB; {disk['free']:,.0f} GB are free.")
    lines.append(
        f"Time on {findings['device']}, which trains about {findings['clips_per_second']:,.1f} clips a second:"
    )
    lines += [f"  {task}: {_duration(value)}" for task, value in {**hours, "in all": sum(hours.values())}.items()]
    return "\n".join(lines)


def _dataset_state(dataset: dict[str, Any]) -> str:
    if dataset["state"] == "found":
        return f"found; {dataset['missing']:,} of {dataset['listed']:,} listed videos are missing"
    return "will be generated" if dataset["state"] == "generated" else f"not usable ({dataset['problem']})"


def _duration(hours: float) -> str:
    if hours < 1.5 / 60:
        return "a minute or less"
    if hours < 2:
        return f"{60 * hours:.0f} minutes"
    return f"{hours:.0f} hours" if hours < 72 else f"{hours / 24:,.0f} days"
