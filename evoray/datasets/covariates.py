"""Numbers that stand beside the genes and are none: ages, survival times, the label again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import GENE_LIKE, listed, matching, simplified

# Each counts as a word of a name, so `OS.time` and `ageAtDiagnosis` match, and `PAGE4` does not.
CLINICAL_WORDS = (
    "age|sex|gender|race|ethnicity|bmi|weight|height|smoker|smoking|stage|grade|size|purity"
    "|survival|surv|pfs|dfs|rfs|efs|dss|dmfs|pfi|dfi|event|status|censor|censored|followup|futime"
    "|fustat|time|timepoint|days?|weeks?|months?|years?|date|dead|alive|relapse|recurrence"
    "|response|responder|outcome|diagnosis|disease|condition|treatment|treated|dose|label|class"
    "|group|subtype|cohort|batch|plate|lane|replicate|rin|depth|libsize|reads|pack|score"
)
CLINICAL = f"(.* )?({CLINICAL_WORDS})( .*)?|os|os [a-z].*|(is|has) .+|run|rep|site|death"
# Tables are joined side by side, so what is not a gene lies at one end.
NEAR_AN_END = 200
# In fewer samples, a faint gene can follow the label by chance.
FEWEST_FOR_ANY_NAME = 10


def set_covariates_aside(data: Dataset, kept: Sequence[str]) -> Dataset:
    """Move such columns to `sample_info`, except for those that `kept` names."""
    genes, count = data.X.columns, data.X.shape[1]
    ends = np.unique(np.r_[: min(NEAR_AN_END, count), max(0, count - NEAR_AN_END) : count])
    names = genes[ends]
    reasons = {
        "the label again, as numbers": _repeat_the_label(data, ends),
        "clinical or technical variables, by their names": _look_clinical(genes, names),
    }
    free = ~names.isin(kept)
    for reason, found in reasons.items():
        aside = names[found & free]
        if 0 < len(aside) < data.X.shape[1]:
            text = data.X[aside].astype("str").fillna("").replace(r"\.0$", "", regex=True)
            info = data.sample_info.join(
                text.drop(columns=data.sample_info.columns, errors="ignore")
            )
            data = replace(data, X=data.X.drop(columns=aside), sample_info=info).noting(
                f"not used as genes, being {reason} (--keep overrules this): {listed(aside, 20)}"
            )
            free &= ~found
    return data


def _look_clinical(genes: pd.Index, names: pd.Index) -> np.ndarray:
    """Which of `names` are variables' names, in a table whose other columns are genes."""
    words = names.str.replace("([a-z])([A-Z][a-z])", r"\1 \2", regex=True).str.lower()
    found = matching(words.str.replace(r"[\s_.()\[\]]+", " ", regex=True), CLINICAL)
    middle = genes[NEAR_AN_END : -NEAR_AN_END : 1 + len(genes) // 200]
    others = middle if len(middle) > 50 else names[~found]
    if matching(others, r"\S*\d\S*|[^a-z ]+").sum() <= len(others) / 3:
        return np.zeros(len(names), bool)  # All are words, as in a clinical table.
    if others is middle and matching(middle, GENE_LIKE).all():
        # Among accessions and probe ids, any name without a digit is a variable's.
        found |= matching(names, r"\D+") & ~matching(names, f"{GENE_LIKE}|AFFX.*")
    return found


def _repeat_the_label(data: Dataset, columns: np.ndarray) -> np.ndarray:
    """Which columns hold one number a class, and not the same for all."""
    if data.y is None or data.y.count() <= data.y.nunique():
        return np.zeros(len(columns), bool)
    codes, values = data.y.factorize()[0], data.X.to_numpy()[:, columns]
    by_class = [values[codes == code] for code in range(codes.max() + 1)]
    least, most = (np.array([*map(end.reduce, by_class)]) for end in (np.fmin, np.fmax))
    found = (least == most).all(axis=0) & (np.ptp(least, axis=0) > 0)
    if len(values) < FEWEST_FOR_ANY_NAME:
        found &= matching(simplified(data.X.columns[columns]), ".*(label|class|code).*")
    return found
