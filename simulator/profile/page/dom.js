// Building the page. Strings only ever become text nodes, so nothing from the IR is markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name === "tip") explainOnHover(node, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

/** An element, as in `html("td.number", {colspan: 2}, "12")`. */
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return fill(node, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  const namespace = document.querySelector("svg").namespaceURI;
  return fill(document.createElementNS(namespace, tag), attributes, children);
}

const add = (id, ...children) => fill(byId(id), {}, children);

/** Shows lines beside the pointer, the first in bold. With none, hides them. */
function showTooltip(event, lines) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  const [title, ...rest] = lines.filter(Boolean);
  tooltip.replaceChildren(html("h3", {}, title), ...rest.map((line) => html("div", {}, line)));
  const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20);
  const below = event.clientY + 16;
  const fits = below + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${fits ? below : event.clientY - tooltip.offsetHeight - 10}px`;
}

function explainOnHover(node, describe) {
  node.addEventListener("pointermove", (event) => showTooltip(event, describe(event)));
  node.addEventListener("pointerleave", () => showTooltip());
}

/** A bar of parts {label, amount, paint}, each as wide as its share of `whole`. */
function stackedBar(parts, whole) {
  const piece = ({ label, amount, paint }) =>
    html("div", {
      style: { width: `${(100 * amount) / whole}%`, background: paint },
      tip: () => [label, cycles(amount)],
    });
  return html("div.stack", {}, parts.filter((part) => part.amount > 0).map(piece));
}

function legend(entries) {
  const entry = ({ label, paint }) =>
    html("span", {}, html("span.swatch", { style: { background: paint } }), label);
  return html("div.legend", {}, entries.map(entry));
}

const paintOf = (name) => `var(--${name})`;
const faded = (name, percent) => `color-mix(in srgb, var(--${name}) ${percent}%, var(--card))`;
const hatched = (name) =>
  `repeating-linear-gradient(135deg, ${faded(name, 75)} 0 1.5px, ${faded(name, 10)} 1.5px 4px)`;
