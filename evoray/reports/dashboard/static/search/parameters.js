// Which parameters, and which objective, the plots of parameters show.

import { current, go } from "../common/address.js";
import { fill, h, on } from "../common/dom.js";

export function parameterChooser() {
  const element = h("div.chooser");
  let ranking = [];

  /** What the user picked or else, among more than `most`, those that matter most. */
  function values(most) {
    const picked = current().getAll("parameter");
    return {
      parameter: (picked.length ? picked : ranking).slice(0, most).sort(),
      objective: current().get("objective"),
    };
  }

  function draw({ parameters, objectives, plots }) {
    const [picked, objective] = [
      current().getAll("parameter"),
      current().get("objective") ?? objectives[0][0],
    ];
    const chip = (key, name, isOn) =>
      h("button.chip", { "data-key": key, "data-name": name, "aria-pressed": isOn }, name);
    const most = Math.min(...plots.map((plot) => plot.most_parameters || Infinity));
    fill(
      element,
      objectives.length > 1 &&
        h(
          "div.chips",
          h("span.hint", "Objective"),
          objectives.map(([name]) => chip("objective", name, name === objective)),
        ),
      parameters.length > most &&
        h(
          "div.chips",
          h("span.hint", "Show only"),
          parameters.map((name) => chip("parameter", name, picked.includes(name))),
        ),
    );
  }

  on(element, "click", "button", ({ dataset: { key, name } }) => {
    const picked = new Set(current().getAll("parameter"));
    if (!picked.delete(name)) picked.add(name);
    go({ [key]: key === "objective" ? name : [...picked] });
  });
  return { element, values, draw, rank: (names) => (ranking = names) };
}
