// One plotly.js figure, which keeps the user's zoom and brushes as new data arrives.

import { go } from "./address.js";
import { h } from "./dom.js";

const AXES = ["xaxis", "yaxis"];
const CONFIG = {
  responsive: true,
  doubleClick: false,
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["toImage"]],
  toImageButtonOptions: { format: "svg" },
};
const BRUSH = { type: "rect", fillcolor: "#e69f0040", line: { color: "#e69f00", width: 1 } };

let loading;

export function loadPlotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const onerror = () => reject(new Error("The plotting library did not load. Reload the page."));
    document.head.append(h("script", { src: "plotly.js", onload: resolve, onerror }));
  }));
}

export class Figure {
  element = h("div");
  #figure;
  #zoom = {};
  /** For each upright axis of parallel coordinates, the heights that a line must pass. */
  #brushes = new Map();

  /** `onchange` is called whenever the view may have changed. */
  constructor(onchange) {
    this.onchange = onchange;
  }

  get isChanged() {
    return Object.keys(this.#zoom).length + this.#brushes.size > 0;
  }

  /** Whether the vertical axis leaves out far worse values. */
  get isCut() {
    if (!this.#figure || this.#zoom.yaxis) return false;
    const { range, type } = this.#figure.layout.yaxis;
    const [low, high] = range.map((end) => (type === "log" ? 10 ** end : end));
    const isBeyond = (y) => y !== null && (y < low || y > high);
    return this.#figure.data.some((trace) => trace.y.some(isBeyond));
  }

  showAll() {
    const [text] = this.#figure.layout.yaxis.title.text.split("<br>"); // Without its note.
    if (this.isCut) this.#zoom.yaxis = { autorange: true, title: { text } };
    return this.#draw();
  }

  async show(figure) {
    const meaning = ({ layout }) =>
      String([layout.uirevision, layout.meta?.brush && layout.xaxis.ticktext]);
    const old = this.#figure;
    this.#figure = figure;
    await (old && meaning(old) !== meaning(figure) ? this.reset() : this.#draw());
    if (!old) this.#listen();
  }

  reset() {
    this.#zoom = {};
    this.#brushes.clear();
    return this.#draw();
  }

  remove() {
    Plotly.purge(this.element);
    this.element.remove();
  }

  #draw() {
    const layout = structuredClone(this.#figure.layout);
    // plotly.js would forget a zoom as soon as the run outgrows its axes, so it is kept here.
    for (const axis of AXES) {
      Object.assign(layout[axis], { uirevision: Math.random() }, this.#zoom[axis]);
    }
    // Margins that are wide enough from the start spare plotly.js a second drawing.
    Object.assign(
      layout.margin,
      { b: 54 },
      layout.yaxis.visible && { l: 68 },
      layout.showlegend && { t: 40 },
    );
    // Parallel coordinates that would be squeezed scroll sideways.
    if (layout.meta?.brush) this.element.style.minWidth = `${80 * layout.xaxis.tickvals.length}px`;
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // A finger scrolls.
    layout.selectionrevision = Math.random();
    layout.shapes = [...this.#brushes].map(([x, [y0, y1]]) => ({
      ...BRUSH,
      x0: x - 0.04,
      x1: x + 0.04,
      y0,
      y1,
    }));
    const data = this.#figure.data.flatMap((trace) => this.#brushed(trace));
    return Plotly.react(this.element, data, layout, CONFIG).then(this.onchange);
  }

  /** The trace in grey, and in its own colour those of its lines that pass every brush. */
  #brushed({ ...trace }) {
    if (!this.#brushes.size || !trace.customdata) return trace;
    const misses = (x, y) =>
      this.#brushes.has(x) && (y < this.#brushes.get(x)[0] || y > this.#brushes.get(x)[1]);
    const missing = new Set(trace.customdata.filter((_, at) => misses(trace.x[at], trace.y[at])));
    return [
      {
        ...trace,
        mode: "lines",
        line: { color: "#e4e8ed", width: 1 },
        zorder: -1,
        showlegend: false,
        hoverinfo: "skip",
        hovertemplate: null,
      },
      {
        ...trace,
        opacity: 1,
        y: trace.y.map((y, at) => (missing.has(trace.customdata[at]) ? null : y)),
      },
    ];
  }

  #listen() {
    const { element } = this;
    element.on(
      "plotly_click",
      ({ points: [{ customdata }] }) =>
        Number.isInteger(customdata) && go({ evaluation: customdata }),
    );
    element.on("plotly_doubleclick", () => this.reset());
    element.on("plotly_relayout", (changes) => {
      const moved = AXES.filter(
        (axis) => `${axis}.range[0]` in changes || `${axis}.range[1]` in changes,
      );
      for (const axis of moved) this.#zoom[axis] = { range: [...element.layout[axis].range] };
      this.onchange();
    });
    element.on("plotly_selected", (selection) => {
      if (!selection?.range) return;
      const {
        x: [left, right],
        y,
      } = selection.range;
      const last = this.#figure.layout.xaxis.tickvals.at(-1);
      const nearest = Math.min(Math.max(Math.round((left + right) / 2), 0), last);
      this.#brushes.set(
        nearest,
        y.toSorted((a, b) => a - b),
      );
      setTimeout(() => this.#draw()); // plotly.js is not yet done with its own outline.
    });
  }
}
