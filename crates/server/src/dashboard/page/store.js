// The page's copy of the controller's tables. The server sends only rows that came or went.

const DEADLINE = 30_000;

const byText = new Intl.Collator("en", { numeric: true }).compare;
const byName = (a, b) =>
  a.namespace === b.namespace ? byText(a.name, b.name) : byText(a.namespace, b.namespace);
const PHASES = ["Pending", "Failed", "Bound"];
const ORDERS = {
  groups: (a, b) => byText(a.id, b.id),
  waiting: (a, b) => b.isRefused - a.isRefused || a.since - b.since || byName(a, b),
  claims: (a, b) =>
    PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || b.since - a.since || byName(a, b),
  costs: (a, b) => a.time - b.time,
  decisions: (a, b) => Date.parse(b.time) - Date.parse(a.time),
};

/** The key that the browser signed in with is no longer taken. */
export class SignedOut extends Error {}

export class Store {
  #cursor = "";
  /** `[table, fields]` by id, oldest first. */
  #rows = new Map();
  /** The tables that have been sorted since they last changed. */
  #sorted = new Map();

  table(name) {
    if (!this.#sorted.has(name)) {
      const rows = [...this.#rows.values()].filter(([table]) => table === name).reverse();
      this.#sorted.set(name, rows.map(([, fields]) => fields).sort(ORDERS[name] ?? byName));
    }
    return this.#sorted.get(name);
  }

  get summary() {
    return this.table("summary")[0];
  }

  clear() {
    this.#cursor = "";
    this.#rows.clear();
    this.#sorted.clear();
  }

  async fetchChanges() {
    // Spelled out, since fetch refuses a URL that inherits a password from the page's.
    const url = new URL(`changes?since=${this.#cursor}`, location.origin + location.pathname);
    const reply = await fetch(url, { signal: AbortSignal.timeout(DEADLINE) });
    if (reply.status === 401) throw new SignedOut();
    if (!reply.ok) throw new Error(`the server answered ${reply.status}`);
    return reply.json();
  }

  apply({ cursor, isWhole, added, removed }) {
    if (isWhole) this.clear();
    for (const id of removed) {
      this.#sorted.delete(this.#rows.get(id)?.[0]);
      this.#rows.delete(id);
    }
    for (const [id, row] of Object.entries(added)) {
      this.#sorted.delete(row[0]);
      this.#rows.set(Number(id), row);
    }
    this.#cursor = cursor;
  }
}
