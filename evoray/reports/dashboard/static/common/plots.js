// A card that shows one of the server's charts.

import { fill, h } from "./dom.js";
import { Figure, loadPlotly } from "./figure.js";
import { CALM, panel, PROMPT, SELDOM } from "./panels.js";

const SHARING_A_ROW = ["convergence", "evaluations", "clock"];
const LEADING = ["convergence", "evaluations", "front"];

/** `load` gives the chart's panels, columns and caption. */
export function plotPanel({ name, title, slow }, load, signal) {
  const [figures, grid, caption] = [[], h("div.figures"), h("p.hint")];
  const button = (label, act) =>
    h("button.button", { hidden: true, onclick: () => figures.forEach(act) }, label);
  const [all, reset] = [
    button("Show all values", (each) => each.showAll()),
    button("Reset view", (each) => each.reset()),
  ];
  const element = h(
    "section.card.plot",
    { "data-plot": name },
    h("header", h("h2", title), all, reset),
    grid,
    caption,
  );
  const offerButtons = () => {
    all.hidden = !figures.some((each) => each.isCut);
    reset.hidden = !figures.some((each) => each.isChanged);
  };
  const keep = (count) => figures.splice(count).forEach((each) => each.remove());
  element.classList.toggle("half", SHARING_A_ROW.includes(name));
  signal.addEventListener("abort", () => keep(0));

  return panel(
    element,
    async () => {
      const [chart] = await Promise.all([load(), loadPlotly()]).finally(() =>
        element.classList.add("loaded"),
      );
      // Drawing would end the user's drag.
      while (document.querySelector(".dragcover")) await new Promise(requestAnimationFrame);
      if (signal.aborted) return;
      keep(chart.panels.length);
      while (figures.length < chart.panels.length) {
        figures.push(new Figure(offerButtons));
        grid.append(figures.at(-1).element);
      }
      grid.dataset.columns = Math.min(chart.columns, chart.panels.length);
      element.classList.toggle("half", SHARING_A_ROW.includes(name) && grid.dataset.columns < 2);
      const brushing = chart.panels[0].layout.meta?.brush && "Drag along an axis to pick lines.";
      fill(caption, [chart.caption, brushing, chart.problems].flat().filter(Boolean).join(" "));
      for (const [place, figure] of chart.panels.entries()) await figures[place]?.show(figure);
    },
    slow ? SELDOM : LEADING.includes(name) ? PROMPT : CALM,
  );
}
