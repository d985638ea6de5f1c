import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoray.errors import InputError
from evoray.models import ProteinFeatures, PseAAC
from evoray.models.proteins.residues import PROPERTIES, RESIDUES

proteins = st.text(RESIDUES, min_size=1, max_size=120)
TABLE = pd.DataFrame(PROPERTIES, index=list(RESIDUES))
STANDARD = (TABLE - TABLE.mean()) / TABLE.std(ddof=0)


def by_definition(sequence, kind, lags, weight):
    h = STANDARD.loc[list(sequence)].to_numpy()[:, : 6 if kind == 2 else 3]
    tau = []
    for lag in range(1, lags + 1):
        a, b = (h[:-lag], h[lag:]) if lag < len(h) else (0 * h, 0 * h)
        tau.extend((a * b).mean(axis=0) if kind == 2 else [((a - b) ** 2).mean()])
    frequencies = [sequence.count(residue) / len(sequence) for residue in RESIDUES]
    return np.array([*frequencies, *weight * np.array(tau)])


def describe(*sequences):
    return ProteinFeatures().set_output(transform="pandas").transform(sequences)


def test_properties_are_the_published_ones(data_dir):
    published = pd.read_csv(data_dir / "proteins/pseaac_properties.csv", index_col=0)
    assert TABLE[published.columns].to_dict() == published.to_dict()


@given(proteins, st.sampled_from([1, 2]), st.integers(0, 30))
def test_pseaac_equals_its_definition(sequence, kind, lags):
    raw = by_definition(sequence, kind, lags, 0.5)
    expected = raw / (raw.sum() if raw.sum() >= 0.01 else np.abs(raw).sum())
    assert PseAAC(kind, lags).transform([sequence])[0] == pytest.approx(expected, abs=1e-9)


def test_a_negative_denominator_flips_no_sign():
    assert by_definition("RI", 2, 25, 0.5).sum() < 0
    assert PseAAC().transform(["RI"])[0, RESIDUES.index("R")] > 0


def test_unknown_residues_keep_their_place_and_join_no_mean():
    model = PseAAC(lags=2, properties=["mass"]).set_output(transform="pandas")
    row = model.transform(["WXW"]).iloc[0]
    assert row["mass_lag1"] == 0
    assert row["mass_lag2"] / row["W"] == pytest.approx(0.5 * STANDARD.loc["W", "mass"] ** 2)


@given(proteins)
def test_composition_and_best_window_equal_plain_loops(sequence):
    row = describe("LLLL", sequence, "I" * 30).iloc[1]
    for name, part in {"all": sequence, "first25": sequence[:25], "last60": sequence[-60:]}.items():
        shares = [part.count(residue) / len(part) for residue in RESIDUES]
        assert row[[f"{name}_{r}" for r in RESIDUES]].tolist() == pytest.approx(shares)
    windows = TABLE["hydropathy"][list(sequence)].rolling(19).mean().dropna()
    assert row["helix1_hydropathy"] == pytest.approx(max(windows, default=-4.5))


def test_helices_flanks_and_motifs_by_hand():
    two_helices = "M" + "D" * 29 + "I" * 19 + "K" * 40 + "L" * 25 + "N" * 30
    table = describe(two_helices, "MGSSDDEEKKCVIM", "MKKTLLAGCSSNATDE")
    row = table.iloc[0]
    assert (row["helices_over_1.6"], row["helix1_from_start"]) == (2, 30)
    assert (row["helix2_from_start"], row["helix2_hydropathy"]) == (89, 3.8)
    assert (row["helix1_negative_before"], row["helix1_positive_after"]) == (1, 1)
    motifs = table[["myristoylation", "caax", "lipobox"]].to_numpy().tolist()
    assert motifs == [[0, 0, 0], [1, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("model", [PseAAC(), ProteinFeatures()])
class TestBoth:
    @given(sequences=st.lists(proteins, min_size=2, max_size=3))
    def test_a_sequence_is_described_alike_in_any_company(self, model, sequences):
        together = model.transform(sequences)
        assert np.isfinite(together).all()
        assert together[1] == pytest.approx(model.transform(sequences[1:2])[0], abs=1e-12)

    def test_sequences_as_people_write_them(self, model):
        clean = model.transform(["MKTCYIAKQR"])
        for given_as in (
            ["mktcy\r\niak qr*"],
            pd.Series(["MKT-UYIAOQR"], index=[7]),
            pd.DataFrame({"sequence": ["MKTCYIAKQR"]}),
            np.array(["MKTCYIAKQR"]),
        ):
            assert model.fit_transform(given_as).tolist() == clean.tolist()

    @pytest.mark.parametrize(
        "X, message",
        [
            ("MKT", "not one str"),
            ([], "list or one column"),
            (np.ones((3, 4)), r"shape \(3, 4\)"),
            (["MKT", None], "sequence 2 must be text"),
            (["MKT", ""], "sequence 2 has no known residue"),
            (["XXX"], "no known residue"),
            (["MKT"] * 1200 + [">sp|P1"], "sequence 1201 holds '>'"),
            (["MKé"], "holds 'é'"),
            (["ATGGCGTTAACC" * 20], "nucleotides"),
        ],
    )
    def test_bad_sequences_are_named(self, model, X, message):
        with pytest.raises(InputError, match=message):
            model.fit_transform(X)


@pytest.mark.parametrize(
    "model",
    [
        PseAAC(kind=3),
        PseAAC(lags=10**9),
        PseAAC(weight=-1),
        PseAAC(properties="mass"),
        ProteinFeatures(window=0),
        ProteinFeatures(ends=[25, -1]),
    ],
)
def test_bad_settings_are_refused(model):
    with pytest.raises(InputError, match="must be"):
        model.fit(["MKT"])
