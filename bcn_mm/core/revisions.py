"""Which weights a pretrained model's name stands for."""

from pathlib import Path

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
    from huggingface_hub import hf_hub_download

    name, revision = split_revision(model)
    try:
        config = hf_hub_download(name, "config.json", revision=revision)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"the model {model!r} could not be loaded or downloaded: {cause}") from error
    # The hub's cache keeps each revision in a folder named after its commit.
    return Path(config).parent.name
