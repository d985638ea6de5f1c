// A panel is one card that follows a run: {element, refresh(), view(), pace}.

import { h } from "./dom.js";
import { attempt, repeat } from "./server.js";

// New results redraw a panel at most this often, and only for this share of the time.
export const PROMPT = { every: 900, share: 0.35 };
export const CALM = { every: 1200, share: 0.1 };
export const SELDOM = { every: 15000, share: 0.05 };
const MARGIN = 200;

/**
 * `draw` asks the server and fills `element`, after whose first child a failure is explained.
 * A panel whose content depends on the user's choices gives those in `view`.
 */
export function panel(element, draw, pace = PROMPT) {
  const message = h("p.message", { hidden: true });
  element.firstChild.after(message);
  return { element, pace, refresh: () => attempt(message, draw), view: () => null };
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
    if (!isDue || !inView(each.element)) return;
    const shown = version();
    const answered = await each.refresh();
    const { every, share } = each.pace;
    // The first time also loads libraries, so it says little about the next.
    const cost = last ? performance.now() - start : 0;
    drawn.set(each, {
      view,
      version: answered && shown,
      next: start + Math.max(every, cost / share),
    });
  }

  async function round() {
    for (const each of panels().toSorted((a, b) => a.pace.every - b.pace.every)) {
      if (version() && !signal.aborted) await refresh(each);
    }
  }

  return repeat(signal, round, { every: 100, rest: 0 });
}

function inView(element) {
  const { top, bottom, width } = element.getBoundingClientRect();
  return width > 0 && bottom > -MARGIN && top < innerHeight + MARGIN;
}
