// The tree of paths. Nodes are numbered in the order shown, and kept in arrays: there may be millions.

// A row of trace.paths, as tree.c writes it.
const [DEPTH, NAMES, CALLS, FAILED, KINDS, FLAGS, NOTE, ROW_SIZE] = Array(8).keys();
const [LOADED, NOISE, BLOCKED] = [1, 2, 4];

class PathTree {
  constructor(rows) {
    this.rows = rows;
    this.name = [""];
    this.parent = [0];
    this.row = [-1];
    const way = [0];
    for (let row = 0; row < rows.length; row += ROW_SIZE) {
      way.length = rows[row + DEPTH] + 1;
      for (const name of rows[row + NAMES].split(/(?=\/)/)) {
        this.parent.push(way.at(-1));
        this.row.push(-1);
        way.push(this.name.push(name) - 1);
      }
      this.row[way.at(-1)] = row;
    }
    this.size = this.name.length;
    this.end = Uint32Array.from(this.name.keys(), (node) => node + 1);
    for (let node = this.size - 1; node > 0; node--)
      this.end[this.parent[node]] = Math.max(this.end[this.parent[node]], this.end[node]);
    this.open = new Uint8Array(this.size);
  }

  path(node) {
    return node === 0 ? "" : this.path(this.parent[node]) + this.name[node];
  }

  // Marks the nodes whose path or note holds `typed`. Only the end of a path is new to a node.
  search(typed) {
    const home = trace.home?.toLowerCase() ?? "~";
    const text = typed.replace(/^~(?=\/|$)/, () => home);
    const found = new Uint8Array(this.size);
    const tails = [""];
    for (let node = 1; node < this.size; node++) {
      const tail =
        this.name[node] === "~" ? home : tails[this.parent[node]] + this.name[node].toLowerCase();
      const row = this.row[node];
      found[node] = found[this.parent[node]] || tail.includes(text);
      if (this.end[node] > node + 1) tails[node] = tail.slice(-text.length);
      if (row >= 0 && this.rows[row + NOTE].toLowerCase().includes(typed)) found[node] = 1;
    }
    return found;
  }

  // Sums, for each node, the rows at and below it that `accepts(row, node)`.
  tally(accepts) {
    const { rows, size } = this;
    const sums = () => new Float64Array(size);
    const [reached, loaded, calls, failed] = [sums(), sums(), sums(), sums()];
    const [kinds, flags] = [new Uint16Array(size), new Uint8Array(size)];
    this.counts = new Uint8Array(size);
    for (let node = size - 1; node > 0; node--) {
      const row = this.row[node];
      if (row >= 0 && accepts(row, node)) {
        this.counts[node] = 1;
        reached[node]++;
        loaded[node] += rows[row + FLAGS] & LOADED;
        calls[node] += rows[row + CALLS];
        failed[node] += rows[row + FAILED];
        kinds[node] |= rows[row + KINDS];
        flags[node] |= rows[row + FLAGS];
      }
      const parent = this.parent[node];
      reached[parent] += reached[node];
      loaded[parent] += loaded[node];
      calls[parent] += calls[node];
      failed[parent] += failed[node];
      kinds[parent] |= kinds[node];
      flags[parent] |= flags[node];
    }
    Object.assign(this, { reached, loaded, calls, failed, kinds, flags });
  }

  // A directory that is only on the way to one other node shares that node's line.
  lineOf(node) {
    while (!this.counts[node]) {
      let child = node + 1;
      while (!this.reached[child]) child = this.end[child];
      if (this.reached[child] < this.reached[node]) break;
      node = child;
    }
    return node;
  }

  children(node) {
    const children = [];
    for (let child = node + 1; child < this.end[node]; child = this.end[child])
      if (this.reached[child]) children.push(this.lineOf(child));
    return children;
  }

  // Opens the way to what is blocked, and then what fits in `room` lines, from the top down.
  openWhatFits(room) {
    this.open.fill(0);
    const queue = this.children(0);
    room -= queue.length;
    for (const node of queue) {
      const blocked = this.flags[node] & BLOCKED;
      if (room <= 0 && !blocked) continue;
      const children = this.children(node);
      if (children.length > room && !blocked) continue;
      this.open[node] = 1;
      room -= children.length;
      for (const child of children) queue.push(child);
    }
  }

  // The lines, as three numbers each: the node, the node of the line above it, and the depth.
  lines() {
    const lines = [];
    const add = (above, depth) => {
      for (const node of this.children(above)) {
        lines.push(node, above, depth);
        if (this.open[node]) add(node, depth + 1);
      }
    };
    add(0, 0);
    return lines;
  }
}

class TreeView {
  constructor() {
    this.tree = new PathTree(trace.paths);
    this.list = new LongList(byId("tree"), 14, (first, count) => this.draw(first, count));
    this.current = 0;
    trace.kinds.forEach((name, bit) => byId("kind").add(new Option(name, 1 << bit)));
    let noise = 0;
    for (let row = 0; row < trace.paths.length; row += ROW_SIZE)
      if (trace.paths[row + FLAGS] & NOISE) noise++;
    byId("noise-label").textContent = `loader, locale, /proc, /sys (${formatCount(noise)})`;
    byId("noise").checked = noise === trace.paths.length / ROW_SIZE;
    for (const id of ["search", "outcome", "kind", "noise"])
      byId(id).addEventListener("input", () => this.filterSoon());
    byId("tree").addEventListener("keydown", (event) => this.takeKey(event));
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === byId("search")) return;
      event.preventDefault();
      byId("search").focus();
    });
    this.filter();
  }

  // Keys that were typed while a large tree was being searched cause one more search, not many.
  filterSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.filter(), this.tree.size > 1e5 ? 120 : 0);
  }

  filter() {
    const { tree } = this;
    const { rows } = tree;
    const text = byId("search").value.trim().toLowerCase();
    const found = text ? tree.search(text) : null;
    const kind = Number(byId("kind").value);
    const withNoise = found || byId("noise").checked;
    const hasOutcome = {
      reached: () => true,
      loaded: (row) => rows[row + FLAGS] & LOADED,
      unloaded: (row) => !(rows[row + FLAGS] & LOADED),
      failed: (row) => rows[row + FAILED] > 0,
    }[byId("outcome").value];
    tree.tally(
      (row, node) =>
        (!found || found[node]) &&
        (withNoise || !(rows[row + FLAGS] & NOISE)) &&
        (!kind || rows[row + KINDS] & kind) &&
        hasOutcome(row),
    );
    tree.openWhatFits(found ? 300 : 2 * this.list.mostRows);
    byId("matches").textContent =
      `${formatCount(tree.loaded[0])} loaded of ${formatCount(tree.reached[0])} reached`;
    byId("tree").scrollTop = this.current = 0;
    this.layOut();
  }

  layOut() {
    this.lines = this.tree.lines();
    this.list.setLength(this.lines.length / 3);
  }

  setOpen(line, open) {
    this.current = line;
    this.tree.open[this.lines[3 * line]] = open;
    this.layOut();
  }

  takeKey(event) {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const open = { ArrowLeft: 0, ArrowRight: 1 }[event.key];
    if (move) this.current = Math.max(Math.min(this.current + move, this.list.length - 1), 0);
    else if (open !== undefined) this.setOpen(this.current, open);
    else return;
    event.preventDefault();
    this.list.reveal(this.current);
  }

  drawLine(line) {
    const { tree } = this;
    const [node, above, depth] = this.lines.slice(3 * line, 3 * line + 3);
    const path = tree.path(node);
    const hasChildren = tree.reached[node] > tree.counts[node];
    const text = path.slice(above && tree.path(above).length + 1) + (hasChildren ? "/" : "");
    const name = element("span", "name", text);
    name.style.paddingLeft = `${16 * depth}px`;
    const number = (count, className = "") =>
      element("span", count ? className : "zero", formatCount(count));
    const note = tree.counts[node] ? tree.rows[tree.row[node] + NOTE] : "";
    const kinds = kindNames(tree.kinds[node]);
    const row = element("div", "row", name, number(tree.loaded[node], "loaded"));
    row.append(...[tree.reached, tree.calls, tree.failed].map((sums) => number(sums[node])));
    row.append(
      element("span", "", ...kinds.map((kind) => chip(kind, kind)), element("span", "note", note)),
    );
    const ownFlags = tree.counts[node] ? tree.rows[tree.row[node] + FLAGS] : 0;
    row.classList.toggle("blocked", (tree.open[node] ? ownFlags : tree.flags[node]) & BLOCKED);
    row.classList.toggle("current", line === this.current);
    row.title = `${path}\n${kinds.join(", ")}\n${note}`.trim();
    row.setAttribute("role", "treeitem");
    row.setAttribute("aria-level", depth + 1);
    if (hasChildren) {
      row.setAttribute("aria-expanded", tree.open[node] === 1);
      row.addEventListener("click", () => this.setOpen(line, !tree.open[node]));
    }
    return row;
  }

  draw(first, count) {
    const rows = Array.from({ length: count }, (_, index) => this.drawLine(first + index));
    this.list.window.replaceChildren(
      ...(count ? rows : [element("div", "row", "No path matches.")]),
    );
  }
}

new TreeView();
