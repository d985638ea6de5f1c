"""The time to fit a panel for survival or numbers, beside the lasso's cross-validated path."""

import warnings

from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold

import evoray as er
from benchmarks.common import best_time, publish, use_peer_packages
from benchmarks.quality.models.panel_outcomes import GENES, cox_lasso, number_sets, survival_sets
from evoray.cluster import limit_threads

METHOD = """
Seconds for one fit to a whole set, on one thread. The panel's include scaling, estimating its
shrinkage and calibration. The peers start from scaled values, with their defaults and five folds:
scikit-survival's `CoxnetSurvivalAnalysis` path for all samples and for each fold, or `LassoCV`.
"""


def speed(name, X, y, groups):
    panel = (er.models.PanelSurvival if y.dtype.names else er.models.PanelRegressor)(GENES)
    own, scaled = best_time(lambda: panel.fit(X, y)), panel.scaler_.transform(X)

    def cox_path():
        alphas = cox_lasso().fit(scaled, y).alphas_
        for train, _ in KFold(5).split(scaled):
            cox_lasso(alphas=alphas).fit(scaled[train], y[train])

    peer = best_time(cox_path if y.dtype.names else lambda: LassoCV().fit(scaled, y), 1)
    data = f"{name.partition(' (')[0]}, {X.shape[0]} x {X.shape[1]:,}"
    return {
        "Data": data,
        "Panel": f"{own:.3f}",
        "Peer": f"{peer:.2f}",
        "Lead": f"{peer / own:.0f}x",
    }


def main():
    use_peer_packages("survival")
    timed = survival_sets() | {n: data for n, data in number_sets().items() if "tuned" in n}
    with warnings.catch_warnings(action="ignore"), limit_threads(1):
        rows = [speed(name, *data) for name, data in timed.items()]
    publish("Fitting a panel for survival or numbers", METHOD, rows)


if __name__ == "__main__":
    main()
