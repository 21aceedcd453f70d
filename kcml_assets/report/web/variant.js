// A variant's page: its call and the evidence, for each experiment that has it.

// As in plots/variants.py.
const CALL_COLOURS = { GOF: RED, LOF: BLUE, COF: GREEN, NT: "#000000", NI: GREY };
const CALL_SYMBOLS = { GOF: "triangle-up", LOF: "triangle-down", COF: "diamond", NT: "circle", NI: "circle-open" };
const CONTROLS = "negative controls";

const callDot = (call) => el("span.dot", { style: `background: ${CALL_COLOURS[call]}` });

function callsTable(calls, hide = []) {
  const columns = ["experiment", "gene", "variant", "call", "effect_size", "impact_q", "strength_change", "direction_q", "published_call"];
  return table("calls", calls, { columns, hide });
}

async function variantPage({ variant, experiment }) {
  const [calls, unpaired] = await Promise.all([ask("calls", { variant }), ask("unpaired", { variant })]);
  calls.sort((a, b) => a.experiment.localeCompare(b.experiment));
  const { gene } = calls[0] ?? unpaired[0];
  const chosen = calls.find((row) => row.experiment === experiment) ?? calls[0];
  const inWords = (row) => el("p.lede", callDot(row.call), el("b", row.meaning), ` in ${row.experiment}, against ${row.reference}. ${row.reason}`);
  const choices = calls.map((row) => [row.experiment, row.experiment]);
  const choose = (name) => location.assign(address({ variant, experiment: name }));
  return [
    heading(["Variant of ", link({ gene }, gene)], variant),
    calls.map(inWords),
    unpaired.map((row) => el("p.lede", el("b", "No call"), ` in ${row.experiment}: ${row.reason}`)),
    chosen && card("calls", callsTable(calls, ["gene", "variant"])),
    calls.length > 1 && menu("Show the evidence from", choices, chosen.experiment, choose),
    chosen && (await Promise.all([blocksCard(chosen), sparklerCard(chosen)]).then((cards) => el("div.beside", cards))),
    // Whichever experiment has them: often only one has single cells.
    await Promise.all(calls.map(cellsCard)),
  ];
}

/** The three blocks, as one symmetric matrix with the reference's wells first. */
async function blocksCard({ experiment, variant }) {
  const rows = await ask("similarities", { variant, experiment });
  const wells = (block, side) => Math.max(-1, ...rows.filter((row) => row.block === block).map((row) => row[side])) + 1;
  const [references, variants] = [wells("VAR_REF", "i"), wells("VAR_REF", "j")];
  const size = references + variants;
  const z = Array.from({ length: size }, () => Array(size).fill(null));
  for (const { block, i, j, r } of rows) {
    const [a, b] = [i + (block === "VAR_VAR" ? references : 0), j + (block === "REF_REF" ? 0 : references)];
    if (a !== b && Math.max(a, b) < size) z[a][b] = z[b][a] = r;
  }
  const axis = {
    tickvals: [(references - 1) / 2, references + (variants - 1) / 2], ticktext: ["Reference", "Variant"],
    ticks: "", showgrid: false, constrain: "domain",
  };
  const heatmap = {
    type: "heatmap", z, zmin: -1, zmax: 1, colorscale: [[0, BLUE], [0.5, "#ffffff"], [1, RED]], hoverongaps: false,
    colorbar: titled("Similarity", { thickness: 12, outlinewidth: 0 }), hovertemplate: "%{z}<extra></extra>",
  };
  const between = { type: "line", line: { color: "#1c2733", width: 1.5 } };
  const [edge, far] = [references - 0.5, size - 0.5];
  return size > 0 && card("similarities", plot([heatmap], {
    height: 380, xaxis: axis, yaxis: { ...axis, autorange: "reversed", scaleanchor: "x" },
    shapes: [{ ...between, x0: edge, x1: edge, y0: -0.5, y1: far }, { ...between, y0: edge, y1: edge, x0: -0.5, x1: far }],
  }));
}

async function sparklerCard(call) {
  const { experiment, gene } = call;
  const note = "Each of the gene's variants is a spark: further right is surer to have an impact, and up or down is a stronger or weaker phenotype. The dotted line is 5% FDR.";
  return el("section", { id: "sparkler" }, el("h2", "Sparkler plot"), el("p.note", note), sparkler(await ask("calls", { gene, experiment }), call));
}

function sparkler(calls, marked) {
  const [x, y] = [(row) => row.sparkler_x ?? 0, (row) => row.sparkler_y ?? 0];
  const traces = Object.entries(CALL_COLOURS).flatMap(([call, color]) => {
    const rows = calls.filter((row) => row.call === call);
    const sparks = {
      mode: "lines", line: { color, width: 1 }, opacity: 0.35, hoverinfo: "skip", showlegend: false, legendgroup: call,
      x: rows.flatMap((row) => [0, x(row), null]), y: rows.flatMap((row) => [0, y(row), null]),
    };
    const tips = {
      name: call, mode: "markers", marker: { color, symbol: CALL_SYMBOLS[call], size: 9 }, legendgroup: call,
      x: rows.map(x), y: rows.map(y), text: rows.map((row) => plain(row.variant)), hovertemplate: "%{text}",
      customdata: rows.map(({ variant, experiment }) => address({ variant, experiment })),
    };
    return rows.length ? [sparks, tips] : [];
  });
  return plot(traces, {
    height: 380, showlegend: true, shapes: [rule({ x: -Math.log10(0.05) })],
    annotations: marked ? [{ x: x(marked), y: y(marked), text: plain(marked.variant), ax: -35, ay: -28, standoff: 5, bgcolor: "#ffffffcc" }] : [],
    xaxis: titled(`Impact in ${calls[0].experiment}, −log10 q`), yaxis: titled("Weaker or stronger, −log10 p"),
  });
}

async function cellsCard({ experiment, gene, variant, reference }) {
  const classes = await ask("cell_classes", { variant, experiment });
  const populations = [[CONTROLS, GREY], [reference, BLUE], [variant, ORANGE]];
  const cells = await Promise.all(populations.map(([allele]) => ask("cell_map", { gene, experiment, allele })));
  const dots = populations.map(([allele, color], i) => ({
    name: plain(allele), mode: "markers", marker: { color, size: 6, opacity: 0.75 }, hoverinfo: "name",
    x: pluck(cells[i], "x"), y: pluck(cells[i], "y"),
  }));
  const bare = { showticklabels: false, showgrid: false };
  const names = classes.map((row) => row.cell_class.replaceAll("+", " + "));
  const own = { control: GREY, reference: BLUE, variant: ORANGE };
  const bars = {
    type: "bar", orientation: "h", x: pluck(classes, "n_cells"), y: names,
    marker: { color: classes.map((row) => own[row.cell_class] ?? "#d3d9df") },
  };
  const views = [
    cells[2].length > 0 && plot(dots, { xaxis: titled("UMAP 1", bare), yaxis: titled("UMAP 2", bare) }),
    classes.length > 0 && plot([bars], { xaxis: titled(`Cells in ${experiment}, by their neighbours`), yaxis: categories(names) }),
  ];
  const { cut } = ANSWERS.cell_map;
  return views.some(Boolean) && card("cell_classes", cut && el("p.note", cut), el("div.beside", views));
}
