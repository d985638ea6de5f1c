"""A panel study as `select` and `demo` print it."""

from evoray.cli.options import print_json
from evoray.reports.tables import one_line, to_text
from evoray.studies.panel_result import PanelStudy


def show_study(study: PanelStudy, out: str | None, as_json: bool) -> None:
    report = None
    if out is not None:
        from evoray.reports import write_report

        report = write_report(out)
    if as_json:
        print_json({**study.summary(), "report": report})
    else:
        print("\n\n".join(part.rstrip() for part in _parts(study, report)))


def _parts(study: PanelStudy, report: str | None) -> list[str]:
    result, facts = study.evaluation, study.evaluation.summary()
    classes = ", ".join(f"{name} {count}" for name, count in facts["classes"].items())
    groups = f" in {facts['groups']} groups" if facts["groups"] else ""
    about = "means over classes" if result.positive is None else f"positive: {result.positive}"
    genes = study.gene_table if study.gene_names else study.gene_table.drop(columns="name")
    low, high = result.intervals["balanced_accuracy"]
    parts = [
        one_line(f"{study.source}: {facts['samples']} samples{groups} ({classes}), {study.scale}"),
        f"Panel of {len(genes)} genes (frequency: the share of folds that also picked the gene)\n"
        + to_text(genes.round(3)),
        one_line(f"On unseen samples, {result.repeats} x {result.folds} folds ({about})")
        + f"\n{to_text(result.table.round(3))}",
        one_line(
            "Called correctly: " + ", ".join(f"{n} {r:.1%}" for n, r in result.recall.items())
        ),
        "On the same folds\n" + to_text(study.comparison.round(3)),
        f"Balanced accuracy on unseen samples: {result.scores['balanced_accuracy']:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}; chance {result.chance:.3f})",
    ]
    if low <= result.chance:
        parts[-1] += "\nThe interval includes chance: these data do not show that the panel works."
    if test := study.permutation:
        parts[-1] += f"\nPermutation test: p = {test.p_value:.3g} from {len(test.null)} shuffles"
    return [*parts, f"Report: {report}" if report else "--out FOLDER saves the model and a report."]
