// The history, which the server sorts, filters and cuts into pages.

import { amend, apiUrl, changed, current, go } from "../common/address.js";
import { badge, fill, h, on } from "../common/dom.js";
import { brief, count, counted } from "../common/format.js";
import { panel } from "../common/panels.js";
import { ask } from "../common/server.js";

const TYPING_PAUSE = 250;
const HELP =
  "Filter a column by 3, <0.5, >=10, 1..5, a word or a list. A leading ! inverts the filter.";

export function historyPanel(run, signal) {
  const [statuses, head, filters, rows, foot] = [
    h("div.chips"),
    h("tr"),
    h("tr.filters"),
    h("tbody"),
    h("div.pager"),
  ];
  const find = h("input", {
    type: "search",
    hidden: true,
    placeholder: "Find columns",
    "aria-label": "Find columns",
    "data-key": "find",
  });
  const table = h(
    "div.scroll",
    { tabIndex: 0, role: "region", "aria-label": "History" },
    h("table.history", h("thead", head, filters), rows),
  );
  const element = h("section.card", h("div.tools", statuses, find), table, foot, h("p.hint", HELP));
  const query = () => Object.fromEntries([...current()].filter(([name]) => name !== "evaluation"));
  let timer;

  const history = panel(element, async () => {
    const view = query();
    // After a mistake in the address, the headings must still appear, or it could not be mended.
    const page = await ask("history", view).catch(async (error) => {
      if (!head.firstChild) drawHead(await ask("history", { run }), view);
      throw error;
    });
    drawHead(page, view);
    fill(
      rows,
      page.rows.map((cells, place) => row(page, page.ids[place], cells)),
    );
    fill(foot, pager(page, view));
    markOpen();
  });

  function drawHead(page, view) {
    const isText = page.columns.map((_, at) =>
      page.rows.some((cells) => typeof cells[at] === "string"),
    );
    const [by, descending] = [view.sort ?? page.columns[0], !view.sort || "descending" in view];
    fill(statuses, chips(page, view["where.status"]));
    fill(
      head,
      page.columns.map((name, at) =>
        h(
          isText[at] ? "th" : "th.number",
          { "aria-sort": name === by ? (descending ? "descending" : "ascending") : null },
          h("button", { "data-column": name, title: name }, name),
        ),
      ),
    );
    fill(
      filters,
      page.columns.map((name) =>
        h(
          "td",
          h("input", {
            size: 1,
            placeholder: "filter",
            title: HELP,
            "aria-label": `Filter ${name}`,
            "data-key": `where.${name}`,
          }),
        ),
      ),
    );
    find.hidden = !page.hidden && !view.find;
    for (const input of element.querySelectorAll("input")) {
      if (input !== document.activeElement) input.value = view[input.dataset.key] ?? "";
    }
  }

  function markOpen() {
    for (const each of rows.children)
      each.classList.toggle("open", each.dataset.id === current().get("evaluation"));
  }

  on(element, "input", "input", (input) => {
    if (timer?.input === input) clearTimeout(timer.id);
    timer = {
      input,
      id: setTimeout(
        () => input.isConnected && amend({ [input.dataset.key]: input.value, page: null }),
        TYPING_PAUSE,
      ),
    };
  });
  on(head, "click", "button", (button) => {
    go({
      sort: button.dataset.column,
      descending: button.parentNode.ariaSort === "ascending" ? 1 : null,
      page: null,
    });
  });
  on(statuses, "click", "button", (button) =>
    go({ "where.status": button.dataset.status, page: null }),
  );
  on(foot, "click", "button", (button) => go({ page: button.dataset.page }));
  on(rows, "click", "tr", (target, event) => {
    if (!event.target.closest("a") && getSelection().isCollapsed)
      go({ evaluation: target.dataset.id });
  });
  addEventListener("hashchange", markOpen, { signal });
  return { ...history, view: query };
}

function chips(page, chosen = "") {
  const chip = (status, label, number) =>
    h(
      "button.chip",
      { "data-status": status, "aria-pressed": status === chosen },
      label,
      " ",
      h("b", count(number)),
    );
  return [
    chip("", "all", page.total),
    Object.entries(page.statuses).map(([status, number]) => chip(status, status, number)),
  ];
}

function row(page, id, [, status, ...cells]) {
  const cell = (value) =>
    h(typeof value === "string" ? "td" : "td.number", { title: value }, brief(value));
  return h(
    "tr",
    { "data-id": id },
    h("td.number", h("a", { href: changed({ evaluation: id }) }, String(id))),
    h("td", badge(status), page.infeasible.includes(id) && [" ", badge("infeasible")]),
    cells.map(cell),
  );
}

function pager({ page, pages, matches, total, hidden }, view) {
  const to = (target, label) =>
    h(
      "button.button",
      { "data-page": target, disabled: target === page || target < 1 || target > pages },
      label,
    );
  const filters = Object.keys(view).filter((name) => name.startsWith("where."));
  return [
    h(
      "span",
      matches === total
        ? counted(total, "evaluation")
        : `${count(matches)} of ${count(total)} match`,
      hidden > 0 && `; ${counted(hidden, "column")} not shown`,
      " ",
      filters.length > 0 &&
        h(
          "a",
          { href: changed(Object.fromEntries(filters.map((name) => [name, null]))) },
          "Clear filters",
        ),
    ),
    h("a.download", { href: apiUrl("history.csv", view), download: "" }, "Download CSV"),
    h(
      "span.pages",
      to(1, "First"),
      to(page - 1, "Previous"),
      h("span", `${count(page)} of ${count(pages)}`),
      to(page + 1, "Next"),
      to(pages, "Last"),
    ),
  ];
}
