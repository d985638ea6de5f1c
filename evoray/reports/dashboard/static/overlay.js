// Several searches on the same axes.

import { fill, h } from "./common/dom.js";
import { follow } from "./common/panels.js";
import { plotPanel } from "./common/plots.js";
import { ask, attempt, repeat } from "./common/server.js";
import { runTable } from "./list.js";

export function overlayView(names, signal) {
  const [message, table] = [h("p.message.bad", { hidden: true }), h("div")];
  const titles = { evaluations: "Convergence", clock: "Convergence by the clock" };
  const panels = Object.entries(titles).map(([by, title]) =>
    plotPanel({ name: by, title }, () => ask("overlay", { run: names, by }), signal),
  );
  let version;
  const hurry = follow(
    signal,
    () => panels,
    () => version,
  );
  repeat(
    signal,
    () =>
      attempt(message, async () => {
        const listing = await ask("runs");
        const runs = listing.runs.filter((run) => names.includes(run.name));
        const isFirst = !version;
        version = JSON.stringify(runs.map((run) => [run.name, run.state, run.done, run.value]));
        fill(table, runs.length > 0 && runTable(runs, listing.title));
        if (isFirst) hurry();
      }),
    { every: 700 },
  );
  document.title = "Overlay · evoray";
  return h(
    "div",
    h(
      "div.heading",
      h("div", h("a.back", { href: "#" }, "All runs"), h("h1", `${names.length} runs overlaid`)),
    ),
    message,
    h(
      "div.grid",
      panels.map((panel) => panel.element),
    ),
    table,
  );
}
