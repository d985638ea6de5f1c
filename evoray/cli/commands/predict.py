import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import typer

import evoray as er
from evoray.cli.commands.select import verdict
from evoray.cli.data_options import DataSource, reads_data
from evoray.cli.options import Json, Positive, option, switch
from evoray.cli.output import finish, tell
from evoray.errors import InputError


@reads_data
def command(
    run: Annotated[str, typer.Argument(help="A select or classify run, or a model file.")],
    data: DataSource,
    positive: Positive = None,
    prevalence: Annotated[
        str | None,
        option(
            "How common the positive class, or each class, is. Default: as in training.",
            "SHARE|A=0.1,B=0.9",
        ),
    ] = None,
    times: Annotated[
        str | None, option("For survival: add the chances of no event by these times.", "A,B")
    ] = None,
    align: Annotated[
        bool, switch("--align", "Match a cohort from another platform or batch to training.")
    ] = False,
    accept_shift: Annotated[
        bool, switch("--accept-shift", "Predict although the cohort has shifted.")
    ] = False,
    out: Annotated[str | None, option("Also write the predictions as CSV.", "FILE")] = None,
    report: Annotated[str | None, option("Write a report into this folder.", "FOLDER")] = None,
    as_json: Json = False,
) -> None:
    """Predict for new samples with a run's model; if they have the outcome, score it on them.

    Genes are matched by id or symbol. Samples that the model was trained on are not scored.

    Example: evoray predict runs/leukaemia new_patients.csv --out predictions.csv

    Example: evoray predict run gse.csv --labels gse_samples.csv --annotation gpl.txt --align
    """
    from evoray.storage import RunFolder

    predictor = er.studies.Predictor.load(run, light=True)
    hints = predictor.reading_hints
    outcome = hints.pop("outcome")
    data = replace(data, outcome=data.outcome or (outcome if data.time is None else None))
    prediction = predictor.predict(
        data.read(**hints),
        positive,
        scale_stated=data.scale is not None,
        prevalence=_shares(prevalence),
        times=_times(times),
        align=align,
        accept_shift=accept_shift,
    )
    tell(prediction.notes)
    if out is not None:
        _write(prediction, out)
    if report is not None:
        with RunFolder.open(report, prediction.kind, {}) as folder:
            prediction.store(folder)
    finish(prediction, _paragraphs, report, as_json)


def _times(text: str | None) -> list[float]:
    try:
        return [float(time) for time in text.split(",")] if text else []
    except ValueError:
        raise InputError(f"--times takes numbers such as 365,1825, not {text!r}") from None


def _shares(text: str | None) -> float | dict[str, float] | None:
    if text is None:
        return None
    try:
        if "=" not in text:
            return float(text)
        return {name.strip(): float(share) for name, share in re.findall("(.+?)=([^,]*),?", text)}
    except ValueError:
        raise InputError(f"--prevalence takes 0.05 or A=0.05,B=0.95, not {text!r}") from None


def _write(prediction: "er.studies.Prediction", out: str) -> None:
    from evoray.storage.files import Files
    from evoray.storage.spreadsheets import to_csv

    files, name = Files.holding(out)
    if files.exists(name):
        with files.open(name) as file:
            header = file.read(32).removeprefix(b"\xef\xbb\xbf")
            if not header.startswith((b"sample,predicted", b"sample,risk,risk_group")):
                raise InputError(f"{out} holds something other than predictions: name a new file")
    files.write(name, to_csv(prediction.table).encode())


def _paragraphs(prediction: "er.studies.Prediction") -> Iterator[str]:
    from evoray.reports.tables import one_line, to_text

    yield to_text(prediction.table.round(3)).rstrip()
    if assumed := ", ".join(f"{name} {share:.1%}" for name, share in prediction.prevalence.items()):
        yield one_line(f"Probabilities assume a prevalence of {assumed} (--prevalence).")
        likeliest = prediction.table.filter(regex="^probability_").idxmax(axis=1)
        if (likeliest != "probability_" + prediction.table["predicted"]).any():
            yield (
                "Some predicted classes are not the likeliest ones. By default the classes count "
                "equally, so a rare class is predicted at a lower probability."
            )
    if not (scored := prediction.evaluation):
        return
    count = f"{prediction.scored} new samples: {scored.composition}"
    if prediction.confusion is not None:
        count = f"{prediction.correct} of {prediction.scored} new samples correct"
        if (positive := scored.summary()["positive"]) is not None:
            count += f"; positive class {positive}"
    scores = scored.table.set_axis(["value", "95% from", "to"], axis=1).rename_axis("score")
    yield f"{one_line(count)}\n{to_text(scores.round(3))}"
    if prediction.confusion is not None:
        yield to_text(prediction.confusion.add_prefix("predicted "))
    yield verdict(scored)
