"""A panel study's methods paragraph."""

from importlib.metadata import version

from evoray._version import __version__
from evoray.models.selection.panel import SHORTLIST, PanelClassifier
from evoray.studies.panels.result import PermutationTest
from evoray.studies.validation.evaluation_result import FOLD_DEPENDENCE, Evaluation

TRANSFORMS = {
    "counts": "Counts were divided by library size factors and transformed as log2(x + {:.3g}).",
    "intensities": "Intensities were floored at 0 and transformed as log2(x + {:.3g}).",
    "proportions": "Proportions were transformed as log2(x + {:.3g}).",
}


def describe_methods(
    model: PanelClassifier, evaluation: Evaluation, permutation: PermutationTest | None
) -> str:
    scaler = model.scaler_
    grouped = ", keeping each group's samples together" if evaluation.groups is not None else ""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn"))
    sentences = [
        f"{len(evaluation.samples)} samples in {len(evaluation.classes)} classes and "
        f"{model.n_features_in_:,} genes were analysed with evoray {__version__} ({libraries}; "
        f"seed {evaluation.seed}).",
        TRANSFORMS.get(scaler.scale_, "Values were not transformed.").format(scaler.offset_),
        "Each gene was standardised, its gaps were filled with its mean, and extreme values were "
        f"clipped. Up to {SHORTLIST:,} genes were shortlisted by a moderated F-test. A panel of "
        f"{len(model.genes_)} genes was chosen by forward selection and then by the searcher "
        f"{model.searcher} ({model.n_evaluations_:,} evaluations), minimising the Bhattacharyya "
        "error bound of a Gaussian model with a shrunken covariance. The classifier is that "
        "model's linear discriminant with equal priors, its log-odds calibrated on inner folds; "
        "probabilities are for the classes' shares in training.",
        f"Accuracy was estimated by {evaluation.repeats} x {evaluation.folds}-fold stratified "
        f"cross-validation{grouped}, with all of these steps repeated inside each training fold; "
        "baselines used the same folds, and smaller panels came from NSGA-II's Pareto front in "
        "each. Intervals are 95% Clopper-Pearson intervals at the effective sample size, "
        f"divided by {FOLD_DEPENDENCE} for the dependence between folds.",
    ]
    if permutation:
        sentences.append(
            f"One round of cross-validation was repeated for {len(permutation.null):,} "
            f"permutations of the labels (p = {permutation.p_value:.3g})."
        )
    return " ".join(sentences)
