import re
from typing import TYPE_CHECKING, Annotated

import typer

from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.options import Json, print_json
from evoray.errors import InputError

if TYPE_CHECKING:
    from evoray.studies.prediction import Prediction


@reads_data
def command(
    run: Annotated[str, typer.Argument(help="A select or classify run, or a model file.")],
    data: DataSource,
    positive: Annotated[
        str | None, typer.Option(help="The class that sensitivity and precision are about.")
    ] = None,
    prevalence: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE|A=0.1,B=0.9",
            help="How common the positive class, or each class, is. Default: as in training.",
        ),
    ] = None,
    accept_shift: Annotated[
        bool, typer.Option("--accept-shift", help="Predict although the cohort has shifted.")
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the predictions as CSV.")
    ] = None,
    json: Json = False,
) -> None:
    """Classify new samples with a run's model; with labels, score it on them.

    Genes are matched by name. Samples that the model was trained on are named and not scored.

    Example: evoray predict runs/leukaemia new_patients.csv --out predictions.csv
    """
    from evoray.progress import log
    from evoray.studies.prediction import Predictor

    predictor = Predictor.load(run)
    dataset = data.read(known_genes=predictor.genes, keep_unlabelled=True)
    prediction = predictor.predict(
        dataset,
        positive,
        scale_stated=data.scale is not None,
        prevalence=_shares(prevalence),
        accept_shift=accept_shift,
    )
    for note in prediction.notes:
        log.warning(note)
    if out is not None:
        _write(prediction, out)
    if json:
        print_json(prediction.summary())
    else:
        _show(prediction)


def _shares(text: str | None) -> float | dict[str, float] | None:
    if text is None:
        return None
    try:
        if "=" not in text:
            return float(text)
        return {name.strip(): float(share) for name, share in re.findall("(.+?)=([^,]*),?", text)}
    except ValueError:
        raise InputError(f"--prevalence takes 0.05 or A=0.05,B=0.95, not {text!r}") from None


def _write(prediction: "Prediction", out: str) -> None:
    from evoray.models.saving.files import split_location
    from evoray.storage.files import Files
    from evoray.storage.spreadsheets import to_csv

    folder, name = split_location(out)
    files = Files(folder)
    if files.exists(name):
        with files.open(name) as file:
            if not file.read(32).removeprefix(b"\xef\xbb\xbf").startswith(b"sample,predicted"):
                raise InputError(f"{out} holds something other than predictions: name a new file")
    files.write(name, to_csv(prediction.table).encode())


def _show(prediction: "Prediction") -> None:
    import pandas as pd

    from evoray.reports.tables import one_line, to_text

    print(to_text(prediction.table.round(3)).rstrip())
    if assumed := ", ".join(f"{name} {share:.1%}" for name, share in prediction.prevalence.items()):
        print("\n" + one_line(f"Probabilities assume a prevalence of {assumed} (--prevalence)."))
    if prediction.confusion is None:
        return
    about = "" if prediction.positive is None else f"; positive class {prediction.positive}"
    print(
        one_line(f"{prediction.correct} of {prediction.scored} new samples correct{about}").join(
            "\n\n"
        )
    )
    scores = pd.DataFrame(list(prediction.scores.values()), list(prediction.scores))
    scores.columns = ["value", "95% from", "to"]
    print(to_text(scores.rename_axis("score").round(3)).rstrip(), end="\n\n")
    print(to_text(prediction.confusion.add_prefix("predicted ")).rstrip())
