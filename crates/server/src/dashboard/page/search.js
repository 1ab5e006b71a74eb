// The search box. A row matches if its text has every word. The query is kept in the URL.

import { byId } from "./dom.js";

const box = byId("search");
const texts = new WeakMap();

function textOf(row) {
  if (!texts.has(row)) {
    let text = row.namespace ? `${row.namespace}/${row.name}` : "";
    for (const value of Object.values(row)) {
      if (typeof value === "string" || Array.isArray(value)) text += `\n${value}`;
    }
    texts.set(row, text.toLowerCase());
  }
  return texts.get(row);
}

export const query = () => box.value.trim();

export function matching(rows) {
  if (!query()) return rows;
  const words = query().toLowerCase().split(/\s+/);
  return rows.filter((row) => words.every((word) => textOf(row).includes(word)));
}

export function searchFor(text) {
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

export function startSearch(onChange) {
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  box.addEventListener("input", () => {
    onChange();
    history.replaceState(null, "", query() ? `?q=${encodeURIComponent(query())}` : location.pathname);
  });
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      box.focus();
      box.select();
    } else if (event.key === "Escape" && box.value) {
      searchFor("");
    }
  });
}
