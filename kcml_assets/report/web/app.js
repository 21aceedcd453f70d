// Showing the page that the address names, such as #gene=TP53, so that Back works and a place can be passed on.

const PAGES = { gene: genePage, term: termPage, variant: variantPage, set: setPage };

async function pageAt(place) {
  const kind = Object.keys(PAGES).find((name) => name in place);
  if (!kind) return overviewPage();
  if ((await ask("names", { item: place[kind], kind })).length) return PAGES[kind](place);
  return heading(KINDS[kind], place[kind], "This study does not have it. Try the search box.");
}

async function show() {
  const [main, hash] = [document.querySelector("main"), location.hash];
  const place = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  main.ariaBusy = true;
  const page = el("div", await pageAt(place));
  if (hash !== location.hash) return erasePlots(page);
  const title = page.querySelector("h1").textContent;
  const moved = title !== main.querySelector("h1")?.textContent;
  erasePlots(main);
  main.replaceChildren(page);
  main.ariaBusy = false;
  document.title = `${title} · kcml`;
  if (moved) scrollTo(0, 0);
}

addEventListener("hashchange", show);
startSearch();
show();
