// Builds elements. Strings only ever become text, never markup.

export const byId = (id) => document.getElementById(id);

function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

/** An HTML element. Children that are null, false or empty are left out. */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Writes only a change, so that a screen reader does not repeat itself. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Children that look the same stay in place, and so does a selection of their text. */
export function setChildren(parent, wanted) {
  const old = [...parent.children];
  const children = wanted.map((child) => {
    const index = old.findIndex((it) => it === child || it.isEqualNode(child));
    return index < 0 ? child : old.splice(index, 1)[0];
  });
  old.forEach((child) => child.remove());
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);
export const small = (text, tone = "") => text && html("small", { class: tone }, text);

/** Shows a note beside the pointer, on the side that has more room. */
export function showTip({ clientX, clientY }, title, ...lines) {
  const tip = byId("tip");
  tip.replaceChildren(html("strong", {}, title), ...lines.map((line) => small(line)));
  tip.hidden = false;
  const left = clientX > innerWidth / 2 ? clientX - tip.offsetWidth - 12 : clientX + 12;
  const top = clientY > innerHeight / 2 ? clientY - tip.offsetHeight - 12 : clientY + 12;
  tip.style.inset = `${top}px auto auto ${Math.max(0, left)}px`;
}

export function hideTip() {
  byId("tip").hidden = true;
}
