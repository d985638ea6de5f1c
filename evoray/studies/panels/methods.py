"""A panel study's methods paragraph."""

from importlib.metadata import version

from evoray._version import __version__
from evoray.models.panels.base import Panel
from evoray.studies.panels.result import PermutationTest
from evoray.studies.validation.results import Evaluation

TRANSFORMS = {
    "counts": "Counts were divided by library size factors and transformed as log2(x + {:.3g}).",
    "intensities": "Intensities were floored at 0 and transformed as log2(x + {:.3g}).",
    "proportions": "Proportions were transformed as log2(x + {:.3g}).",
}
INTERVALS = {
    "classes": "Intervals are 95% Clopper-Pearson intervals at the effective sample size",
    "numbers": (
        "R² and errors are those of each repeat's pooled predictions. Their 95% intervals come "
        "from the infinitesimal jackknife, on the logarithm of the error"
    ),
    "survival": (
        "Harrell's concordance compares samples within a fold, and its 95% interval comes from the "
        "infinitesimal jackknife. Risk groups were cut at the median risk of each training fold; "
        "hazard ratios and their Wald intervals come from Cox regression stratified by fold "
        "(Efron's ties)"
    ),
}


def describe_methods(
    model: Panel, evaluation: Evaluation, permutation: PermutationTest | None
) -> str:
    scaler, clinical = model.scaler_, model.clinical_.names if model.clinical_ else []
    grouped = ", keeping each group's samples together" if evaluation.groups is not None else ""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn"))
    named = f"{evaluation.outcome_name}: " * bool(evaluation.outcome_name)
    sentences = [
        f"{len(evaluation.samples)} samples ({named}{evaluation.composition}) and "
        f"{model.n_features_in_ - len(clinical):,} genes were analysed with evoray {__version__} "
        f"({libraries}; seed {evaluation.seed}).",
        TRANSFORMS.get(scaler.scale_, "Values were not transformed.").format(scaler.offset_),
        model.describe(),
        f"Performance was estimated by {evaluation.protocol}{grouped}, with all of these steps "
        "repeated inside each training fold; baselines used the same folds, and smaller panels "
        f"were the first genes of each fold's panel. {INTERVALS[evaluation.outcome]}. Variances "
        f"were multiplied by {evaluation.sampling.inflation:g} for the dependence between folds.",
    ]
    if evaluation.outcome != "classes":
        sentences.append(
            "The better end of each interval, hazard ratios excepted, was extended for the final "
            "model's larger training set, by what averaging the folds' models gains."
        )
    if clinical:
        sentences.append(
            "The clinical variables alone and the genes alone were fitted on the same folds, and "
            f"differences in {evaluation.metric_name} were tested by a two-sided paired t-test on "
            "the samples' jackknife influences."
        )
    if permutation:
        sentences.append(
            f"One round of cross-validation was repeated for {len(permutation.null):,} "
            f"permutations of the outcome (p = {permutation.p_value:.3g})."
        )
    return " ".join(sentences)
