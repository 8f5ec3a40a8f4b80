"""Which weights a pretrained model's name stands for, and why it could not be had."""

import json
import re
from pathlib import Path
from typing import Any

from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError


def split_revision(model: str) -> tuple[str, str | None]:
    """`name@revision` -> both. A folder's name is left whole."""
    if Path(model).is_dir() or "@" not in model:
        return model, None
    name, _, revision = model.rpartition("@")
    if Path(name).is_dir():
        raise InputError.at(name, f"is a folder, and only a hub name has revisions; leave out @{revision}")
    return name, revision or None


def model_revision(model: str) -> str:
    """The digest of a folder's content, or the commit that a hub name leads to now."""
    if Path(model).is_dir():
        return digest_content(Path(model))
    name, revision = split_revision(model)
    try:
        config = _hub_file(name, "config.json", revision)
    except (OSError, ValueError) as error:
        raise load_failure(model, error) from error
    # The hub's cache keeps each revision in a folder named after its commit.
    return config.parent.name


def pinned(model: str) -> str:
    """A hub name with the commit that it leads to now. A folder stays as it is."""
    return model if Path(model).is_dir() else f"{split_revision(model)[0]}@{model_revision(model)}"


def read_model_json(model: str, file: str) -> dict[str, Any]:
    """Empty if the model has no such file."""
    from huggingface_hub.errors import EntryNotFoundError

    name, revision = split_revision(model)
    try:
        path = Path(name, file) if Path(name).is_dir() else _hub_file(name, file, revision)
        return json.loads(path.read_bytes())
    except (FileNotFoundError, EntryNotFoundError):
        return {}
    except OSError as error:
        raise load_failure(model, error) from error
    except ValueError as error:
        raise InputError(f"the model {model!r} has a {file} that cannot be read: {error}") from error


def load_failure(model: str, error: BaseException) -> InputError:
    """What to do about it. The hub's own first line is only a status code."""
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError

    name, revision = split_revision(model)
    login = "run `hf auth login` or set HF_TOKEN"
    remedies = {
        GatedRepoError: f"it is gated; ask for access at https://huggingface.co/{name}, then {login}",
        RepositoryNotFoundError: f"no folder and no public model has that name; if it is private, {login}",
        RevisionNotFoundError: f"it has no revision {revision!r}",
    }
    # transformers raises its own error from the hub's.
    known = (text for kind, text in remedies.items() if isinstance(error, kind) or isinstance(error.__cause__, kind))
    said = str(error).strip()
    # Of a missing package, the later lines say how to install it.
    cause = next(known, " ".join(said.split()) if isinstance(error, ImportError) else said.partition("\n")[0])
    return InputError(f"the model {model!r} could not be loaded or downloaded: {cause}")


def _hub_file(name: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # Even for a file that it has of a fixed commit, `hf_hub_download` first calls the hub.
    is_commit = revision and re.fullmatch(r"[0-9a-f]{40}", revision)
    found = try_to_load_from_cache(name, file, revision=revision) if is_commit else None
    return Path(found if isinstance(found, str) else hf_hub_download(name, file, revision=revision))
