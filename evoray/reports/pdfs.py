"""Figures as PDF files that embed their font."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

from evoray.cluster.temporary import temporary_folder
from evoray.reports.figures import rendered

DEFAULT_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf").resolve()
ALWAYS_KEPT = "0123456789.,%+-\N{MINUS SIGN}elp"
"""Those of tick labels, and the two by which matplotlib measures a line's height."""


def as_pdfs(figures: Sequence[Figure]) -> list[bytes]:
    """The figures must have been drawn before, and cannot be drawn after.

    matplotlib cuts the whole font down for each file, which takes longer than drawing. Here it
    starts from a font that has only the letters of these figures.
    """
    texts = [text for figure in figures for text in figure.findobj(Text) if _is_plain(text)]
    with temporary_folder("font") as folder:
        options = subset.Options(layout_features=["kern"], notdef_outline=True)
        options.drop_tables += ["FFTM", "MATH"]
        with subset.load_font(DEFAULT_FONT, options) as font:
            subsetter = subset.Subsetter(options)
            subsetter.populate(text=ALWAYS_KEPT + "".join(text.get_text() for text in texts))
            subsetter.subset(font)
            font.save(path := Path(folder, DEFAULT_FONT.name))
        for text in texts:
            text.get_fontproperties().set_file(path)
        return [rendered(figure, "pdf") for figure in figures]


def _is_plain(text: Text) -> bool:
    """A user may have set another font, or others to fall back on."""
    properties = text.get_fontproperties()
    return len(properties.get_family()) == 1 and findfont(properties) == str(DEFAULT_FONT)
