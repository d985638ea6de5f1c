"""Excel and OpenDocument workbooks as Cells."""

import csv
import io
import re
import zipfile

from evoray.datasets.files import ZIP
from evoray.datasets.limits import check_shape
from evoray.datasets.names import listed
from evoray.datasets.tables.cells import Cells
from evoray.datasets.tables.delimited import read_cells
from evoray.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def recognises(raw: bytes) -> bool:
    return raw.startswith((ZIP, OLD_EXCEL))


def read_workbook(name: str, raw: bytes, sheet: str | None, how_to_choose: str) -> Cells:
    """The named sheet, or the only visible one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = b"opendocument" not in raw[:200]
    if raw.startswith(ZIP):
        _check_declared_sizes(name, raw)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{name} has no sheet {sheet!r}, only {listed(book.sheet_names, 10)}")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        titles = [sheet] if sheet else visible
        sheets = [book.get_sheet_by_name(title, load_merged_cells=merges) for title in titles]
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}") from error
    tables = [each for each in sheets if min(each.height, each.width) > 1] or sheets[:1]
    if len(tables) != 1:
        offered = listed((each.name for each in tables), 10)
        raise InputError(f"{name} has tables in the sheets {offered}: choose with {how_to_choose}")

    rows = tables[0].to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in tables[0].merged_cell_ranges or ():
        # A label in a cell that is merged down a column stands for every row of it.
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]

    # Through text, so that numbers typed as text follow the same rules as in a CSV file.
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        # Workbooks hold whole numbers as floats, but the id 7 is not called 7.0.
        writer.writerow([int(x) if type(x) is float and x.is_integer() else x for x in row])
    return read_cells(name, text.getvalue().encode() or b"\n", ",")


def _check_declared_sizes(name: str, raw: bytes) -> None:
    """One stray cell in a far corner makes a small file a huge grid."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as file:
                    extent = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
                if extent:
                    columns = sum((c - 64) * 26**n for n, c in enumerate(reversed(extent[1])))
                    check_shape(name, int(extent[2]), columns)
