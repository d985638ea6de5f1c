// A panel is one card that follows a run: {element, refresh(), view(), slow}.

import { h } from "./dom.js";
import { attempt, repeat } from "./server.js";

// New results redraw a panel at most this often, and only for this share of the time.
const PACE = { every: 900, share: 0.2 };
const SLOW_PACE = { every: 15000, share: 0.05 };
const MARGIN = 200;

/**
 * `draw` asks the server and fills `element`, after whose first child a failure is explained.
 * A panel whose content depends on the user's choices gives those in `view`.
 */
export function panel(element, draw, slow = false) {
  const message = h("p.message", { hidden: true });
  element.firstChild.after(message);
  return { element, slow, refresh: () => attempt(message, draw), view: () => null };
}

/**
 * Refresh, one after another, the panels that are in view and older than `version()`.
 * Returns a function to call when the user waits for one.
 */
export function follow(signal, panels, version) {
  const drawn = new WeakMap();

  async function refresh(each) {
    const [last, view, start] = [drawn.get(each), JSON.stringify(each.view()), performance.now()];
    const isDue = last?.view !== view || (last.version !== version() && start >= last.next);
    // Redrawing would end the user's drag.
    if (!isDue || !inView(each.element) || document.querySelector(".dragcover")) return;
    const shown = version();
    const answered = await each.refresh();
    const { every, share } = each.slow ? SLOW_PACE : PACE;
    // The first time also loads libraries, so it says little about the next.
    const cost = last ? performance.now() - start : 0;
    drawn.set(each, {
      view,
      version: answered && shown,
      next: start + Math.max(every, cost / share),
    });
  }

  async function round() {
    for (const each of panels().toSorted((a, b) => a.slow - b.slow)) {
      if (version() && !signal.aborted) await refresh(each);
    }
  }

  return repeat(signal, round, { every: 100, rest: 0 });
}

function inView(element) {
  const { top, bottom, width } = element.getBoundingClientRect();
  return width > 0 && bottom > -MARGIN && top < innerHeight + MARGIN;
}
