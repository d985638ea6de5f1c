import gzip
import io
import tracemalloc
import zipfile

import openpyxl
import pytest

from evoray import InputError
from evoray.datasets import limits, read


def refused(path, cause):
    """Checks the message, and gives the most memory that Python and NumPy held."""
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_gzip_bomb_is_refused_before_it_is_unpacked(write):
    ten_gigabytes = gzip.compress(b"0," * 5_000_000) * 1000
    assert refused(write(ten_gigabytes), "more than 300 times") < 300e6


def test_a_zip_bomb_is_refused_by_its_directory(write):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(70_000_000))
    assert refused(write(file.getvalue()), "more than 300 times") < 20e6


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    assert refused(tmp_path / "huge.csv", "limit of 4 GB") < 20e6


def test_small_files_that_stand_for_huge_grids_are_refused(write, tmp_path):
    attributes = "".join(f"@attribute a{n} real\n" for n in range(20_000))
    sparse = write(f"@relation r\n{attributes}@data\n" + "{}\n" * 30_000, "a.arff")
    assert refused(sparse, "30,000 x 20,000 values") < 100e6
    assert refused(write("a,b\n" * 20_000 + "," * 20_000), "one line has 20,001 cells") < 100e6

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "corner.xlsx")
    assert refused(tmp_path / "corner.xlsx", "more than the limit") < 20e6
