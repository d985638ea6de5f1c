"""Comparing, listing and telling apart the names of samples, genes and columns."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Patterns for simplified column names.
LABEL = "labels?|class(es|label)?"
_ID = "ids?|names?|no|nr|number|ref|barcode|accession"
SAMPLE_ID = f"(sample|specimen|array)s?({_ID})?|geoaccession|barcode|cell(id|barcode)"
PATIENT_ID = f"(patient|subject|case|donor|individual|participant|animal|mouse)s?({_ID})?"
GENE_ID = (
    f"(ens|ensembl|entrez|hgnc|hugo)?(gene|probe|probeset|feature|transcript|protein)s?({_ID})?"
    "|idref|(gene|hgnc|hugo)?symbols?|ensembl(id)?|entrez(id)?|geneaccessionnumber"
)
ANY_ID = f"|{SAMPLE_ID}|{PATIENT_ID}|{GENE_ID}|ids?|names?|index|row(id|names?)?|unnamed0"
# Patterns for ids as they are written.
GENE_LIKE = r"ENS[A-Z]*[GTP]\d{6,}.*|.+[-_][as]t|ILMN_\d+|A_\d+_P\d+|cg\d{8}|[NX][MR]_\d+.*"
SAMPLE_LIKE = r"GSM\d+.*|[SED]RR\d+.*|TCGA[-.].+|GTEX[-.].+|(?i:sample|patient)[ _.-]?\d+|.+\.bam"
# Best first.
GENE_NAME = (
    "(approved|official|hgnc|hugo|pr)?(gene)?symbols?",
    "(ncbi|entrez|mgi|rgd|ensembl|refseq)(gene)?symbols?|associatedgenenames?",
    "(external)?genenames?|ilmngene",
    "genes?|names?",
    "(gene)?(description|title)",
)


def simplified(names: Iterable[Any]) -> pd.Index:
    """Lower case, letters and digits only: `Sample ID` and `sample_id` are alike."""
    lower = pc.utf8_lower(pa.array(text_index(names).array))
    return pd.Index(pd.array(pc.replace_substring_regex(lower, r"[\s_.#:/()\-]+", ""), "str"))


def loosened(ids: pd.Index) -> pd.Index:
    """Ids without what tools do to them: R writes `01-A` as `X01.A`, and Excel `007` as `7`."""
    ids = ids.str.replace(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", regex=True)  # Ensembl's version
    dotted = ids.str.lower().str.replace(r"[ \-/:+()]", ".", regex=True)
    return dotted.str.replace(r"^x?0*(\d)", r"\1", regex=True)


def stems(ids: pd.Index) -> list[pd.Index]:
    """Ways to cut file names and barcodes down to the ids that a sample sheet would use."""
    # Endings that all share, such as .bam and _Aligned.out.bam, go first, and then the folders.
    endings = [ids[0][mark.start() :] for mark in re.finditer(r"[._/\\-]", ids[0])]
    trimmed = [
        ids.str.removesuffix(ending).str.replace(r".*[/\\]", "", regex=True)
        for ending in endings[-10:]
        if ids.str.endswith(ending).all()
    ]
    patterns = r"(TCGA[-.]\w+[-.]\w+[-.]\d\d)", r"(GSM\d+|[SED]RR\d+)", r"(TCGA[-.]\w+[-.]\w+)"
    *found, patients = (text_index(ids.str.extract(each, expand=False)) for each in patterns)
    distinct = [stem for stem in (*trimmed, *found) if stem.is_unique]
    return [stem for stem in (*distinct, patients) if "" not in stem]


def text_index(names: Any) -> pd.Index:
    return pd.Index(names if hasattr(names, "dtype") else list(names)).astype("str").fillna("")


def matching(names: pd.Index, pattern: str) -> np.ndarray:
    """Which names match the whole pattern. Arrow is quicker a name, but slow to start."""
    if len(names) < 200:
        fits = re.compile(pattern, re.ASCII).fullmatch
        return np.array([fits(name) is not None for name in names.tolist()], bool)
    return np.array(pc.match_substring_regex(pa.array(names.array), f"^(?:{pattern})$"))


def find_name(names: pd.Index, wanted: str | None) -> int | None:
    """The position of a name, exactly or, failing that, apart from case and outer spaces."""
    if wanted is None:
        return None
    found = np.flatnonzero(names == wanted)
    if not len(found):
        found = np.flatnonzero(text_index(names).str.lower() == wanted.strip().lower())
    return int(found[0]) if len(found) else None


def made_distinct(names: pd.Index) -> pd.Index:
    """Call a second TP53 `TP53.1`, passing over names that are taken."""
    if len(pc.unique(pa.array(names.array))) == len(names):
        return names
    result, taken, copies = names.tolist(), set(names.tolist()), Counter[str]()
    for position in np.flatnonzero(names.duplicated()):
        name = result[position]
        while result[position] in taken:
            copies[name] += 1
            result[position] = f"{name}.{copies[name]}"
        taken.add(result[position])
    return pd.Index(result, dtype="str")


def listed(names: Iterable[Any], most: int = 5) -> str:
    """A few names for a message."""
    names = list(names)
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
