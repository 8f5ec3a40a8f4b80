"""Parquet tables. A row's number, from 1, stands for its line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import check_table_size
from bcn_mm.formats.tables.sheet import Required, Sheet, as_text, column_names, lacking, no_header


def open_parquet(path: Path, required: Required) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with _naming_damage(path):
        file = ParquetFile(path)
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    check_table_size(path, sum(group.total_byte_size for group in groups), file.metadata.num_rows)
    header = column_names(file.schema_arrow.names)
    if lacking(required, header):
        raise no_header(path, required, [header])
    return Sheet(None, header, enumerate(_rows(path, file.iter_batches()), 1))


def _rows(path: Path, batches: Iterator[pa.RecordBatch]) -> Iterator[list[str]]:
    with _naming_damage(path):
        for batch in batches:
            yield from map(list, zip(*map(_texts, batch.columns), strict=True))


def _texts(column: pa.Array) -> Iterator[str]:
    if pa.types.is_float32(column.type):
        # Through its own shortest digits, since widening would turn 0.1 into 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return map(as_text, column.to_pylist())


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError.at(path, f"not a whole Parquet file ({' '.join(str(error).split())})") from error
