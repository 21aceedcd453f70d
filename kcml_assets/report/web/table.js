// Tables that sort, grow and download.

const LABELS = {
  test_auroc: "AUROC", mean_auroc: "Mean AUROC, all terms", mean_auroc_classifiable: "Mean AUROC, classifiable",
  mean_annotation_count_auroc: "Annotation count alone", annotation_count_auroc: "Annotation count alone",
  mean_stratified_auroc: "Stratified AUROC", n_new: "New annotations", top_20_precision: "Expected precision, top 20",
  lookalikes: "Look-alikes", term_name: "Term", q_value: "q", new_q_value: "q", p_value: "p", logrank_q: "Log-rank q",
  effect: "Effect in called genes", known_effect: "Effect in known genes", n_measured: "Genes measured",
  n_screened: "Genes screened", n_expected: "Expected by chance", n_shared: "Genes shared", sha256: "SHA-256",
  n_gof: "GOF", n_lof: "LOF", n_cof: "COF", n_nt: "NT", n_ni: "NI", ks_statistic: "KS distance",
};
// A figure, and the columns of its 95% interval.
const INTERVALS = {
  expected_precision: ["precision_low", "precision_high"],
  hazard_ratio: ["ci_low", "ci_high"],
  auroc_gain: ["auroc_gain_low", "auroc_gain_high"],
  lift_ratio: ["lift_ratio_low", "lift_ratio_high"],
  strength_change: ["strength_change_low", "strength_change_high"],
};
const NEVER_SHOWN = ["ranking", "term_id", ...Object.values(INTERVALS).flat()];

const geneLinks = (genes) => commas(genes.split(", ").map((gene) => link({ gene }, gene)));
const CELLS = {
  gene: (gene) => link({ gene }, gene),
  term_name: (name, { term_id, screen, model }) => link({ term: term_id, ...(model && { screen, model }) }, name),
  variant: (variant) => link({ variant }, variant),
  gene_set: (set) => link({ set }, set),
  lookalikes: geneLinks,
  best_candidates: geneLinks,
  call: (call) => [callDot(call), call],
  expected_precision: (share, row) => [
    withInterval("expected_precision", row),
    el("span.bar", el("i", { style: `width: ${100 * share}%` })),
  ],
};

function labelOf(name) {
  const words = LABELS[name] ?? name.replace(/^n_/, "").replaceAll("_", " ").replace("auroc", "AUROC");
  return words.length > 1 ? words[0].toUpperCase() + words.slice(1) : words;
}

function formatted(name, value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value;
  if (/[pq]_value$|_[pq]$/.test(name)) return value > 0 && value < 0.001 ? value.toExponential(1) : String(value);
  if (/precision/.test(name) && value < 0.001) return "<0.1%";
  if (/precision|_rate$/.test(name)) return `${(100 * value).toFixed(1)}%`;
  if (/auroc/.test(name)) return value.toFixed(3);
  if (/^n_expected|^percent/.test(name)) return value.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 });
  return /lift|ratio|effect|strength|rho|ks_/.test(name) ? value.toFixed(2) : whole(value);
}

function withInterval(name, row) {
  const ends = (INTERVALS[name] ?? []).map((end) => row[end]).filter((end) => end != null);
  const interval = ends.length === 2 && el("small", ` (${ends.map((end) => formatted(name, end)).join(" to ")})`);
  return [formatted(name, row[name]), interval];
}

/** Options: `columns` to show (else all but `hide`), how many rows to show at `first`, and the download's `file`. */
function table(name, rows, { columns = ANSWERS[name].columns, hide = [], first = 10, file = name } = {}) {
  const shown = columns.filter(
    (column) => ![...NEVER_SHOWN, ...hide].includes(column) && rows.some((row) => row[column] !== null),
  );
  const kinds = new Map(shown.map((c) => [c, rows.some((row) => typeof row[c] === "number") ? "number" : "text"]));
  const [body, under] = [el("tbody"), el("div.under")];
  let [ordered, limit] = [rows, first];

  const cell = (column, row) => {
    const content = row[column] === null ? "" : (CELLS[column]?.(row[column], row) ?? withInterval(column, row));
    return el(`td.${column}.${kinds.get(column)}`, content);
  };
  const more = () => {
    limit *= 5;
    fill();
  };
  function fill() {
    body.replaceChildren(...ordered.slice(0, limit).map((row) => el("tr", shown.map((column) => cell(column, row)))));
    under.replaceChildren(
      ...(limit < rows.length
        ? [el("span", `${whole(limit)} of ${whole(rows.length)}`), el("button.link", { onclick: more }, "Show more")]
        : []),
      el("button.link", { onclick: () => download(file, ordered) }, "Download CSV"),
    );
  }
  function sortBy(column, head) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of heads) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    ordered = rows.toSorted(
      ({ [column]: a }, { [column]: b }) => (a === null) - (b === null) || sign * ((a > b) - (a < b)),
    );
    fill();
  }
  const heads = shown.map((column) => {
    const button = el("button", { onclick: () => sortBy(column, button.parentNode) }, labelOf(column));
    return el(`th.${kinds.get(column)}`, { title: ANSWERS[name].meanings[column] ?? "" }, button);
  });
  fill();
  return el(shown.length > 5 ? "div" : "div.narrow", el("div.scroll", el("table", el("thead", el("tr", heads)), body)), under);
}

function download(file, rows) {
  // As in terminal/output.py, a quote keeps a spreadsheet from running text as a formula.
  const inert = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const columns = Object.keys(rows[0]).filter((name) => name !== "ranking");
  const lines = [columns, ...rows.map((row) => columns.map((name) => row[name]))].map(
    (cells) => `${cells.map((cell) => (typeof cell === "string" ? inert(cell) : cell)).join(",")}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  el("a", { href, download: `${file.replace(/[^\w.-]+/g, "_")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
