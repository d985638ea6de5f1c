"""DataFrames and Parquet files as Cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from evoray.datasets.limits import check_bytes, check_shape
from evoray.datasets.names import text_index
from evoray.datasets.tables.cells import EMPTY, GAP, GAP_SPELLINGS, POINT, TEXT, WHOLE, Cells
from evoray.errors import InputError


@dataclass
class FrameCells(Cells):
    """Row 0 holds the names of the columns."""

    names: pd.Index
    words: dict[int, pd.Index]

    def line(self, row: int) -> str:
        return f"{self.name}, row {row}"

    def _text(self, rows: np.ndarray, columns: np.ndarray) -> pd.Index:
        text = np.full(len(rows), "", object)
        text[rows == 0] = self.names[columns[rows == 0]]
        for column in np.unique(columns[rows > 0]):
            here = (columns == column) & (rows > 0)
            if column in self.words:
                text[here] = self.words[column][rows[here] - 1]
            else:
                text[here] = [_spell(value) for value in self.values[rows[here], column].tolist()]
        return pd.Index(text, dtype="str")


def _spell(value: float) -> str:
    return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)


def frame_cells(name: str, frame: pd.DataFrame) -> Cells:
    if frame.empty:
        raise InputError(f"{name} is empty")
    if not frame.index.equals(pd.RangeIndex(len(frame))) or frame.index.name:
        titles = ["" if title is None else title for title in frame.index.names]
        ids = frame.index.to_frame(index=False).set_axis(titles, axis=1)
        frame = pd.concat([ids, frame.reset_index(drop=True)], axis=1)
    is_number = np.array([dtype.kind in "fiu" for dtype in frame.dtypes])
    values = np.full((len(frame) + 1, frame.shape[1]), np.nan, order="F")
    values[1:, is_number] = frame.loc[:, is_number].to_numpy(float, na_value=np.nan)
    words = {
        int(column): text_index(frame.iloc[:, column]).str.strip()
        for column in np.flatnonzero(~is_number)
    }
    for column, text in words.items():
        values[1:, column] = pd.to_numeric(text, errors="coerce")

    kinds = np.where(values == np.rint(values), np.uint8(WHOLE), np.uint8(POINT))
    kinds[np.isnan(values)], kinds[np.isinf(values)] = GAP, TEXT
    for column, text in words.items():
        is_word = np.isnan(values[1:, column]) & ~text.str.lower().isin(["", *GAP_SPELLINGS])
        kinds[1:, column][is_word] = TEXT
    names = text_index(frame.columns.to_flat_index().map(str)).str.strip()
    kinds[0] = np.where(names == "", EMPTY, TEXT)
    widths = np.full(len(values), frame.shape[1])
    return FrameCells(name, values, kinds, widths, "", 0, names, words)


def is_parquet(raw: bytes) -> bool:
    return raw.startswith(b"PAR1") and (raw.endswith(b"PAR1") or b"\0" in raw[:100])


def read_parquet(name: str, raw: bytes) -> Cells:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(raw))
        about = file.metadata
        check_shape(name, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        check_bytes(name, sum(group.total_byte_size for group in groups), len(raw))
        return frame_cells(name, file.read().to_pandas())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}") from error
