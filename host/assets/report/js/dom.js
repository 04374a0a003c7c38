// Builds elements. Any string in the report may come from a hostile payload, so a string only ever becomes a text node.

/** An HTML element. Children are elements, strings or arrays of them, and a null one is left out. */
function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svgElement(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child !== null) node.append(child);
  }
  return node;
}

/** A quiet line that explains what is near it. */
function note(...children) {
  return element("p", { class: "note" }, ...children);
}

function code(text) {
  return element("code", {}, text);
}

/** A word on a coloured ground. The tone is "bad", "warn", "good", "info", "failure" or "plain". */
function badge(label, tone) {
  return element("span", { class: `badge ${tone}` }, label);
}

/** Short facts on one line. Each is isolated, so that right-to-left text in one cannot reorder the others. */
function facts(...values) {
  const line = element("span", { class: "facts" });
  for (const value of values) {
    if (!value) continue;
    if (line.hasChildNodes()) line.append(" · ");
    line.append(element("bdi", {}, value));
  }
  return line;
}

function labelled(label, control) {
  return element("div", { class: "field" }, element("label", { for: control.id }, label), control);
}

/** A disclosure whose content is built when it is first opened. */
function disclosure(summary, buildContent) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(buildContent()), { once: true });
  return details;
}

/**
 * Fills `container` with `items`, a page at a time, and returns the button that adds the next page.
 * The first new item takes the focus, so that a keyboard goes on from where the list ended.
 */
function showInPages(container, items, pageSize, buildItem) {
  const button = element("button", { type: "button", class: "more" });

  function addPage() {
    const start = container.childElementCount;
    const page = items.slice(start, start + pageSize).map(buildItem);
    container.append(...page);
    const left = items.length - container.childElementCount;
    button.textContent = `Show more (${formatNumber(left)} left)`;
    button.hidden = left === 0;
    return page;
  }

  button.addEventListener("click", () => moveFocusTo(addPage()[0]));
  addPage();
  return button;
}

function moveFocusTo(node) {
  node.tabIndex = -1;
  node.focus();
}

/** A list that shows `pageSize` items at a time. */
function pagedList(items, pageSize, buildItem) {
  if (items.length === 0) return element("div", {});
  const list = element("ul", { class: "rows panel" });
  return element("div", {}, list, showInPages(list, items, pageSize, buildItem));
}

/**
 * A table that shows `pageSize` rows at a time. A column is `{ title, text }` or `{ title, number }`, where `text` and
 * `number` take a row and give its value. The first column names the row.
 */
function table({ label, columns, rows, pageSize = rows.length, stacksOnPhones = false }) {
  const titles = columns.map((column) => element("th", { scope: "col", class: columnClass(column) }, column.title));
  const head = element("thead", {}, element("tr", {}, titles));
  const body = element("tbody", {});
  const more = showInPages(body, rows, pageSize, (row) => tableRow(columns, row));
  const attributes = { "aria-label": label, class: stacksOnPhones ? "stacks" : "" };
  return element("div", {}, element("div", { class: "panel" }, element("table", attributes, head, body)), more);
}

function tableRow(columns, row) {
  const [first, ...others] = columns;
  const cells = others.map((column) => {
    const value = column.number ? formatNumber(column.number(row)) : column.text(row);
    return element("td", { class: columnClass(column), "data-title": column.title }, value);
  });
  return element("tr", {}, element("th", { scope: "row" }, first.text(row)), cells);
}

function columnClass(column) {
  return column.number ? "number" : "text";
}

/** Says that a list was cut short, or is null if it is whole. */
function omittedNote(count, noun, ...advice) {
  if (count === 0) return null;
  const verb = count === 1 ? "is" : "are";
  return element("p", { class: "notice" }, `${countOf(count, noun)} ${verb} not listed.`, ...advice);
}
