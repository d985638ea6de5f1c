// One run: its status, and the tabs or the report below it.

import { current, link } from "./common/address.js";
import { badge, fill, h, say } from "./common/dom.js";
import { ago, brief, count, counted, duration, runName } from "./common/format.js";
import { ask, attempt, repeat } from "./common/server.js";
import { progressBar } from "./list.js";
import { reportView } from "./report.js";
import { evaluationDrawer } from "./search/evaluation.js";
import { searchTabs } from "./search/tabs.js";

const KINDS = new Map([
  ["select", "The selection of a gene panel."],
  ["evaluate", "The evaluation of a model on unseen samples."],
  ["classify", "A comparison of classifiers."],
  ["predict", "Predictions for new samples."],
  ["compare", "A comparison of searchers."],
  ["discover", "A search for clusters."],
]);

export function runView(name, signal) {
  const message = h("p.message.bad", { hidden: true });
  const [heading, tiles, body] = [h("div.heading"), h("div.tiles"), h("div")];
  const caution = h("p.message.caution", { hidden: true });
  const back = name !== "." && h("a.back", { href: "#" }, "All runs");
  let below = { controller: new AbortController() };

  function showBelow(kind, make) {
    if (below.kind === kind) return;
    below.controller.abort();
    const controller = new AbortController();
    below = { kind, controller, ...make?.(name, AbortSignal.any([signal, controller.signal])) };
    body.replaceChildren(below.element ?? "");
  }

  async function refresh() {
    const run = await ask("run", { run: name }).catch((error) => {
      if (error.message) {
        showBelow(null);
        fill(tiles);
        say(caution, "");
        fill(heading, h("div", back, h("h1", runName(name))));
      }
      throw error;
    });
    if (signal.aborted) return;
    const { status } = run;
    const title = runName(name, run.title);
    const share =
      status.state === "running" && status.total
        ? `${Math.floor((100 * status.done) / status.total)}% `
        : "";
    document.title = `${share}${title} · evoray`;
    fill(
      heading,
      h("div", back, h("h1", title, " ", badge(status.state)), h("p.lead", describe(run))),
    );
    fill(tiles, (run.plots || status.state !== "finished") && statusTiles(run));
    say(caution, cautions(run));
    showBelow(status.kind, run.plots ? searchTabs : reportView);
    below.update(run);
  }

  fill(heading, h("div", back, h("h1", runName(name)), h("p.lead", "Reading the run…")));
  repeat(signal, () => attempt(message, refresh), { every: 400, rest: 3 });
  return h("div", heading, message, caution, tiles, body, evaluationDrawer(name, signal));
}

function describe({ status, searcher, seed, asynchronous, objectives }) {
  if (!objectives) return KINDS.get(status.kind) ?? `A “${status.kind}” run.`;
  const aims = objectives.map(
    ([name, way]) => `the ${way === "max" ? "highest" : "lowest"} ${name}`,
  );
  const ending =
    status.state === "finished" && status.reason ? ` It ended because ${status.reason}.` : "";
  const order = asynchronous ? "An asynchronous" : "An ordered";
  return `${order} search for ${aims.join(" and ")}, with ${searcher.split("(")[0]} and seed ${seed}.${ending}`;
}

function cautions({ status: { state, reason, damaged, stalled, resume } }) {
  return [
    stalled && `No result for ${duration(Math.ceil(stalled))}, which is far longer than usual.`,
    state !== "finished" && reason && `It ended: ${reason}`,
    damaged > 0 &&
      `The journal has ${counted(damaged, "damaged record")}, which this page leaves out.`,
    resume && `To go on: ${resume}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function tile(label, value, detail, href, ...more) {
  return h(
    href ? "a.tile" : "div.tile",
    { href },
    h("span", label),
    h("b", value),
    h("small", detail),
    more,
  );
}

function aboutTheBest({ feasible, noisy, interval }, best) {
  if (best == null) return "none yet";
  const doubt = interval
    ? `95% interval ${brief(interval[0], 4)} to ${brief(interval[1], 4)}`
    : noisy && "noisy, not yet confirmed";
  return [doubt || `evaluation ${best}`, feasible === false && "infeasible"]
    .filter(Boolean)
    .join(", ");
}

function statusTiles({ status, best }) {
  const { done, total, failures, busy, workers, seconds_left: left } = status;
  const here = Object.fromEntries(current());
  const unit = (status.unit ?? "done").replace(/^./, (letter) => letter.toUpperCase());
  return [
    status.front != null && tile("Pareto front", counted(status.front, "point")),
    status.front == null &&
      status.kind === "search" &&
      tile(
        "Best value",
        brief(status.value, 6) || "–",
        aboutTheBest(status, best),
        best == null ? null : link({ ...here, evaluation: best }),
      ),
    done != null &&
      tile(unit, count(done), total != null && `of ${count(total)}`, null, progressBar(status)),
    failures != null &&
      tile(
        "Failed",
        count(failures),
        failures > 0 && `${brief((100 * failures) / done, 2)}% of all`,
        failures > 0 ? link({ run: here.run, tab: "Failures" }) : null,
      ),
    busy != null &&
      (workers == null
        ? tile("Awaiting a result", count(busy))
        : tile("Busy workers", count(busy), `of ${count(workers)}`)),
    status.seconds != null &&
      status.state === "running" &&
      tile("Running for", duration(Math.ceil(status.seconds))),
    left != null && tile("Time left", duration(Math.ceil(left)), "at the present pace"),
    status.updated != null &&
      status.state !== "running" &&
      tile(
        "Last active",
        ago(status.updated),
        new Date(status.updated * 1000).toLocaleString([], {
          dateStyle: "medium",
          timeStyle: "short",
        }),
      ),
  ];
}
