// The tabs of a search, and the panels in each.

import { current, link } from "../common/address.js";
import { fill, h } from "../common/dom.js";
import { follow } from "../common/panels.js";
import { plotPanel } from "../common/plots.js";
import { ask } from "../common/server.js";
import { historyPanel } from "./history.js";
import { parameterChooser } from "./parameters.js";
import { bestPanel, failuresPanel, settingsPanel } from "./summaries.js";

export function searchTabs(run, signal) {
  const [nav, grid, chooser] = [
    h("nav.tabs", { "aria-label": "Views of the run" }),
    h("div.grid"),
    parameterChooser(),
  ];
  const empty = h("p.message", { hidden: true }, "No evaluation has finished yet.");
  const made = new Map();
  let [latest, shown] = [{}, []];
  const hurry = follow(
    signal,
    () => shown,
    () => latest.version,
  );
  const once = (name, make) => made.get(name) ?? made.set(name, make()).get(name);

  function searchPlot(plot) {
    const values = () => (plot.most_parameters ? chooser.values(plot.most_parameters) : {});
    const load = async () => {
      const chart = await ask("plot", { run, name: plot.name, ...values() });
      if (chart.ranking) chooser.rank(chart.ranking);
      return chart;
    };
    return { ...plotPanel(plot, load, signal), view: values };
  }

  function tabs() {
    const all = new Map([["Progress", []]]);
    if (latest.best != null && latest.objectives.length === 1)
      all.get("Progress").push(() => once("Best", () => bestPanel(run, () => latest.best)));
    for (const plot of latest.plots) {
      const make = () => once(plot.name, () => searchPlot(plot));
      all.set(plot.section, [...(all.get(plot.section) ?? []), make]);
    }
    all.set("History", [() => once("History", () => historyPanel(run, signal))]);
    if (latest.status.failures)
      all.set("Failures", [() => once("Failures", () => failuresPanel(run))]);
    return all.set("Settings", [() => once("Settings", () => settingsPanel(run))]);
  }

  function draw() {
    const all = tabs();
    const chosen = all.has(current().get("tab")) ? current().get("tab") : "Progress";
    fill(
      nav,
      [...all.keys()].map((tab) =>
        h("a", { href: link({ run, tab }), "aria-current": tab === chosen ? "page" : null }, tab),
      ),
    );
    const wanted = all.get(chosen).map((make) => make());
    chooser.element.hidden = chosen !== "Parameters";
    chooser.draw(latest);
    empty.hidden = wanted.length > 0;
    if (wanted.length === shown.length && wanted.every((each, place) => each === shown[place]))
      return;
    shown = wanted;
    grid.replaceChildren(...shown.map((each) => each.element));
    dispatchEvent(new Event("resize")); // The window may have changed while these plots were away.
    hurry();
  }

  addEventListener("hashchange", () => (draw(), hurry()), { signal });
  const update = (answer) => {
    latest = answer;
    draw();
  };
  return { element: h("div", nav, chooser.element, empty, grid), update };
}
