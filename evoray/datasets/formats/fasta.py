"""Protein sequences in FASTA."""

import re
import string

import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed
from evoray.datasets.request import Request
from evoray.errors import InputError

# Spaces, position numbers and the gaps of an alignment are not residues.
RESIDUES_ONLY = bytes.maketrans(string.ascii_lowercase.encode(), string.ascii_uppercase.encode())
NOT_RESIDUES = (string.whitespace + string.digits + "-.").encode()


def recognises(text: bytes) -> bool:
    return bool(re.match(rb"(?:\s*+[;#][^\n]*+)*+\s*>", text))


def read(text: bytes, request: Request) -> Dataset:
    name = request.name
    if b"\n;" in text:
        text = re.sub(rb"\n;.*", b"", text)
    ids: list[str] = []
    descriptions, sequences = [], []
    for record in re.split(rb"\n[ \t]*>", b"\n" + text)[1:]:
        header, _, body = record.partition(b"\n")
        identifier, _, description = " ".join(header.decode().split()).partition(" ")
        sequence = body.translate(RESIDUES_ONLY, NOT_RESIDUES).rstrip(b"*")
        if not identifier:
            raise InputError(f"{name}: record {len(ids) + 1} has no id after its >")
        if not sequence.isalpha():
            odd = re.search("[^A-Z]", sequence.decode())
            fault = f"has {odd[0]!r}, which is no amino acid" if odd else "has no sequence"
            if not request.exclusions.among(pd.Index([identifier]))[0]:
                raise InputError(f"{name}: {identifier!r} {fault}; `exclude=` drops it")
        ids.append(identifier)
        descriptions.append(description)
        sequences.append(sequence.decode())
    if not ids:
        raise InputError(f"{name} has no line that starts with >")
    start = "".join(sequences[:100])
    if len(start) >= 100 and not start.strip("ACGTUN"):
        raise InputError(f"{name} holds DNA or RNA, and evoray reads proteins: translate it first")

    samples = pd.Index(ids, dtype="str", name="sample")
    if not samples.is_unique:
        raise InputError(f"{name} repeats the ids {listed(samples[samples.duplicated()].unique())}")
    info = pd.DataFrame({"description": descriptions}, samples)
    if samples.str.match(r"(sp|tr)\|").all():
        info["accession"] = samples.str.replace(r"^..\|([^|]*).*", r"\1", regex=True)
    X = pd.DataFrame({"sequence": sequences}, samples)
    return Dataset(X, kind="sequences", source=name, sample_info=info)
