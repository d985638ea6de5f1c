"""Which of two classes sensitivity and precision are about."""

import re
from typing import Any

from evoray.datasets.names import listed
from evoray.errors import InputError

REFERENCE = re.compile(
    r"\b(controls?|ctrl|normal|healthy|benign|vehicle|placebo|sham|mock|wt|wild ?type|baseline"
    r"|living|alive|surviv(ed|ors?)|censored|good|favou?rable|negative|neg|absent|false|none|no$)\b"
)
NEGATION = re.compile(r"\b(non|not|no|never|without|free)\b|\b(non|un|ab)(?=[a-z]{4})")


def positive_class(classes: list[Any], wanted: Any) -> Any:
    """The class that `wanted` names. By default none of many, and of two the affected one.

    Where the names do not tell which that is, it is the last.
    """
    if wanted is None:
        if len(classes) != 2:
            return None
        first, last = (_words(name) for name in classes)
        return classes[0] if _health(last, first) > _health(first, last) else classes[1]
    for name in classes:
        if name == wanted or str(name) == str(wanted):
            return name
    raise InputError(f"the positive class {wanted!r} is not among {listed(classes)}")


def _words(name: Any) -> str:
    signed = re.sub(r"[-\N{MINUS SIGN}]$", " negative", str(name))
    return " ".join(re.findall("[a-z]+", re.sub("([a-z])([A-Z])", r"\1 \2", signed).lower()))


def _health(name: str, other: str) -> int:
    """1 for a name such as `normal` or `uninfected`, -1 for `abnormal`, 0 if it does not tell."""
    if name != "none" and name != "no" and NEGATION.search(name):
        bare = NEGATION.sub("", name).strip()
        if REFERENCE.search(bare):
            return 1 if REFERENCE.search(name) and bare != other else -1
        if bare[:5] in other or re.search(r"\b(non|not|no|never|without|free)\b|^unt|^una", name):
            return 1
    return int(bool(REFERENCE.search(name)))
