// What all plots share.

// Okabe and Ito's colours, as in plots/__init__.py, which colour-blind readers can tell apart.
const [BLUE, ORANGE, GREEN, RED, SKY, GREY] = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#999999"];
const MODEL_STYLES = { joint: { color: BLUE, symbol: "circle" }, kcml: { color: ORANGE, symbol: "diamond" } };

/** Plotly reads tags and entities in any label. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const titled = (text, more) => ({ title: { text }, ...more });
const categories = (names) => ({
  type: "category", categoryorder: "array", categoryarray: names, range: [names.length - 0.5, -0.5], dtick: 1,
});

/** A dotted line across a plot, at {x} or {y}. */
function rule({ x, y }) {
  const ends = y === undefined ? { x0: x, x1: x, yref: "paper", y0: 0, y1: 1 } : { y0: y, y1: y, xref: "paper", x0: 0, x1: 1 };
  return { type: "line", line: { color: GREY, width: 1.5, dash: "dot" }, ...ends };
}

/** The traces of a line within its interval, from the columns that hold them. */
function band(rows, x, [y, low, high], line, name = "") {
  const trace = (column, width) => ({ mode: "lines", line: { ...line, width }, x: pluck(rows, x), y: pluck(rows, column) });
  const edge = { showlegend: false, hoverinfo: "skip" };
  return [
    { ...trace(low, 0), ...edge },
    { ...trace(high, 0), ...edge, fill: "tonexty", fillcolor: `${line.color}22` },
    { ...trace(y, 2), name },
  ];
}

// Plotly takes longer to start than all the rest, so the text is shown first.
const plotly = remembered(async () => {
  await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
  document.head.append(el("script", document.getElementById("plotly").textContent));
  return Plotly;
});

// A plot is drawn as it nears the window: by then it has a width, and those out of sight cost nothing.
const whenVisible = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      whenVisible.unobserve(target);
      target.draw();
    }
  },
  { rootMargin: "300px" },
);
addEventListener("beforeprint", () => document.querySelectorAll(".plot:empty").forEach((node) => node.draw()));

/** A click on a point whose `customdata` is an address goes there. */
function plot(traces, { height = 320, xaxis, yaxis, ...layout }) {
  const axis = { automargin: true, zeroline: false, gridcolor: "#edf0f3", ticklabelstandoff: 4 };
  const shared = {
    font: { family: "system-ui, sans-serif", size: 12, color: "#1c2733" },
    margin: { t: 30, r: 15, b: 45, l: 55 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
  };
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d", "toImage"]], toImageButtonOptions: { format: "svg" } };
  const node = el("div.plot", { style: `height: ${height}px` });
  node.draw = async () => {
    await (window.Plotly ?? (await plotly())).newPlot(node, traces, { ...shared, ...layout }, config);
    node.on("plotly_click", ({ points: [{ customdata }] }) => customdata && location.assign(customdata));
  };
  whenVisible.observe(node);
  return node;
}

function erasePlots(within) {
  for (const node of within.querySelectorAll(".plot")) {
    whenVisible.unobserve(node);
    window.Plotly?.purge(node);
  }
}
