// The report of a run that is not a search.

import { apiUrl } from "./common/address.js";
import { h } from "./common/dom.js";
import { attempt, request } from "./common/server.js";

export function reportView(run) {
  const [message, holder] = [h("p.message"), h("div")];
  const url = apiUrl("report", { run });
  let shown;

  async function show(state) {
    holder.replaceChildren();
    if (state !== "finished") throw new Error("The report appears here when the run has finished.");
    Object.assign(message, { hidden: false, textContent: "Drawing the report…" });
    await request(url); // A frame would show a failure as it is, in JSON.
    // The frame runs no script, and cannot read this page or leave for another site.
    holder.replaceChildren(
      h("iframe.report", { sandbox: "allow-downloads", title: "Report", src: url }),
    );
  }

  function update({ status }) {
    const version = status.state === "finished" ? `finished at ${status.updated}` : "unfinished";
    if (shown !== version) attempt(message, () => show(status.state));
    shown = version;
  }

  return { element: h("div", message, holder), update };
}
