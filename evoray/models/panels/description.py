"""How a panel was fitted, in sentences for a paper's methods."""

from typing import Any

from evoray.models.panels.genes.estimation import SHORTLIST


def describe_fit(panel: Any) -> str:
    sentences = _gene_sentences(panel) if panel.genes_ else []
    if panel.clinical_:
        sentences.append(
            f"The clinical variables ({', '.join(panel.clinical_.names)}) were always in the "
            "model, standardised, with gaps at their means and a standard normal prior on their "
            "weights." + " Genes were chosen for what they add to these." * bool(panel.genes_)
        )
    sentences.append(panel.final_model)
    for aim in ("sensitivity", "specificity"):
        if share := getattr(panel, aim, None):
            sentences.append(f"Its threshold was set for a {aim} of {share:g} on the inner folds.")
    return " ".join(sentences)


def _gene_sentences(panel: Any) -> list[str]:
    search = f" and then by the searcher {panel.searcher} ({panel.n_evaluations_:,} evaluations)"
    sentences = {
        "Each gene was standardised, its gaps were filled with its mean, and extreme values were "
        f"clipped. Up to {max(SHORTLIST, 2 * len(panel.genes_)):,} genes were shortlisted by "
        f"moderated t-tests. A panel of {len(panel.genes_)} genes was chosen by forward selection"
        f"{search * bool(panel.n_evaluations_)} in a Gaussian model of the genes given the "
        "outcome, whose shrinkage and clipping were estimated on inner folds.": True,
        "Some genes were required.": panel.required is not None,
        "Genes came from a list of candidates.": panel.candidates is not None,
        f"The genes' total cost was at most {panel.max_cost or 0:g}.": panel.max_cost is not None,
        "The size was the smallest that did about as well as the best on the inner folds.": (
            panel.max_features == "auto"
        ),
        "Effects were estimated within cohorts, and genes were discounted by the variance of their "
        "effects and levels between cohorts (DerSimonian and Laird).": (panel.n_cohorts_ > 1),
    }
    return [sentence for sentence, applies in sentences.items() if applies]
