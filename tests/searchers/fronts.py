"""Problems with several objectives whose fronts are known, and a front's hypervolume."""

import moocore
import numpy as np

REFERENCE = 1.1


def zdt(shape):
    def objectives(points):
        first, distance = points[:, 0], 1 + 9 * points[:, 1:].mean(axis=1)
        return np.column_stack([first, distance * shape(first / distance, first)])

    return objectives


def dtlz2(points):
    up, around = points[:, :2].T * np.pi / 2
    radius = 1 + ((points[:, 2:] - 0.5) ** 2).sum(axis=1)
    return (radius * [np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]).T


PROBLEMS = {
    "zdt1": (zdt(lambda ratio, first: 1 - ratio**0.5), 30),
    "zdt2": (zdt(lambda ratio, first: 1 - ratio**2), 30),
    "zdt3": (zdt(lambda ratio, first: 1 - ratio**0.5 - ratio * np.sin(10 * np.pi * first)), 30),
    "dtlz2": (dtlz2, 10),
}


def hypervolume(front):
    return moocore.hypervolume(front, ref=REFERENCE)
