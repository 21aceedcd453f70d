// The search box. It matches as terminal/lookup.py does: a whole name first, else any name that holds every word.

const KINDS = { gene: "Gene", term: "Term", variant: "Variant", set: "Gene set" };
const MOST_MATCHES = 12;

const searchable = remembered(async () => (await ask("names")).map((row) => ({ ...row, lower: row.name.toLowerCase() })));

async function matchesOf(typed) {
  const text = typed.trim().toLowerCase();
  const words = text.split(/\s+/);
  const closeness = (row) => (row.lower === text ? 0 : row.lower.startsWith(text) ? 2 : 4) + (row.name !== row.item && row.name !== row.label);
  const found = (await searchable())
    .filter((row) => words.every((word) => row.lower.includes(word)))
    .map((row) => [closeness(row), row])
    .sort(([a, one], [b, other]) => a - b || one.name.length - other.name.length);
  return groups(found, ([, row]) => `${row.kind} ${row.item}`).map(([, [[, row]]]) => row);
}

function startSearch() {
  const [input, list] = ["search", "matches"].map((id) => document.getElementById(id));
  let [selected, shown] = [0, Promise.resolve()];

  const open = (isOpen) => {
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  };
  const leave = () => {
    input.value = "";
    input.blur();
  };
  const select = (place) => {
    const options = [...list.querySelectorAll("a")];
    selected = (place + options.length) % options.length;
    options.forEach((option, i) => (option.ariaSelected = i === selected));
  };
  const option = ({ kind, item, label, name }) =>
    el(
      "a", { href: address({ [kind]: item }), role: "option", onclick: leave },
      el("small.kind", KINDS[kind]), el("span", label, " ", name !== label && el("small", name)),
    );
  async function suggest() {
    const typed = input.value;
    const matches = typed.trim() ? await matchesOf(typed) : null;
    if (typed !== input.value) return;
    open(Boolean(matches));
    if (!matches) return;
    const others = matches.length - MOST_MATCHES;
    const rest = others > 0 ? `${whole(others)} more. Keep typing.` : !matches.length && "Nothing in this study matches.";
    list.replaceChildren(...matches.slice(0, MOST_MATCHES).map(option), ...(rest ? [el("p", el("small", rest))] : []));
    select(0);
  }

  input.oninput = input.onfocus = () => (shown = suggest());
  input.onblur = () => open(false);
  list.onmousedown = (event) => event.preventDefault(); // Or the list would close before the click lands.
  input.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault();
    await shown;
    if (step) select(selected + step);
    if (event.key === "Enter" && !list.hidden) list.querySelectorAll("a")[selected]?.click();
    if (event.key === "Escape") leave();
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
  });
}
