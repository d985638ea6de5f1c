// The table of runs, which is also the legend of an overlay.

import { amend, current, link } from "./common/address.js";
import { badge, fill, h, on } from "./common/dom.js";
import { ago, brief, count, counted, duration, runName } from "./common/format.js";
import { ask, attempt, repeat } from "./common/server.js";

const MOST_ROWS = 500;
const COLUMNS = [
  ["name", "Run"],
  ["state", "State"],
  ["done", "Progress"],
  ["value", "Best"],
  ["failures", "Failed"],
  ["seconds_left", "Time left"],
  ["updated", "Updated"],
];

export function listView(signal) {
  const message = h("p.message.bad", { hidden: true });
  const find = h("input", {
    type: "search",
    placeholder: "Find a run",
    "aria-label": "Find a run",
  });
  const [overlay, summary, body] = [h("span"), h("p.lead"), h("div")];
  const tools = h("div.tools", { hidden: true }, find, overlay);
  const picked = new Set();
  let listing;

  function draw() {
    if (!listing) return;
    const { runs, title } = listing;
    const address = current();
    const words = (address.get("find") ?? "").toLowerCase().split(/\s+/);
    const found = runs.filter((run) =>
      words.every((word) => `${run.name} ${run.state} ${run.kind}`.toLowerCase().includes(word)),
    );
    const running = runs.filter((run) => run.state === "running").length;
    const order = { by: address.get("sort") ?? "name", descending: address.has("descending") };
    tools.hidden = !runs.length;
    fill(
      summary,
      runs.length > 0 && counted(runs.length, "run"),
      running > 0 && `, ${count(running)} running`,
    );
    fill(
      overlay,
      picked.size < 2
        ? h("span.hint", "Tick searches to overlay them.")
        : h(
            "a.button.primary",
            { href: link({ overlay: [...picked].sort() }) },
            `Overlay ${picked.size} runs`,
          ),
    );
    fill(
      body,
      found.length
        ? runTable(sorted(found, order).slice(0, MOST_ROWS), title, order)
        : h(
            "p.message",
            runs.length
              ? "No run matches."
              : "This folder holds no runs yet. They appear here as soon as they start.",
          ),
      found.length > MOST_ROWS &&
        h(
          "p.hint",
          `These are the first ${MOST_ROWS} of ${count(found.length)}. Find or sort to see others.`,
        ),
    );
    for (const box of body.querySelectorAll("input")) box.checked = picked.has(box.dataset.run);
  }

  find.value = current().get("find") ?? "";
  find.oninput = () => amend({ find: find.value });
  on(body, "change", "input", (box) => {
    picked[box.checked ? "add" : "delete"](box.dataset.run);
    draw();
  });
  on(body, "click", "th button", (button) => {
    const ascending = button.parentNode.ariaSort === "ascending";
    amend({ sort: button.dataset.column, descending: ascending ? 1 : null });
  });
  addEventListener("hashchange", draw, { signal });
  document.title = "Runs · evoray";
  repeat(
    signal,
    () =>
      attempt(message, async () => {
        listing = await ask("runs").catch(forget(body));
        const [only, other] = listing.runs;
        if (only?.name === "." && !other && !signal.aborted) location.replace(link({ run: "." }));
        else draw();
      }),
    { every: 1000, rest: 5 },
  );
  return h("div", h("div.heading", h("div", h("h1", "Runs"), summary), tools), message, body);
}

/** A folder that has gone has no runs, but a server that has gone leaves the last ones in view. */
function forget(body) {
  return (error) => {
    if (error.message) fill(body);
    throw error;
  };
}

function sorted(runs, { by, descending }) {
  const compare = (a, b) =>
    typeof a === "number" ? a - b : String(a).localeCompare(b, "en", { numeric: true });
  return runs.toSorted(
    (a, b) => (a[by] == null) - (b[by] == null) || compare(a[by], b[by]) * (descending ? -1 : 1),
  );
}

/** With an `order`, its headings sort and its searches can be ticked. */
export function runTable(runs, title, order) {
  const heading = ([column, label]) =>
    h(
      `th.${column}`,
      {
        "aria-sort": order?.by === column ? (order.descending ? "descending" : "ascending") : null,
      },
      order ? h("button", { "data-column": column }, label) : label,
    );
  return h(
    "div.card.flush",
    h(
      "table.runs",
      h("thead", h("tr", order && h("th.pick"), COLUMNS.map(heading))),
      h(
        "tbody",
        runs.map((run) => runRow(run, runName(run.name, title), order)),
      ),
    ),
  );
}

function runRow(run, name, canPick) {
  const isDamaged = run.state === "damaged";
  const box = h("input", {
    type: "checkbox",
    "data-run": run.name,
    "aria-label": `Overlay ${name}`,
  });
  return h(
    "tr",
    canPick && h("td.pick", run.kind === "search" && !isDamaged && box),
    h(
      "td.name",
      h("a", { href: link({ run: run.name }) }, name),
      h("small", isDamaged ? run.reason : run.kind),
    ),
    h("td.state", badge(run.state), run.stalled != null && h("small", "stalled")),
    h("td.done", progressText(run), progressBar(run)),
    h(
      "td.value",
      run.front == null ? brief(run.value) : `${count(run.front)} on the front`,
      run.feasible === false && run.value != null && h("small", "infeasible"),
    ),
    h("td.failures", run.failures > 0 && count(run.failures)),
    h("td.seconds_left", run.seconds_left != null && duration(Math.ceil(run.seconds_left))),
    h("td.updated", ago(run.updated)),
  );
}

function progressText(run) {
  return (
    run.done != null && [
      count(run.done),
      h(
        "span.hint",
        run.total != null && ` of ${count(run.total)}`,
        run.kind !== "search" && ` ${run.unit ?? ""}`,
      ),
    ]
  );
}

export function progressBar(run) {
  return (
    run.done != null &&
    run.total > 0 &&
    h("progress", {
      max: run.total,
      value: run.done,
      "data-state": run.state,
      "aria-label": "Progress",
    })
  );
}
