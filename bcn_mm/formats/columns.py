"""A table as one NumPy file a column, or two for text. Opening it maps the files, so processes share one copy."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from bcn_mm.core.arrays import map_array


def save_columns(table: pd.DataFrame, folder: Path) -> dict[str, str]:
    """Returns each column's kind, for the manifest. Missing text is stored as empty."""
    kinds = {str(name): "number" if pd.api.types.is_numeric_dtype(table[name]) else "text" for name in table}
    for name, kind in kinds.items():
        if kind == "number":
            np.save(_path(folder, name), table[name].to_numpy())
        else:
            offsets, data = text_buffers(table[name])
            np.save(_path(folder, f"{name}.offsets"), offsets)
            np.save(_path(folder, name), data)
    return kinds


def map_columns(folder: Path, kinds: Mapping[str, str]) -> pd.DataFrame:
    columns = {
        name: _map(folder, name) if kind == "number" else _map_text(folder, name) for name, kind in kinds.items()
    }
    return pd.DataFrame(columns, copy=False)


def text_buffers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """N texts -> N + 1 int64 offsets from 0, and the UTF-8 bytes that they point into."""
    chunks = pa.chunked_array(pa.array(column, pa.large_string(), from_pandas=True))
    texts = chunks.fill_null("").combine_chunks()
    offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return offsets - offsets[0], np.frombuffer(texts.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def _map_text(folder: Path, name: str) -> pd.arrays.ArrowStringArray:
    offsets, data = _map(folder, f"{name}.offsets"), _map(folder, name)
    texts = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
    return pd.arrays.ArrowStringArray(texts)


def _map(folder: Path, name: str) -> np.ndarray:
    return map_array(_path(folder, name))


def _path(folder: Path, name: str) -> Path:
    return folder / f"clips.{name}.npy"
