"""The colours of all plots, whichever library draws them."""

INK, MUTED, PALE, FAINT = "#1c2733", "#66727f", "#b4bec9", "#dde2e8"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
COLOURS = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a4c93", "#7f5539",
]  # fmt: skip
ACCENT, WARM, GREEN, PINK, AMBER, SKY, PURPLE, BROWN = COLOURS
SHADES = ["#440154", "#3b528b", "#21918c", "#5ec962", "#d8d93b"]
"""From best to worst, after viridis."""
