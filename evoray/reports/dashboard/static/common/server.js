// Asking the server, and asking again while the page is looked at.

import { apiUrl } from "./address.js";
import { say } from "./dom.js";

const PATIENCE = 120000; // A tunnel that has stalled never refuses a request.

/** The server has stopped. One banner says so, and views keep what they show. */
export class Offline extends Error {}

export async function request(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE) }).catch(() => null);
  const offline = !response || response.status === 403;
  document.getElementById("offline").hidden = !offline;
  if (offline) throw new Offline();
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function ask(route, values) {
  const answer = await (await request(apiUrl(route, values))).json();
  if ("notice" in answer) {
    say(document.getElementById("folder"), answer.title);
    say(document.getElementById("notice"), answer.notice);
  }
  return answer;
}

/** Run `task`, and show in `message` why it failed. Returns whether the server answered. */
export async function attempt(message, task) {
  try {
    await task();
    say(message, "");
  } catch (error) {
    if (error instanceof Offline) return false;
    say(message, error.message);
  }
  return true;
}

/**
 * Repeat `task` until `signal` aborts, but not in a hidden tab. It rests for `rest` times as long
 * as it worked, so watching takes a bounded share of a core. Returns a function that cuts the rest short.
 */
export function repeat(signal, task, { every = 500, rest = 3 } = {}) {
  let wake = () => {};
  let woken = false;
  const hurry = () => {
    woken = true;
    wake();
  };
  document.addEventListener("visibilitychange", hurry, { signal });
  (async () => {
    for (let round = 0; !signal.aborted; round++) {
      const started = performance.now();
      woken = false;
      if (!document.hidden) await task();
      // The first round also loads the run and the libraries, so it says little about the next.
      const pause = Math.max(every, round && rest * (performance.now() - started));
      if (!woken) await new Promise((resolve) => setTimeout((wake = resolve), pause));
    }
  })();
  return hurry;
}
