// The first page: what the study can see, and how far to trust it.

async function overviewPage() {
  const [screens, rankings, experiments, sets] = await Promise.all(
    ["screens", "rankings", "experiments", "patients"].map((name) => ask(name)),
  );
  const best = firstOfEach(rankings, "term_id");
  const classifiable = best.filter((row) => row.classifiable);
  const impactful = sum(experiments.map((row) => row.n_gof + row.n_lof + row.n_cof));
  const checks = await checksCard();
  const blocked = checks && checks.matches(".failed");
  const cards = await Promise.all([
    blocked && checks,
    rankings.length ? seenCard(rankings) : screens.length > 0 && untrainedCard(screens),
    classifiable.length > 0 && termsCard(classifiable),
    baselinesCard(),
    temporalCard(),
    changesCard(),
    experiments.length > 0 && experimentsCard(experiments),
    tableCard("unpaired"),
    tableCard("patients"),
    !blocked && checks,
    methodsCard(),
  ]);
  const jump = (section) => el("button.link", { onclick: () => section.scrollIntoView() }, section.firstChild.textContent);
  const failed = sizeOf("checks");
  const empty = !screens.length && !experiments.length && !sets.length;
  return [
    heading("Study", STUDY.title, empty && "No results have been published yet."),
    tiles(
      screens.length > 0 && [whole(screens.length), `screen${screens.length > 1 ? "s, of up to" : ", of"} ${counted(Math.max(...pluck(screens, "n_genes")), "gene")}`],
      best.length > 0 && [`${whole(classifiable.length)} of ${whole(best.length)}`, "terms classifiable by some screen and model"],
      experiments.length > 0 && [`${whole(impactful)} of ${whole(sizeOf("calls"))}`, "variant calls with an impact"],
      sets.length > 0 && [whole(distinct(sets, "gene_set").length), "gene sets tested in patients"],
      [whole(failed), `failed check${failed === 1 ? "" : "s"}${blocked ? ", holding results back" : failed ? ", not blocking" : ""}`],
    ),
    el("nav.contents", cards.filter(Boolean).map(jump)),
    cards,
  ];
}

async function checksCard() {
  const section = await tableCard("checks");
  if (section) section.classList.add((await ask("checks", { blocking: true })).length ? "failed" : "warned");
  return section;
}

function untrainedCard(screens) {
  const why = "No classifier has been trained. That takes a snapshot of annotations, a model, and terms with enough screened genes.";
  return card("screens", el("p", why), table("screens", screens));
}

async function seenCard(rankings) {
  const seen = await ask("seen");
  const sources = seen.map(sourceOf);
  const rowOf = (row) => sources.indexOf(sourceOf(row));
  const rows = rankings.filter((row) => row.classifiable);
  const boxes = {
    name: "All terms", type: "box", orientation: "h", boxpoints: false, width: 0.7, hoverinfo: "skip",
    line: { color: GREY, width: 1 }, x: pluck(rankings, "test_auroc"), y: rankings.map(rowOf),
  };
  const dots = {
    name: "A classifiable term", mode: "markers", marker: { color: BLUE, size: rows.length > 100 ? 4 : 8, opacity: 0.7 },
    x: pluck(rows, "test_auroc"),
    // Multiples of the golden ratio spread the dots evenly over their row.
    y: rows.map((row, i) => rowOf(row) + 0.6 * (((i * 0.618) % 1) - 0.5)),
    text: rows.map((row) => plain(row.term_name)),
    customdata: rows.map(({ term_id, screen, model }) => address({ term: term_id, screen, model })),
    hovertemplate: "%{text}<br>AUROC %{x}<extra></extra>",
  };
  const strip = plot([boxes, dots], {
    height: 90 + 36 * sources.length,
    showlegend: true,
    shapes: [rule({ x: 0.5 })],
    xaxis: titled("Each term's AUROC on sealed genes"),
    yaxis: { tickvals: [...sources.keys()], ticktext: sources, range: [sources.length - 0.5, -0.5], showgrid: false },
  });
  const none = !rows.length && el("p", "No term is classifiable, so there are no candidates.");
  return card("seen", none, table("seen", seen, { first: 20 }), strip);
}

function termsCard(classifiable) {
  const rows = classifiable.toSorted((a, b) => b.top_20_precision - a.top_20_precision);
  const columns = ["term_name", "screen", "model", "test_auroc", "lift", "top_20_precision", "best_candidates"];
  return el(
    "section", { id: "classifiable" },
    el("h2", "Terms with candidates"),
    el("p.note", "Those whose candidates are likeliest to hold come first. The fused screen and the joint model are preferred."),
    table("rankings", rows, { columns, file: "terms" }),
  );
}

async function baselinesCard() {
  const all = await ask("baselines");
  const forScreen = (screen) => {
    const rows = all.filter((row) => row.screen === screen);
    const forests = [forest(rows, "auroc_gain", 0, "Mean AUROC, less the rival's"), forest(rows, "lift_ratio", 1, "Mean lift, over the rival's")];
    return [el("div.beside", forests), folded("The figures", table("baselines", rows, { hide: ["screen"], first: 50 }))];
  };
  const screens = distinct(all, "screen").map((screen) => [screen, screen]);
  // The fusion has one model, so a screen with both comes first.
  const models = ([screen]) => distinct(all.filter((row) => row.screen === screen), "model").length;
  return all.length > 0 && card("baselines", switcher("Screen", screens.toSorted((a, b) => models(b) - models(a)), forScreen));
}

function forest(rows, name, even, title) {
  const rivals = distinct(rows.toSorted((a, b) => b.rival_auroc - a.rival_auroc), "rival");
  const traces = groups(rows, (row) => row.model).map(([model, own]) => ({
    name: model, mode: "markers", orientation: "h", marker: { ...MODEL_STYLES[model], size: 7 },
    x: pluck(own, name), y: pluck(own, "rival"),
    error_x: {
      array: own.map((row) => row[`${name}_high`] - row[name]),
      arrayminus: own.map((row) => row[name] - row[`${name}_low`]),
      width: 0, thickness: 1.5,
    },
  }));
  return plot(traces, {
    height: 90 + 21 * rivals.length, showlegend: true, scattermode: "group", scattergap: 0.3,
    shapes: [rule({ x: even })], xaxis: titled(title), yaxis: categories(rivals),
  });
}

async function temporalCard() {
  const all = await ask("temporal");
  const period = (row) => `${row.trained_on} to ${row.validated_on}`;
  const forPeriod = (chosen) => {
    const rows = all.filter((row) => period(row) === chosen);
    const dots = (column, name, color, symbol) => ({
      name, mode: "markers", marker: { color, symbol, size: 10 }, x: pluck(rows, column), y: rows.map(sourceOf),
    });
    const traces = [
      dots("mean_auroc", "All terms", BLUE, "circle"),
      dots("mean_stratified_auroc", "Stratified", SKY, "square"),
      dots("mean_annotation_count_auroc", "Annotation count alone", RED, "x"),
    ];
    const layout = {
      height: 100 + 28 * rows.length, shapes: [rule({ x: 0.5 })],
      xaxis: titled(`Mean AUROC for the annotations made from ${chosen}`), yaxis: categories(rows.map(sourceOf)),
    };
    return [table("temporal", rows, { hide: ["trained_on", "validated_on"], first: 20 }), plot(traces, layout)];
  };
  const periods = groups(all, period).map(([name]) => [name, name]);
  return all.length > 0 && card("temporal", switcher("Period", periods, forPeriod));
}

async function changesCard() {
  const [section, lists] = await Promise.all([tableCard("go_changes"), ask("list_changes")]);
  const { title, note } = ANSWERS.list_changes;
  if (section && lists.length) section.append(el("h3", title), el("p.note", note), table("list_changes", lists, { first: 20 }));
  return section;
}

async function experimentsCard(experiments) {
  return card("experiments", table("experiments", experiments), el("h3", "Every call"), callsTable(await ask("calls")));
}

async function methodsCard() {
  const appendix = async (name) => {
    const rows = await ask(name);
    const { title, note } = ANSWERS[name];
    return rows.length > 0 && folded(title, note && el("p.note", note), table(name, rows, { first: 50 }));
  };
  const appendices = await Promise.all(["files", "settings", "left_out"].map(appendix));
  const paragraphs = STUDY.methods.map((text) => el("p", text));
  return paragraphs.length > 0 && el("section.prose", { id: "methods" }, el("h2", "Methods"), paragraphs, appendices);
}
