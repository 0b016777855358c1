// The concordance: chooses the list that an address means, and shows its controls and lines.

const LINES_AT_ONCE = 200;
const MOST_OPTIONS = 500;

// A list fits unless it stands for something else, or lacks the kind of thing that the view is of.
function fittingLists(lists, address, kind) {
  const knows = (list, key) => key in list.scope || list.keys.includes(key);
  const needed = [...address.keys()].filter((key) =>
    lists.some((list) => (key === kind ? knows(list, key) : key in list.scope)),
  );
  return lists.filter((list) =>
    needed.every((key) => list.scope[key]?.includes(address.get(key)) ?? knows(list, key)),
  );
}

class Concordance {
  constructor(lists) {
    this.lists = lists;
    // It outlives the rest, so that typing in it is never interrupted.
    this.searchBox = element("input", {
      type: "search",
      id: "concordance-search",
      placeholder: 'fruit*  "bright red"',
      title: 'It finds whole words. A * stands for any letters, and quotes join a phrase.',
      input: () => this.search(),
    });
    this.choice = element("div");
    this.filters = element("div", { class: "filters" });
    this.count = element("p", { class: "count", role: "status" });
    this.results = element("div");
    this.element = element(
      "section",
      { class: "concordance", tabindex: -1 },
      element("h3", {}, "Sentences"),
      this.choice,
      element("div", { class: "controls" }, labelled("search", this.searchBox), this.filters),
      this.count,
      this.results,
    );
  }

  // The list that an address means, with its data, or nothing if none fits.
  async find(address, kind) {
    const fitting = fittingLists(this.lists, address, kind);
    const [group, name] = [address.get("removal"), address.get("sentences")];
    const ofGroup = fitting.filter((list) => !group || list.group === group);
    const chosen = ofGroup.find((list) => !name || list.name === name);
    return chosen && { fitting, list: await openList(chosen) };
  }

  show({ fitting, list }, address) {
    this.address = address;
    const query = address.get("search") ?? "";
    if (this.searchBox.value !== query) this.searchBox.value = query;
    const selected = selectRows(list, address);
    fillElement(this.choice, [this.tabs(fitting, list), list.about && element("p", { class: "muted" }, list.about)]);
    fillElement(this.filters, [
      this.select("capitals", "its capitals", [new Option("ignored", ""), new Option("as typed", "typed")]),
      list.facets.map((facet) => this.filter(facet, selected.counts.get(facet))),
      this.sorter(list),
      list.context !== null && this.select("context", "context", [new Option("on request", ""), new Option("of every line", "shown")]),
    ]);
    const isUnnamed = ({ key, namesAll, values }) =>
      namesAll === false && address.has(key) && !values.includes(address.get(key));
    const count = list.facets.some(isUnnamed)
      ? `This page holds none of that document's sentences, and has not counted them. See ${list.file}.`
      : countOf(list, selected);
    fillElement(this.count, [count, this.unheeded(list)]);
    fillElement(this.results, this.lines(list, selected));
  }

  go(changes) {
    location.hash = hrefOf(this.address, changes);
  }

  // One search is one step back, however many letters it has.
  search() {
    const href = hrefOf(this.address, { search: this.searchBox.value });
    if (currentAddress().has("search")) location.replace(href);
    else location.hash = href;
  }

  tabs(fitting, list) {
    const groups = [...new Set(fitting.map(({ group }) => group))];
    const change = ({ target }) => {
      const hasTab = fitting.some(({ group, name }) => group === target.value && name === list.name);
      this.go({ removal: target.value, sentences: hasTab ? this.address.get("sentences") : "" });
    };
    const options = groups.map((group) => new Option(group, group, false, group === list.group));
    const tabs = fitting
      .filter(({ group }) => group === list.group)
      .map(({ name, title }) => {
        const href = hrefOf(this.address, { removal: list.group, sentences: name });
        return element("a", { href, id: `concordance-tab-${name}`, "aria-current": name === list.name && "true" }, title);
      });
    return element(
      "div",
      { class: "choice" },
      list.group && labelled("change to the text", element("select", { id: "concordance-removal", change }, options)),
      tabs.length > 1 && element("p", { class: "tabs" }, tabs),
    );
  }

  filter(facet, counts) {
    const chosen = this.address.get(facet.key) ?? "";
    const labels = facet.labels ?? facet.values;
    const codes = [...counts.keys()].filter((code) => counts[code] && facet.values[code]);
    const divides = codes.length > 0 && (facet.starts || facet.values.length > 1);
    if (!divides && !chosen) return null;
    const isCut = codes.length > MOST_OPTIONS;
    const options = codes
      .sort((a, b) => counts[b] - counts[a])
      .filter((code, rank) => rank < MOST_OPTIONS || facet.values[code] === chosen)
      .sort((a, b) => (isCut ? 0 : NATURAL_ORDER.compare(labels[a], labels[b])))
      .map((code) => new Option(`${labels[code]} (${withCommas(counts[code])})`, facet.values[code]));
    if (chosen && !options.some(({ value }) => value === chosen)) {
      options.unshift(new Option(`${labels[facet.values.indexOf(chosen)] ?? chosen} (0)`, chosen));
    }
    const any = new Option(isCut ? `any (top ${MOST_OPTIONS})` : "any", "");
    return this.select(facet.key, facet.label, [any, ...options]);
  }

  sorter(list) {
    const orders = [
      ["", list.order],
      ["left", "words to the left"],
      ["word", "marked word"],
      ["right", "words to the right"],
      ...list.lines.numbers.flatMap(({ key, label }) => [
        [`-${key}`, `${label}, highest first`],
        [key, `${label}, lowest first`],
      ]),
    ];
    return this.select("sort", "sort by", orders.map(([value, label]) => new Option(label, value)));
  }

  select(key, label, options) {
    const change = ({ target }) => this.go({ [key]: target.value });
    const select = element("select", { id: `concordance-${key}`, name: key, change }, options);
    select.value = this.address.get(key) ?? "";
    return labelled(label, select);
  }

  // A filter that only other lists have stays in the address, and must not seem to be in force.
  unheeded(list) {
    const keys = [...this.address.keys()].filter(
      (key) =>
        !(key in list.scope) &&
        !list.facets.some((facet) => facet.key === key) &&
        (/^(document$|field\.)/.test(key) || this.lists.some((other) => other.keys.includes(key))),
    );
    return keys.length > 0 && ` This list cannot be narrowed by ${keys.join(" or ")}.`;
  }

  lines(list, selected) {
    const lines = element("ol", { class: "lines" });
    const more = element("button", { type: "button", class: "more" });
    const showMore = () => {
      const next = selected.lines.slice(lines.children.length, lines.children.length + LINES_AT_ONCE);
      lines.append(...next.map((line) => lineElement(list, line, selected, this.address)));
      const left = selected.lines.length - lines.children.length;
      more.textContent = `Show ${Math.min(left, LINES_AT_ONCE)} more of the other ${withCommas(left)}`;
      more.hidden = !left;
    };
    more.addEventListener("click", showMore);
    showMore();
    if (!list.ids) return [lines, more];
    const { bar, refresh } = savingBar(list, selected);
    lines.addEventListener("change", refresh);
    return [bar, lines, more];
  }
}

const NATURAL_ORDER = new Intl.Collator(undefined, { numeric: true });

function labelled(label, control) {
  return element("label", {}, element("span", {}, label), control);
}

// How many sentences fit, and how many of them the page could show or search.
function countOf(list, { lines, rows, heldRows, terms }) {
  const number = (count) => element("b", {}, countedAs(count, "sentence"));
  const held = list.isRanked ? `the first ${withCommas(heldRows)}` : `a sample of ${withCommas(heldRows)}`;
  const rest = heldRows < rows && ` This page holds only ${held} of ${terms.length ? `these ${withCommas(rows)}` : "them"}. All are in ${list.file}.`;
  if (!terms.length) return [number(rows), ".", rest];
  return [number(lines.length), ` found among ${withCommas(heldRows)}.`, rest, list.coverage && ` ${list.coverage}`];
}
