"""The names that a tree's user docs show, which a user's programs may rely on.

With the release NAME unpacked in TREE, run in tests/:  PYTHONPATH=TREE python -m promises.documented_names NAME
"""

import re
import sys

import typer
from promises.release import RELEASES, TREE, require_another_tree
from ruamel.yaml import YAML

from bcn_mm.cli.main import app

FLAG = r"--[a-z][\w-]*"


def user_pages():
    return [page.read_text(encoding="utf-8") for page in (TREE / "README.md", *sorted(TREE.glob("docs/**/*.md")))]


def commands():
    """Each command's flags, by its words: `pack`, `stage pack`."""
    top = typer.main.get_command(app).commands
    named = top | {f"stage {name}": command for name, command in top["stage"].commands.items()}
    return {
        name: {"--help", *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts))}
        for name, command in named.items()
    }


def typed_commands(pages):
    """The flags that follow each command where the pages spell a call out."""
    typed = {}
    for name, rest in re.findall(r"bcn-mm ((?:stage )?[a-z][\w-]*)([^`|;&#\n]*)", "\n".join(pages)):
        typed.setdefault(name, set()).update(re.findall(FLAG, rest))
    return typed


def imports(pages):
    names = {}
    for module, listed in re.findall(r"from (bcn_mm[\w.]*) import (\w+(?:, \w+)*)", "\n".join(pages)):
        names[module] = sorted({*names.get(module, ()), *listed.split(", ")})
    return names


def registered(pages):
    """From the table of what each module registers with mmaction2."""
    rows = re.findall(r"^\| `(bcn_mm\.[\w.]+)` \| (.+) \|$", "\n".join(pages), re.MULTILINE)
    return {module: re.findall(r"`(\w+)`", names) for module, names in rows}


def _described_commands(pages):
    """A page that names a command also describes flags that none of its examples has."""
    described = {}
    for name, flags in commands().items():
        if own := [page for page in pages if re.search(rf"(?:bcn-mm |`){name}(?![\w-])", page)]:
            described[name] = sorted(flags & set(re.findall(FLAG, "\n".join(own))))
    return described


def _write_listing(release):
    pages = user_pages()
    configs = (path.relative_to(TREE).as_posix() for path in sorted(TREE.glob("configs/**/*.py")))
    listing = {
        "commands": _described_commands(pages),
        "configs": [name for name in configs if any(name in page for page in pages)],
        "imports": imports(pages),
        "registered": registered(pages),
    }
    yaml = YAML(typ="safe")
    yaml.width = 120
    yaml.dump(listing, RELEASES / release / "documented.yaml")


if __name__ == "__main__":
    require_another_tree()
    _write_listing(sys.argv[1])
