// One evaluation, in a drawer beside the page.

import { apiUrl, current, go } from "../common/address.js";
import { badge, fill, h } from "../common/dom.js";
import { brief, bytes, count, duration } from "../common/format.js";
import { ask, attempt } from "../common/server.js";

const ERROR_OUTPUT = "stderr.txt";

export function evaluationDrawer(run, signal) {
  const close = () => go({ evaluation: null });
  const [title, body, message] = [h("h2"), h("div"), h("p.message.bad", { hidden: true })];
  const button = h("button.button", { onclick: close }, "Close");
  const drawer = h(
    "aside.drawer",
    { hidden: true, "aria-label": "Evaluation" },
    h("header", title, button),
    message,
    body,
  );
  let [shown, opener] = [null];

  function show() {
    const evaluation = current().get("evaluation");
    if (evaluation === shown) return;
    if (!shown) opener = document.activeElement;
    shown = evaluation;
    drawer.hidden = !evaluation;
    (evaluation ? button : opener).focus({ preventScroll: true });
    if (!evaluation) return;
    fill(title, `Evaluation ${evaluation}`);
    body.replaceChildren();
    attempt(message, async () => {
      const details = await ask("evaluation", { run, evaluation });
      if (evaluation !== shown) return;
      title.append(" ", badge(details.status), " ", details.infeasible ? badge("infeasible") : "");
      const files = h("div");
      body.replaceChildren(h("div", sections(details, files)));
      files.append(...fileList({ run, evaluation }, await ask("files", { run, evaluation })));
    });
  }

  addEventListener("hashchange", show, { signal });
  addEventListener("keydown", (event) => event.key === "Escape" && shown && close(), { signal });
  show();
  return drawer;
}

function part(title, ...content) {
  return [h("h3", title), h("div", content)];
}

function others(number) {
  return number > 0 && h("p.hint", `And ${count(number)} more.`);
}

function sections(details, files) {
  const { seconds, worker, error, outcomes, parameters, reports } = details;
  const steps = reports.map(([step, value]) => [`step ${brief(step)}`, brief(value, 6)]);
  return [
    worker && h("p.hint", `It took ${duration(seconds)} on ${worker}.`),
    error && part("Reason", h("pre.reason", error)),
    outcomes.length > 0 && part("Outcome", pairs(outcomes)),
    part("Parameters", pairs(parameters), others(details.more_parameters)),
    files,
    steps.length > 0 && part("Reported values", pairs(steps)),
  ];
}

function fileList(which, { files, more }) {
  const errorsFirst = files.toSorted(([a], [b]) => (b === ERROR_OUTPUT) - (a === ERROR_OUTPUT));
  const listed = errorsFirst.map(([name, size]) => file({ ...which, name }, size));
  return files.length ? part("Files", listed, others(more)) : [];
}

export function pairs(entries) {
  return h(
    "dl",
    entries.map(([name, value]) => h("div", h("dt", name), h("dd", String(value)))),
  );
}

function file(which, size) {
  const [text, message] = [h("div"), h("p.message", { hidden: true })];
  const isErrorOutput = which.name === ERROR_OUTPUT;
  const download = h(
    "a",
    { href: apiUrl("file", { ...which, download: 1 }), download: "" },
    "Download",
  );
  const load = () =>
    attempt(message, async () => {
      const preview = await ask("file", which);
      if (preview.text == null) throw new Error("This is not a text file.");
      fill(
        text,
        preview.skipped > 0 && h("p.hint", `The first ${bytes(preview.skipped)} are left out.`),
        h("pre", { tabIndex: 0 }, preview.text),
      );
      text.lastChild.scrollTop = isErrorOutput ? text.lastChild.scrollHeight : 0;
    });
  return h(
    "details",
    { open: isErrorOutput, ontoggle: ({ target }) => target.open && load() },
    h(
      "summary",
      h("span", isErrorOutput ? "Error output" : which.name),
      h("small", bytes(size)),
      download,
    ),
    message,
    text,
  );
}
