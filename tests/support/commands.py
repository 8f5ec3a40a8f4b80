"""`bcn-mm` in this process, which spares each call its imports."""

import json

from typer.testing import CliRunner

from bcn_mm.cli.main import app


def invoke(*words, typed=None):
    """A user's mistake is raised."""
    return CliRunner().invoke(app, list(map(str, words)), input=typed, catch_exceptions=False)


def answer(*words):
    """The JSON value, and what was noted on the way."""
    done = invoke(*words, "--cache", "cache", "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout), done.stderr
