"""The result of a comparison: tidy tables, ranks, tests and anytime curves."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from evoray.errors import StorageError
from evoray.search.trace import Trace
from evoray.storage.folder import RunFolder
from evoray.storage.kinds import RunResult
from evoray.studies.comparison import anytime, fronts, statistics
from evoray.studies.comparison.anytime import ERROR_TARGETS
from evoray.studies.comparison.runs import RUNS, Entry, Position, Run

BIAS_FILE = "bias.json"
NO_DIFFERENCE = "no difference found"
TEST_COLUMNS = ["first", "second", "wins", "ties", "losses", "p", "p_holm", "effect", "verdict"]


@dataclass(repr=False, eq=False)
class Comparison(RunResult):
    """What `compare` returns. Each table is a DataFrame."""

    kind, file = "compare", "comparison.json"

    searchers: list[str]
    entries: list[Entry]
    repeats: int
    seed: int
    results: dict[Position, Run]
    alpha: float = 0.05
    descriptions: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    bias: pd.DataFrame | None = None
    """The table of `origin_bias`, if the comparison was made with `check_bias=True`."""
    missing_repeats: int = 0
    clock: dict[str, Any] | None = None
    """Of a comparison by the clock: the deadline, the durations and each searcher's workers."""

    def __post_init__(self) -> None:
        self.entries, self.results = list(self.entries), dict(self.results)
        for problem in {at[0] for at, run in self.results.items() if run.front}:
            own = {at: run for at, run in self.results.items() if at[0] == problem}
            self.entries[problem], scored = fronts.by_hypervolume(self.entries[problem], own)
            self.results |= scored

    @cached_property
    def references(self) -> dict[str, list[float]]:
        """For each problem with several objectives, the values that bound its hypervolumes."""
        return {
            self.entries[at[0]].name: run.reference.tolist()
            for at, run in sorted(self.results.items(), key=lambda item: (item[0][0], -item[0][2]))
            if run.reference is not None
        }

    @property
    def axis(self) -> str:
        """The column along which `curves` and `ecdf` run: evaluations or time."""
        return "time" if self.clock else "evaluations"

    @cached_property
    def settings(self) -> pd.DataFrame:
        """Each searcher's settings."""
        rows = zip(self.searchers, self.descriptions, strict=False)
        return pd.DataFrame(rows, columns=["searcher", "settings"])

    @cached_property
    def problems(self) -> pd.DataFrame:
        """One row per problem, with its size, its budget and how it is scored."""
        table = pd.DataFrame(self.entries).rename(columns={"name": "problem"})
        if self.references:
            points = (self.references.get(name, ()) for name in table["problem"])
            table["reference"] = [", ".join(map("{:.6g}".format, point)) for point in points]
        return table

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run. `score` is what ranks and tests use, in the problem's measure."""
        names = ["seed", "value", "score", "evaluations", "failures"]
        return self._run_table(*names, *["busy"] * bool(self.clock))

    @cached_property
    def timings(self) -> pd.DataFrame:
        """Each run's wall time: the only table that differs between two runs of one seed."""
        return self._run_table("seconds")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each searcher's scores on each problem, summarised over the repeats."""
        rows = []
        for entry, block in zip(self.entries, self._losses, strict=True):
            sign = entry.sign
            for searcher, losses in zip(self.searchers, block, strict=True):
                low, median, high = (sign * anytime.quartiles(losses))[::sign]
                with np.errstate(over="ignore", invalid="ignore"):
                    spread = losses.std(ddof=1) if self.repeats > 1 else np.nan
                    summary = median, low, high, sign * losses.mean(), spread
                extremes = sign * losses.min(), sign * losses.max()
                rows.append((entry.name, entry.measure, searcher, *summary, *extremes))
        numbers = ["median", "q1", "q3", "mean", "sd", "best", "worst"]
        return pd.DataFrame(rows, columns=["problem", "measure", "searcher", *numbers])

    @cached_property
    def medians(self) -> pd.DataFrame:
        """The median score, with a row for each problem and a column for each searcher."""
        values = self.scores["median"].to_numpy().reshape(len(self.entries), -1)
        return pd.DataFrame(values, pd.Index(self.problems["problem"]), self.searchers)

    @property
    def unit(self) -> str:
        """What `ranks`, `friedman` and `tests` count: problems, or one problem's repeats."""
        return "problems" if len(self.entries) > 1 else "repeats"

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Mean ranks, best first, with the final share of targets and the area under `ecdf`."""
        budgets = [*map(self._length, self.entries)]
        hits = self._hits.swapaxes(0, 1)
        table = {
            "searcher": self.searchers,
            "mean_rank": statistics.mean_ranks(self._blocks),
            "share": np.isfinite(hits).mean(axis=(1, 2, 3)),
            "area": [np.mean([*map(anytime.area, own, budgets)]) for own in hits],
        }
        if self.clock:
            busy = self.runs.groupby("searcher", sort=False)["busy"].mean()
            table |= {"workers": self.clock["workers"], "busy": busy.to_numpy()}
        return pd.DataFrame(table).sort_values("mean_rank", kind="stable", ignore_index=True)

    @property
    def telling_ranks(self) -> pd.DataFrame:
        """`ranks`, without the columns about the objective if a `judge` gave the scores."""
        judged = any(entry.judged for entry in self.entries)
        return self.ranks.drop(columns=["share", "area"]) if judged else self.ranks

    @cached_property
    def friedman(self) -> statistics.Friedman | None:
        """Friedman's test that all rank alike; None with fewer than three searchers."""
        return statistics.friedman(self._blocks)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Holm-corrected Wilcoxon tests of each pair of searchers, on each problem's median."""
        return pd.DataFrame(self._test_pairs(self._blocks, self.unit), columns=TEST_COLUMNS)

    @cached_property
    def problem_tests(self) -> pd.DataFrame:
        """The same tests within each problem, over its repeats; each problem is one family."""
        rows = [
            {"problem": entry.name, **test}
            for entry, losses in zip(self.entries, self._losses, strict=True)
            for test in self._test_pairs(losses.T, "repeats")
        ]
        return pd.DataFrame(rows, columns=["problem", *TEST_COLUMNS[:-1], "a12", "verdict"])

    @property
    def telling_tests(self) -> pd.DataFrame:
        """`tests`, or `problem_tests` if there are enough repeats but too few problems."""
        within = len(self._blocks) < self._pairs_needed <= self.repeats
        return self.problem_tests if within else self.tests

    @cached_property
    def tied_groups(self) -> list[list[str]]:
        """Neighbours in rank among whom `tests` finds no difference."""
        order = list(self.ranks["searcher"])
        different = np.zeros((len(order), len(order)), bool)
        for test in self.tests[self.tests["p_holm"] <= self.alpha].itertuples():
            pair = order.index(test.first), order.index(test.second)
            different[min(pair), max(pair)] = True
        return [order[first : last + 1] for first, last in statistics.tied_spans(different)]

    @cached_property
    def critical_difference(self) -> float:
        """The least difference in mean rank that Nemenyi's test would call significant."""
        return statistics.critical_difference(len(self.searchers), len(self._blocks), self.alpha)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The best so far against evaluations: its median and quartiles over the repeats.

        These are hypervolumes, errors where the optimum is known, or the objective's own values.
        """
        parts = []
        for problem, entry in enumerate(self.entries):
            grid = anytime.log_grid(self._length(entry))
            sign = -1 if entry.maximize and entry.measure != "error" else 1
            for searcher, name in enumerate(self.searchers):
                best = np.array([trace.at(grid) for trace in self._traces(problem, searcher)])
                bands = np.nan_to_num(anytime.quartiles(best), nan=np.nan, posinf=np.nan)
                low, median, high = (sign * bands)[::sign]
                labels = {"problem": entry.name, "searcher": name, **self._along(grid)}
                parts.append(pd.DataFrame({**labels, "median": median, "q1": low, "q3": high}))
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def ecdf(self) -> pd.DataFrame:
        """The share of all (problem, repeat, target) triples reached, against evaluations."""
        grid = anytime.log_grid(max(map(self._length, self.entries)))
        parts = []
        for searcher, name in enumerate(self.searchers):
            hits = np.sort(self._hits[:, searcher], axis=None)
            share = np.searchsorted(hits, grid, "right") / hits.size
            parts.append(pd.DataFrame({"searcher": name, **self._along(grid), "share": share}))
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def notes(self) -> list[str]:
        """Cautions about the tables, such as too few repeats or failed runs."""
        notes, needed = [], self._pairs_needed
        if self.missing_repeats:
            planned = self.repeats + self.missing_repeats
            notes.append(f"The study is unfinished: this is {self.repeats} of {planned} repeats.")
        counts = {"repeats": self.repeats} | {self.unit: len(self._blocks)}
        for unit, count in counts.items():
            if count < needed and len(self.searchers) > 1:
                where = "within a problem" if unit == "repeats" else "across problems"
                notes.append(
                    f"Too few {unit} to tell searchers apart {where}: with {count}, even a clean "
                    f"sweep is not significant at {self.alpha:g}. Use at least {needed}."
                )
        budgets = self.runs["problem"].map({entry.name: entry.budget for entry in self.entries})
        by_volume = self.runs["problem"].isin(list(self.references))
        for flagged, what in [
            (by_volume & (self.runs["score"] == 0), "tie at 0, short of the reference point"),
            (self.runs["score"].isna(), "found no usable point, and rank last"),
            (self.runs["failures"] > 0, "had failed evaluations"),
            (
                (self.runs["evaluations"] < budgets) & (not self.clock),
                "ended early, with no new point to try",
            ),
        ]:
            if flagged.any():
                names = ", ".join(self.runs["searcher"][flagged].unique())
                notes.append(f"{flagged.sum()} of {len(flagged)} runs {what} ({names}).")
        if self.bias is not None:
            notes += [
                f"{row.searcher} is {row.verdict}: problems whose optimum lies there flatter it."
                for row in self.bias[self.bias["biased"]].itertuples()
            ]
        return notes

    def summary(self) -> dict[str, Any]:
        """The main tables as plain values."""
        names = "ranks", "tests", "problem_tests", "scores", "bias"
        tables = {name: getattr(self, name) for name in names}
        return {
            "repeats": self.repeats,
            "seed": self.seed,
            "alpha": self.alpha,
            "clock": self.clock,
            **({"references": self.references} if self.references else {}),
            "friedman": self.friedman and self.friedman._asdict(),
            **{name: None if t is None else t.to_dict("records") for name, t in tables.items()},
            "notes": self.notes,
        }

    def store_plan(self, run: RunFolder) -> None:
        """All but the runs, which are journalled as they finish."""
        names = "searchers", "descriptions", "repeats", "seed", "alpha", "versions", "clock"
        entries = {"entries": [entry._asdict() for entry in self.entries]}
        run.write_json(self.file, {name: getattr(self, name) for name in names} | entries)

    def _write(self, run: RunFolder, *left_out: str) -> None:
        if self.bias is not None:
            run.write_json(BIAS_FILE, self.bias.to_dict("list"))

    @classmethod
    def _read(cls, run: RunFolder, **others: Any) -> Self:
        """Of an unfinished comparison, the repeats that are complete."""
        plan, runs = run.read_json(cls.file), RUNS.finished(run)
        plan["entries"], planned = (
            [Entry(**entry) for entry in plan["entries"]],
            plan.pop("repeats"),
        )
        counts = np.bincount([repeat for *_, repeat in runs], minlength=planned + 1)
        complete = counts == len(plan["entries"]) * len(plan["searchers"])
        if not (repeats := min(int(np.append(complete, False).argmin()), planned)):
            raise StorageError(
                f"the comparison in {run.location} has not finished a repeat yet; resume it"
            )
        plan["results"] = {position: runs[position] for position in runs if position[2] < repeats}
        bias = pd.DataFrame(run.read_json(BIAS_FILE)) if run.exists(BIAS_FILE) else None
        return cls(**plan, repeats=repeats, missing_repeats=planned - repeats, bias=bias)

    def __repr__(self) -> str:
        counts = {
            "searcher": len(self.searchers),
            "problem": len(self.entries),
            "repeat": self.repeats,
        }
        shape = " x ".join(f"{n} {noun}{'s' * (n != 1)}" for noun, n in counts.items())
        tables = (t for t in (self.telling_ranks, self.telling_tests) if len(t))
        texts = (table.to_string(index=False, float_format="{:.3g}".format) for table in tables)
        return "\n\n".join([f"Comparison of {shape}", *texts, *self.notes])

    def _length(self, entry: Entry) -> int:
        return anytime.TICKS if self.clock else entry.budget

    def _along(self, grid: np.ndarray) -> dict[str, np.ndarray]:
        return {self.axis: grid * self.clock["deadline"] / anytime.TICKS if self.clock else grid}

    def _run_table(self, *fields: str) -> pd.DataFrame:
        rows = [
            [self.entries[problem].name, self.searchers[searcher], repeat]
            + [getattr(run, name) for name in fields]
            for (problem, searcher, repeat), run in sorted(self.results.items())
        ]
        return pd.DataFrame(rows, columns=["problem", "searcher", "repeat", *fields])

    def _traces(self, problem: int, searcher: int) -> list[Trace]:
        return [self.results[problem, searcher, repeat].trace for repeat in range(self.repeats)]

    @cached_property
    def _losses(self) -> np.ndarray:
        """Scores as (problem, searcher, repeat), turned so that smaller is better."""
        scores = self.runs["score"].to_numpy().reshape(len(self.entries), -1, self.repeats)
        signs = np.array([entry.sign for entry in self.entries])
        return np.where(np.isnan(scores), np.inf, scores * signs[:, None, None])

    @cached_property
    def _blocks(self) -> np.ndarray:
        # Repeats of one problem are not independent evidence about other problems.
        medians = anytime.quartiles(self._losses.transpose(2, 0, 1))[1]
        return medians if self.unit == "problems" else self._losses[0].T

    @cached_property
    def _hits(self) -> np.ndarray:
        """First hits as (problem, searcher, repeat, target)."""
        hits = []
        for problem, entry in enumerate(self.entries):
            traces = [t for own in range(len(self.searchers)) for t in self._traces(problem, own)]
            known = entry.measure == "error"
            targets = ERROR_TARGETS if known else anytime.relative_targets(traces)
            hits.append([trace.hits(targets) for trace in traces])
        return np.reshape(hits, (*self._losses.shape, -1))

    @property
    def _pairs_needed(self) -> int:
        count = len(self.searchers)
        return statistics.pairs_needed(count * (count - 1) // 2, self.alpha)

    def _test_pairs(self, losses: np.ndarray, unit: str) -> list[dict[str, Any]]:
        pairs = list(combinations(range(len(self.searchers)), 2))
        tests = [statistics.signed_rank(losses[:, one], losses[:, other]) for one, other in pairs]
        corrected = statistics.holm(np.array([test.p for test in tests]))
        undecided = f"too few {unit}" if len(losses) < self._pairs_needed else NO_DIFFERENCE
        rows = []
        for (one, other), test, p_holm in zip(pairs, tests, corrected, strict=True):
            names = {"first": self.searchers[one], "second": self.searchers[other]}
            better = names["first" if test.effect > 0 else "second"]
            verdict = f"{better} is better" if p_holm <= self.alpha else undecided
            a12 = statistics.superiority(losses[:, one], losses[:, other])
            rows.append(names | test._asdict() | {"p_holm": p_holm, "a12": a12, "verdict": verdict})
        return rows


load_comparison = Comparison.load
"""`load_comparison(run_dir)` returns the `Comparison` of the repeats that are complete so far."""
