"""The 20 amino acids and their published properties."""

import numpy as np

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = len(RESIDUES)  # the code of X, and of the ambiguous B, Z and J

# The six properties of Shen and Chou's PseAAC server, as published: asparagine (N) carries
# arginine's pK1, pK2 and pI there, and is kept so that results match other programs.
# Hydropathy is the Kyte-Doolittle scale.
PROPERTY_NAMES = ("hydrophobicity", "hydrophilicity", "mass", "pK1", "pK2", "pI", "hydropathy")
_VALUES = {
    "A": (0.62, -0.5, 15, 2.35, 9.87, 6.11, 1.8),
    "C": (0.29, -1.0, 47, 1.71, 10.78, 5.02, 2.5),
    "D": (-0.90, 3.0, 59, 1.88, 9.60, 2.98, -3.5),
    "E": (-0.74, 3.0, 73, 2.19, 9.67, 3.08, -3.5),
    "F": (1.19, -2.5, 91, 2.58, 9.24, 5.91, 2.8),
    "G": (0.48, 0.0, 1, 2.34, 9.60, 6.06, -0.4),
    "H": (-0.40, -0.5, 82, 1.78, 8.97, 7.64, -3.2),
    "I": (1.38, -1.8, 57, 2.32, 9.76, 6.04, 4.5),
    "K": (-1.50, 3.0, 73, 2.20, 8.90, 9.47, -3.9),
    "L": (1.06, -1.8, 57, 2.36, 9.60, 6.04, 3.8),
    "M": (0.64, -1.3, 75, 2.28, 9.21, 5.74, 1.9),
    "N": (-0.78, 0.2, 58, 2.18, 9.09, 10.76, -3.5),
    "P": (0.12, 0.0, 42, 1.99, 10.60, 6.30, -1.6),
    "Q": (-0.85, 0.2, 72, 2.17, 9.13, 5.65, -3.5),
    "R": (-2.53, 3.0, 101, 2.18, 9.09, 10.76, -4.5),
    "S": (-0.18, 0.3, 31, 2.21, 9.15, 5.68, -0.8),
    "T": (-0.05, -0.4, 45, 2.15, 9.12, 5.60, -0.7),
    "V": (1.08, -1.5, 43, 2.29, 9.74, 6.02, 4.2),
    "W": (0.81, -3.4, 130, 2.38, 9.39, 5.88, -0.9),
    "Y": (0.26, -2.3, 107, 2.20, 9.11, 5.63, -1.3),
}
PROPERTIES = dict(zip(PROPERTY_NAMES, np.array([_VALUES[r] for r in RESIDUES]).T, strict=True))
