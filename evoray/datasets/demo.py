"""The data set that ships with the package."""

from pathlib import Path

from evoray.datasets.dataset import Dataset
from evoray.datasets.reading import read

DEMO_PATH = Path(__file__).parent / "golub" / "golub.csv.gz"


def load_demo() -> Dataset:
    """Golub et al. (1999): 38 leukaemias (27 ALL, 11 AML) by 5,000 unlogged intensities.

    The copy is nimfa's; its credit and licence are in `golub/NOTICE.txt` beside this module.
    """
    return read(DEMO_PATH)
