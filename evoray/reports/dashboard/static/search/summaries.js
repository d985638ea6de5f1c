// The panels of a search that are text: its best point, its failures and its settings.

import { link } from "../common/address.js";
import { card, fill, h } from "../common/dom.js";
import { brief, count } from "../common/format.js";
import { panel } from "../common/panels.js";
import { ask } from "../common/server.js";
import { pairs } from "./evaluation.js";

const MOST_PARAMETERS = 10;
const MOST_CHARACTERS = 60;

export function bestPanel(run, best) {
  const body = h("div");
  const cut = (text) =>
    text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
  return panel(h("section.card.best", h("h2", "Best point"), body), async () => {
    const { id, parameters } = await ask("evaluation", { run, evaluation: best() });
    fill(
      body,
      parameters
        .slice(0, MOST_PARAMETERS)
        .map(([name, value]) => h("span", h("small", name), " ", cut(brief(value, 4)))),
      h("a", { href: link({ run, evaluation: id }) }, "In full"),
    );
  });
}

export function failuresPanel(run) {
  const body = h("div");
  return panel(card("Why evaluations failed", body), async () => {
    const { reasons, distinct } = await ask("failures", { run });
    const row = ({ reason, evaluations, first }) =>
      h(
        "tr",
        h("td", h("pre", reason)),
        h(
          "td.number",
          h(
            "a",
            { href: link({ run, tab: "History", "where.error": `=${reason}` }) },
            count(evaluations),
          ),
        ),
        h(
          "td.number",
          h("a", { href: link({ run, tab: "Failures", evaluation: first }) }, String(first)),
        ),
      );
    fill(
      body,
      h(
        "table.failures",
        h(
          "thead",
          h("tr", h("th", "Reason"), h("th.number", "Evaluations"), h("th.number", "First")),
        ),
        h("tbody", reasons.map(row)),
      ),
      distinct > reasons.length &&
        h("p.hint", `These are the commonest ${reasons.length} of ${count(distinct)} reasons.`),
    );
  });
}

export function settingsPanel(run) {
  const body = h("div.settings");
  return panel(card("Settings", body), async () =>
    fill(body, pairs((await ask("settings", { run })).settings)),
  );
}
