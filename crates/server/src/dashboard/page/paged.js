// A card that shows one page of a list, so that its cost does not grow with the list.

import { byId, html, setChildren, setText } from "./dom.js";
import { number } from "./format.js";

export class PagedList {
  #page = 0;
  #rows = [];
  #context;

  /** `draw(row, context)` makes a child of `body`, which is in `frame` or is all there is. */
  constructor(id, { pageSize, body, frame = body, draw }) {
    Object.assign(this, { pageSize, body, frame, draw, card: byId(id) });
    this.count = html("span", { class: "count" });
    this.empty = html("p", { class: "empty" });
    this.range = html("span");
    this.previous = this.#button("Previous", -1);
    this.next = this.#button("Next", 1);
    const pager = { class: "pager", role: "group", "aria-label": `Pages of ${id}` };
    this.pager = html("div", pager, this.range, this.previous, this.next);
    this.card.querySelector("h2").after(this.count);
    this.card.append(frame, this.empty, this.pager);
  }

  show(rows, context, { count, whenEmpty }) {
    [this.#rows, this.#context] = [rows, context];
    setText(this.count, count);
    setText(this.empty, whenEmpty);
    this.#render();
  }

  rewind() {
    this.#page = 0;
  }

  #button(label, step) {
    const button = html("button", { type: "button" }, label);
    button.addEventListener("click", () => {
      this.#page += step;
      this.#render();
    });
    return button;
  }

  #render() {
    const total = this.#rows.length;
    const lastPage = Math.max(0, Math.ceil(total / this.pageSize) - 1);
    this.#page = Math.max(0, Math.min(this.#page, lastPage));
    const start = this.#page * this.pageSize;
    const rows = this.#rows.slice(start, start + this.pageSize);
    setChildren(this.body, rows.map((row) => this.draw(row, this.#context)));
    this.card.classList.toggle("is-empty", total === 0);
    this.frame.hidden = total === 0;
    this.empty.hidden = total > 0;
    // A button that is disabled or hidden would lose the focus.
    this.pager.hidden = lastPage === 0 && !this.pager.contains(document.activeElement);
    this.previous.ariaDisabled = this.#page === 0;
    this.next.ariaDisabled = this.#page === lastPage;
    const [first, last] = [Math.min(start + 1, total), start + rows.length];
    setText(this.range, `${number(first)}–${number(last)} of ${number(total)}`);
  }
}

/** Each column is `[title, width, cell(row, context)]`. The first names the row. */
export function pagedTable(id, pageSize, columns) {
  const titles = columns.map(([title, width]) => html("th", { scope: "col", class: width }, title));
  const body = html("tbody");
  const head = html("thead", {}, html("tr", {}, ...titles));
  const frame = html("table", { "aria-labelledby": `${id}-title` }, head, body);
  const draw = (row, context) => {
    const cells = columns.map(([title, , cell], index) => {
      const content = html("div", {}, ...[cell(row, context)].flat());
      return index === 0
        ? html("th", { scope: "row" }, content)
        : html("td", { "data-label": title }, content);
    });
    return html("tr", {}, ...cells);
  };
  return new PagedList(id, { pageSize, body, frame, draw });
}
