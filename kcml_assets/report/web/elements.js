// The page's building blocks. Strings only ever become text nodes, so no name can be taken for markup.

/** `el("p.note", {title}, ...children)`. Children may be nested lists, and empty ones are skipped. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const address = (place) => `#${new URLSearchParams(place)}`;
const link = (place, text) => el("a", { href: address(place) }, text);
const commas = (items) => items.map((item, i) => [i > 0 && ", ", item]);
const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const sourceOf = (row) => `${row.screen} · ${row.model}`;

function heading(kicker, title, ...lede) {
  return [el("p.kicker", kicker), el("h1", title), lede.some(Boolean) && el("p.lede", lede)];
}

/** Headline figures, from [figure, words] pairs. */
function tiles(...pairs) {
  return el("div.tiles", pairs.filter(Boolean).map(([figure, words]) => el("div", el("b", figure), words)));
}

/** An answer's title and note over any content. */
function card(name, ...content) {
  const { title, note, cut } = ANSWERS[name];
  return el("section", { id: name }, el("h2", title), note && el("p.note", note, cut && ` ${cut}`), content);
}

/** The wanted rows as a card with a table, or nothing if there are none. */
async function tableCard(name, wanted = {}, options = {}) {
  const rows = await ask(name, wanted);
  const hide = [...Object.keys(wanted), ...(options.hide ?? [])];
  return rows.length > 0 && card(name, table(name, rows, { ...options, hide }));
}

const folded = (title, ...content) => el("details", el("summary", title), content);

/** A menu of [value, words] pairs. */
function menu(label, choices, chosen, choose) {
  const options = choices.map(([value, words]) => el("option", { value, selected: value === chosen }, words));
  return el("p", el("label", `${label} `, el("select", { onchange: (event) => choose(event.target.value) }, options)));
}

/** A menu over content that is made anew for each choice, starting with the first. */
function switcher(label, choices, contentOf) {
  const content = el("div", contentOf(choices[0][0]));
  const choose = (value) => {
    erasePlots(content);
    content.replaceChildren(el("div", contentOf(value)));
  };
  return [choices.length > 1 && menu(label, choices, choices[0][0], choose), content];
}
