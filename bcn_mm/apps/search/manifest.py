"""What an index says of itself: the model that made it, and how that is loaded again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError, model_validator

from bcn_mm.core.errors import InputError
from bcn_mm.core.precision import Precision
from bcn_mm.core.stored import manifest_path, read_manifest
from bcn_mm.encoders import Encoder, load_encoder, parse_model
from bcn_mm.encoders.base import require_frames
from bcn_mm.encoders.notation import is_search_model, located_model

DEFAULT_MODEL, DEFAULT_VIEWS, DEFAULT_WINDOW = "google/siglip-base-patch16-224", 4, 10.0


@dataclass(frozen=True)
class IndexModel:
    """`names` is one MODEL, whose vectors are of `window` seconds each, from `views` frames or clips.

    Or it is trained search models. They have their own sampling and no windows, since they may look a video up by id.
    """

    names: tuple[str, ...] = (DEFAULT_MODEL,)
    views: int | None = None
    window: float | None = None
    precision: Precision = "float32"
    weigh_frames: bool = False  # a vector then holds its frames side by side

    @property
    def is_trained(self) -> bool:
        return self.window is None

    def changed(
        self,
        names: Sequence[str | Path],
        views: int | None,
        window: float | None,
        precision: Precision | None,
        weigh_frames: bool | None,
    ) -> "IndexModel":
        """With what the user gave, and the rest as it is. Another model settles its precision anew."""
        located = tuple(located_model(str(name), Path.cwd()) for name in names) or self.names
        if not located:
            raise InputError("this index does not say where its trained models came from; give them with --model")
        if len(located) > 1 or is_search_model(Path(located[0])):
            if views or window or weigh_frames:
                options = "--weigh-frames, --views and --window"
                raise InputError(f"{options} go with a pretrained model; a trained one has its own features")
            return IndexModel(located)
        if window is not None and not 1 <= window < float("inf"):
            raise InputError(f"a window is 1 second or more, not {window}")
        if views is not None and views < 1:
            raise InputError(f"a window has 1 view or more, not {views}")
        if Path(located[0]).suffix == ".npz":
            raise InputError.at(located[0], "holds features and no model, so it cannot encode a query")
        views, window = views or self.views or DEFAULT_VIEWS, float(window or self.window or DEFAULT_WINDOW)
        precision = precision or (self.precision if located == self.names else "auto")
        return IndexModel(
            located, views, window, precision, self.weigh_frames if weigh_frames is None else weigh_frames
        )

    def as_searched(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """(rows, width), or (rows, views, width)."""
        return vectors.reshape(len(vectors), self.views or 1, -1) if self.weigh_frames else vectors

    def load(self) -> Encoder:
        if self.is_trained:
            # Imported here, since other models do without it.
            from bcn_mm.retrieval.search_encoder import SearchEncoder

            return SearchEncoder(*map(Path, self.names))
        encoder = load_encoder(self.names[0], views=self.views, precision=self.precision)
        return require_frames(encoder) if self.weigh_frames else encoder


class IndexManifest(BaseModel):
    """`copies` are the trained models' files in the index. `key` covers all that reusable vectors follow from.

    With sentences in `bank`, the index has a handicap for each vector.
    """

    model: IndexModel
    identity: str = ""
    key: str = ""
    copies: list[str] = []
    bank: list[str] = []
    vector_length: float = 1
    root: str
    columns: dict[str, str]

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, values: Mapping[str, object]) -> Mapping[str, object]:
        if isinstance(copies := values.get("models"), list):  # version 1
            return {**values, "model": {"names": []}, "copies": copies, "vector_length": len(copies) ** 0.5}
        if isinstance(pretrained := values.get("pretrained"), dict):  # version 2
            return {**values, "model": {**pretrained, "names": [pretrained.get("model")]}}
        return values

    @classmethod
    def read(cls, folder: Path) -> "IndexManifest":
        try:
            return cls.model_validate(read_manifest("index", folder))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = f"is damaged ({'.'.join(map(str, fault['loc']))}: {fault['msg']}); run `bcn-mm index` again"
            raise InputError.at(manifest_path("index", folder), cause) from error

    def load_encoder(self, folder: Path) -> Encoder:
        """With the very weights that made the index. A hub model is taken at that revision."""
        if self.copies:
            return IndexModel(tuple(str(folder / name) for name in self.copies)).load()
        name = self.model.names[0]
        pinned = f"{name.partition('@')[0]}@{self.identity}" if parse_model(name).hub_names else name
        encoder = load_encoder(pinned, views=self.model.views, precision="float32")
        if self.identity not in encoder.known_as:
            raise InputError.at(folder, f"was made with other weights of {name}; run `bcn-mm index` again")
        return encoder
