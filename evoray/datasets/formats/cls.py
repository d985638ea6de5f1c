"""GenePattern's CLS files: one label a sample, in the order of the samples."""

import re

from evoray.datasets.names import listed
from evoray.errors import InputError


def recognises(path: str, raw: bytes) -> bool:
    return path.lower().endswith(".cls") or bool(re.match(rb"\s*\d+\s+\d+\s+1\s+#", raw[:4096]))


def read_cls(name: str, text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if lines[0].lower().startswith("#numeric"):
        raise InputError(f"{name} holds a continuous phenotype, and evoray needs classes")
    counts = lines[0].split()
    if len(lines) < 3 or len(counts) < 2 or not "".join(counts).isdecimal() or lines[1][0] != "#":
        raise InputError(
            f"{name} is not a CLS file, which has the numbers of samples and classes, "
            "then # and the class names, then the labels"
        )
    classes, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    if (len(labels), len(classes)) != (int(counts[0]), int(counts[1])):
        raise InputError(
            f"{name} announces {counts[0]} samples in {counts[1]} classes, "
            f"but has {len(labels)} labels and {len(classes)} class names"
        )
    used = list(dict.fromkeys(labels))
    if set(used) <= set(classes):
        return labels
    by_appearance = dict(zip(used, classes, strict=False))
    for first in (0, 1):
        numbered = {str(number): name for number, name in enumerate(classes, first)}
        if set(used) <= set(numbered):
            if len(used) == len(classes) and numbered != by_appearance:
                label = next(label for label in used if numbered[label] != by_appearance[label])
                raise InputError(
                    f"{name} is ambiguous: its label {label} means {numbered[label]} to "
                    f"GenePattern and {by_appearance[label]} to GSEA. Choose by writing the class "
                    "names in place of the numbers on its third line"
                )
            return [numbered[label] for label in labels]
    if len(used) != len(classes):
        raise InputError(f"{name} names the classes {listed(classes)} but uses {listed(used)}")
    return [by_appearance[label] for label in labels]
