// Chooses the view that the address names.

import { current } from "./common/address.js";
import { loadPlotly } from "./common/figure.js";
import { listView } from "./list.js";
import { overlayView } from "./overlay.js";
import { runView } from "./run.js";

let shown = { key: null, controller: new AbortController() };

function show() {
  const address = current();
  const [run, overlaid] = [address.get("run"), address.getAll("overlay")];
  const key = JSON.stringify([run, overlaid]);
  if (key === shown.key) return;
  shown.controller.abort();
  shown = { key, controller: new AbortController() };
  const { signal } = shown.controller;
  const view = run
    ? runView(run, signal)
    : overlaid.length
      ? overlayView(overlaid, signal)
      : listView(signal);
  document.querySelector("main").replaceChildren(view);
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
show();
loadPlotly();
