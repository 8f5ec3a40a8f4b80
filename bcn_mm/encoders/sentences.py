"""Sentences through the text side of a hub model: with torch, or for a search with a copy that needs none.

Loading torch and transformers takes thirty times as long as a sentence does. So the text side is exported once to the
user's cache, tried against the model itself, and from then on run by ONNX Runtime.
"""

import json
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from bcn_mm.core import repeatable
from bcn_mm.core.content import digest_contents
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import move_into_place
from bcn_mm.core.keys import make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.pretrained import note_cuts
from bcn_mm.core.progress import note
from bcn_mm.core.stored import read_stamped, seal_is_whole, write_sealed
from bcn_mm.encoders.hub_model import HubModel

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer
    from transformers import BatchEncoding

Vectors = NDArray[np.float32]

_SENTENCES_AT_ONCE = 64
_KIND, _MANIFEST = "text-side", "text-side.json"
_FILES = _GRAPH, _WEIGHTS, _TOKENIZER = "graph.onnx", "text-side-weights.bin", "tokenizer.json"
# SigLIP's tokenizer.json keeps these signs, and the tokenizer that transformers gives it does not.
_DISPUTED = re.compile(r"[<>/]")
_TRIAL = ("a dog", "Two people, in a café; it's 3.5 (or 4) o'clock - isn't it?", "  a   ball in the water. ", "...")
_TOLERANCE = 1e-4  # of a vector's length


def sentence_vectors(model: HubModel, sentences: Sequence[str]) -> Vectors:
    """N sentences -> (N, width), with torch."""
    import torch

    sentences, vectors = [_as_trained(model, sentence) for sentence in sentences], []
    note_cuts(model.tokenizer, sentences, _most_tokens(model))
    for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
        tokens = _tokens(model, sentences[start : start + _SENTENCES_AT_ONCE], to_full_length=_is_siglip(model))
        with torch.inference_mode():
            vectors.append(model.network.get_text_features(**tokens).pooler_output.cpu())  # type: ignore[operator]
    return torch.cat(vectors).numpy()


class QueryEncoder:
    """One sentence at a time. A model or a sentence that the copy cannot take goes through torch."""

    def __init__(self, model: HubModel) -> None:
        self.model, self.folder = model, user_cache_path("bcn_mm") / "text-sides" / model.revision[:32]

    def __call__(self, sentence: str) -> Vectors:
        """(1, width)."""
        vector = self._copy.encode(_as_trained(self.model, sentence)) if self._copy else None
        return sentence_vectors(self.model, [sentence]) if vector is None else vector

    def prepare(self) -> bool:
        """Makes the copy if it is absent, stale or damaged, and says whether there is one to use."""
        # The mode does not hold ONNX Runtime's kernels.
        if repeatable.is_on():
            return False
        key = make_key([__name__], model=self.model.revision).digest
        if (agrees := self._verdict(key)) is not None:
            return agrees
        # Loaded first, since a fault of the model's is for the user to hear of.
        expected = np.concatenate([sentence_vectors(self.model, [sentence]) for sentence in _TRIAL])
        try:
            with writing(self.folder):
                return self._verdict(key) or self._make(key, expected)
        except (OSError, InputError) as error:
            note(f"Searches will be slow to start, since the model's text side cannot be kept: {error}")
            return False

    @cached_property
    def _copy(self) -> "_Copy | None":
        return _Copy(self.folder) if self.prepare() else None

    def _verdict(self, key: str) -> bool | None:
        with suppress(OSError, InputError):
            stored = read_stamped(_KIND, self.folder / _MANIFEST)
            if seal_is_whole(stored) and stored["key"] == key and stored["files"] == self._digests():
                return bool(stored["agrees"])
        return None

    def _make(self, key: str, expected: Vectors) -> bool:
        note(f"Preparing the text side of {self.model.name}, so that searches start at once.")
        self.folder.mkdir(parents=True, exist_ok=True)
        for left_by_a_kill in self.folder.glob(".partial-*"):
            shutil.rmtree(left_by_a_kill)
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=".partial-") as name:
            if agrees := _export(self.model, Path(name)) and self._agrees(_Copy(Path(name)), expected):
                for file in _FILES:
                    move_into_place(Path(name, file), self.folder / file)
        write_sealed(_KIND, self.folder / _MANIFEST, {"key": key, "agrees": agrees, "files": self._digests()})
        return agrees

    def _agrees(self, copy: "_Copy", expected: Vectors) -> bool:
        found = (copy.encode(_as_trained(self.model, sentence)) for sentence in _TRIAL)
        return all(
            vector is not None and np.linalg.norm(vector - right) <= _TOLERANCE * np.linalg.norm(right)
            for vector, right in zip(found, expected, strict=True)
        )

    def _digests(self) -> list[str]:
        return list(digest_contents(self.folder / name for name in _FILES))


class _Copy:
    """Its tokenizer pads every sentence to the one length that its graph takes."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self.tokenizer: Tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self.session = _open_session(folder / _GRAPH)

    def encode(self, sentence: str) -> Vectors | None:
        tokens = self.tokenizer.encode(sentence)
        assert self.tokenizer.padding
        if len(tokens) > self.tokenizer.padding["length"] or _DISPUTED.search(sentence):
            return None
        inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        return self.session.run(None, {one.name: np.array([inputs[one.name]]) for one in self.session.get_inputs()})[0]


def _open_session(graph: Path) -> "InferenceSession":
    # From 1.29 on it would otherwise report to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The weights are only mapped. Rearranging them, or waking threads, would cost more than a sentence does.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _export(model: HubModel, folder: Path) -> bool:
    """False if the model has no tokenizer.json, or a step that ONNX lacks."""
    import onnx
    import torch

    tokens, traced = _tokens(model, _TRIAL[:1], to_full_length=True), folder / "traced.onnx"

    class TextSide(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = model.network

        def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
            return self.network.get_text_features(**dict(zip(tokens, inputs, strict=True))).pooler_output  # type: ignore[operator]

    try:
        _plain_tokenizer(model).save(str(folder / _TOKENIZER))
        # The newer exporter needs two more packages, and several times as long.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(TextSide().eval(), tuple(tokens.values()), traced, input_names=list(tokens), dynamo=False)
        (folder / _WEIGHTS).touch()
        onnx.save(onnx.load(traced), folder / _GRAPH, save_as_external_data=True, location=_WEIGHTS)
        _Copy(folder).encode(_TRIAL[0])
    except OSError:
        raise
    except Exception:  # these libraries' errors share no other base
        return False
    return True


def _plain_tokenizer(model: HubModel) -> "Tokenizer":
    from tokenizers import Tokenizer

    own = model.tokenizer
    plain = Tokenizer.from_str(own.backend_tokenizer.to_str() if own.is_fast else json.dumps(model.json(_TOKENIZER)))
    plain.no_truncation()
    plain.enable_padding(direction=own.padding_side, pad_id=own.pad_token_id, length=_most_tokens(model))
    return plain


def _tokens(model: HubModel, sentences: Sequence[str], *, to_full_length: bool) -> "BatchEncoding":
    padding = "max_length" if to_full_length else "longest"
    options = {"truncation": True, "max_length": _most_tokens(model), "return_tensors": "pt"}
    return model.tokenizer(list(sentences), padding=padding, **options).to(model.network.device)


def _most_tokens(model: HubModel) -> int:
    return model.network.config.text_config.max_position_embeddings


def _is_siglip(model: HubModel) -> bool:
    """It was trained on lower case, padded to the full length. SigLIP 2's tokenizer sees to neither."""
    return model.config.get("model_type", "").startswith("siglip")


def _as_trained(model: HubModel, sentence: str) -> str:
    return sentence.lower() if _is_siglip(model) else sentence
