// A lane for each process, with a bar for each call. Times are nanoseconds since the run began.

// A row of trace.bars, as timeline.c writes it.
const [LANE, START, LENGTH, COUNT, FAILURES, BAR_KINDS, TEXT, BAR_SIZE] = Array(8).keys();
const LABEL_WIDTH = 250;
const RIGHT_MARGIN = 14;
// A bar takes the colour of the first of these that it has.
const PRECEDENCE = ["exec", "delete", "write", "lock", "connect", "watch", "read", "list", "probe"];

// Each process, followed by its descendants.
function orderLanes() {
  const top = { children: [], depth: -1 };
  for (const lane of trace.lanes) {
    const parent = trace.lanes[lane.parent] ?? top;
    Object.assign(lane, { children: [], bars: [], blocked: [], depth: parent.depth + 1 });
    parent.children.push(lane);
  }
  for (let bar = 0; bar < trace.bars.length; bar += BAR_SIZE)
    trace.lanes[trace.bars[bar + LANE]].bars.push(bar);
  for (const wait of trace.blocked) trace.lanes[wait.lane].blocked.push(wait);
  const ordered = [];
  for (const stack = [top]; stack.length > 0;) {
    const lane = stack.pop();
    if (lane !== top && (lane.calls || lane.blocked.length || !trace.filtered)) ordered.push(lane);
    for (const child of lane.children.reverse()) stack.push(child);
  }
  return ordered;
}

function blankCanvas(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

function clipped(pen, left, right, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(left, 0, right - left, pen.canvas.height);
  pen.clip();
  draw();
  pen.restore();
}

class TimelineView {
  constructor() {
    this.lanes = orderLanes();
    this.list = new LongList(byId("lanes"), 14, (first, count) => this.draw(first, count));
    this.canvas = this.list.window;
    [this.from, this.to] = [0, Math.max(trace.duration, 1)];
    const kinds = this.lanes.reduce(
      (all, lane) => lane.bars.reduce((some, bar) => some | trace.bars[bar + BAR_KINDS], all),
      0,
    );
    byId("legend").append(...kindNames(kinds).map((kind) => chip(kind, kind)));
    if (trace.blocked.length) byId("legend").append(chip("blocked", "bad"));
    const merged = trace.grain ? `Calls within ${formatTime(trace.grain)} share a bar. ` : "";
    byId("timeline-note").textContent = `${merged}Drag, or Ctrl and wheel, to zoom.`;
    this.listen();
    this.list.setLength(this.lanes.length);
    this.list.reveal(
      Math.max(
        this.lanes.findIndex((lane) => lane.blocked.length),
        0,
      ),
    );
  }

  listen() {
    const { canvas } = this;
    const redraw = () => this.list.redraw();
    addEventListener("resize", redraw);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    byId("whole").addEventListener("click", () => this.zoom(0, trace.duration));
    canvas.addEventListener("wheel", (event) => this.takeWheel(event), { passive: false });
    canvas.addEventListener("pointerleave", () => (byId("tooltip").hidden = true));
    canvas.addEventListener("pointerdown", (event) => {
      this.drag = [event.offsetX, event.offsetX];
    });
    canvas.addEventListener("pointermove", (event) => {
      this.showTooltip(event);
      if (!this.drag) return;
      this.drag[1] = event.offsetX;
      redraw();
    });
    addEventListener("pointerup", () => {
      const [left, right] = this.drag?.sort((a, b) => a - b) ?? [0, 0];
      this.drag = null;
      if (right - left > 4) this.zoom(this.timeAt(left), this.timeAt(right));
      else redraw();
    });
  }

  get scale() {
    return (this.width - LABEL_WIDTH - RIGHT_MARGIN) / (this.to - this.from);
  }

  placeOf(time) {
    return LABEL_WIDTH + (time - this.from) * this.scale;
  }

  timeAt(x) {
    return this.from + (Math.max(x, LABEL_WIDTH) - LABEL_WIDTH) / this.scale;
  }

  zoom(from, to) {
    const length = Math.max(Math.min(to - from, trace.duration), 1000);
    this.from = Math.max(Math.min(from, trace.duration - length), 0);
    this.to = this.from + length;
    byId("whole").disabled = length >= trace.duration;
    this.list.redraw();
  }

  takeWheel(event) {
    const sideways =
      Math.abs(event.deltaX) > Math.abs(event.deltaY)
        ? event.deltaX
        : event.shiftKey && event.deltaY;
    if (event.ctrlKey || event.metaKey) {
      const pivot = this.timeAt(event.offsetX);
      const factor = Math.exp(event.deltaY / 300);
      this.zoom(pivot - (pivot - this.from) * factor, pivot + (this.to - pivot) * factor);
    } else if (sideways) {
      this.zoom(this.from + sideways / this.scale, this.to + sideways / this.scale);
    } else {
      return;
    }
    event.preventDefault();
  }

  describeBar(bar) {
    const [, start, length, count, failures, , text] = trace.bars.slice(bar, bar + BAR_SIZE);
    const when = `${formatTime(length)}, at ${formatTime(start, 1e3)}`;
    if (count === 1) return `${text}\n${when}`;
    return `${formatCount(count)} calls, ${formatCount(failures)} failed, in ${when}\nfirst: ${text}`;
  }

  describe(lane, x) {
    const time = this.timeAt(x);
    const distance = (start, length) =>
      Math.max(start - time, time - start - length, 0) * this.scale;
    const wait = lane.blocked.find((each) => distance(each.start, each.length) <= 3);
    let [nearest, least] = [-1, 3];
    for (const bar of lane.bars) {
      const away = distance(trace.bars[bar + START], trace.bars[bar + LENGTH]);
      if (away <= least) [nearest, least] = [bar, away];
    }
    if (x >= LABEL_WIDTH && wait) return wait.text;
    if (x >= LABEL_WIDTH && nearest >= 0) return this.describeBar(nearest);
    const facts = [`pid ${lane.pid}`, counted(lane.calls, "call", "calls"), lane.status];
    return [...lane.programs, facts.join(", ")].join("\n");
  }

  showTooltip(event) {
    const tooltip = byId("tooltip");
    const lane = this.lanes[this.list.first + Math.floor(event.offsetY / ROW_HEIGHT)];
    tooltip.hidden = !lane || Boolean(this.drag);
    if (tooltip.hidden) return;
    tooltip.textContent = this.describe(lane, event.offsetX);
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20)}px`;
    tooltip.style.top = `${Math.max(event.clientY - tooltip.offsetHeight - 10, 0)}px`;
  }

  drawAxis(pen, height) {
    byId("axis").style.width = `${this.width}px`;
    const axis = blankCanvas(byId("axis"), this.width, ROW_HEIGHT);
    const power = 10 ** Math.floor(Math.log10(110 / this.scale));
    const step = [1, 2, 5, 10].find((times) => times * power * this.scale >= 110) * power;
    axis.fillStyle = this.colours.dim;
    axis.textAlign = "center";
    pen.fillStyle = this.colours.line;
    for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) {
      const x = Math.round(this.placeOf(time));
      if (x < this.width - 24) axis.fillText(formatTime(time, step), x, ROW_HEIGHT / 2);
      pen.fillRect(x, 0, 1, height);
    }
  }

  // Returns the left and right of what it filled, which is never too thin to see.
  fillSpan(pen, start, length, y, inset, thinnest) {
    const left = Math.max(this.placeOf(start), -thinnest);
    const right = Math.max(Math.min(this.placeOf(start + length), this.width), left + thinnest);
    pen.fillRect(left, y + inset, right - left, ROW_HEIGHT - 2 * inset);
    return [Math.max(left, LABEL_WIDTH), right];
  }

  drawCalls(pen, lane, y) {
    const { bars } = trace;
    pen.fillStyle = this.colours.life;
    this.fillSpan(pen, lane.start, lane.end - lane.start, y, 3, 1);
    // Of the bars within one pixel, only one that outranks the others need be drawn.
    let [pixel, best] = [-1, 0];
    for (const bar of lane.bars) {
      const [from, length] = [bars[bar + START], bars[bar + LENGTH]];
      if (from > this.to) break;
      if (from + length < this.from) continue;
      const rank = this.ranks[bars[bar + BAR_KINDS]];
      const last = Math.floor(this.placeOf(from + length));
      if (last === pixel && rank >= best) continue;
      [pixel, best] = [last, rank];
      pen.fillStyle = this.colours[PRECEDENCE[rank]];
      this.fillSpan(pen, from, length, y, 5, 1.5);
    }
    pen.font = "600 12px system-ui, sans-serif";
    for (const wait of lane.blocked) {
      pen.fillStyle = this.colours.bad;
      const [left, right] = this.fillSpan(pen, wait.start, wait.length, y, 1, 4);
      pen.fillStyle = "#fff";
      clipped(pen, left, right, () => pen.fillText(wait.text, left + 7, y + ROW_HEIGHT / 2 + 1));
    }
  }

  drawLabel(pen, lane, y) {
    const x = 14 + 10 * Math.min(lane.depth, 10);
    const { name } = lane;
    if (lane.blocked.length) pen.font = "600 12px system-ui, sans-serif";
    pen.fillStyle = lane.blocked.length ? this.colours.bad : this.colours.text;
    pen.fillText(name, x, y + ROW_HEIGHT / 2);
    pen.fillStyle = this.colours.dim;
    pen.fillText(lane.pid, x + pen.measureText(name).width + 7, y + ROW_HEIGHT / 2);
  }

  draw(first, count) {
    const style = getComputedStyle(document.documentElement);
    const names = [...PRECEDENCE, "text", "dim", "line", "life", "bad"];
    this.colours = Object.fromEntries(
      names.map((name) => [name, style.getPropertyValue(`--${name}`)]),
    );
    this.ranks ??= Array.from({ length: 1 << trace.kinds.length }, (_, kinds) =>
      PRECEDENCE.findIndex((kind) => kindNames(kinds).includes(kind) || kind === "probe"),
    );
    this.width = Math.max(this.canvas.clientWidth, LABEL_WIDTH + 100);
    const height = Math.max(count, 1) * ROW_HEIGHT;
    const pen = blankCanvas(this.canvas, this.width, height);
    this.drawAxis(pen, height);
    this.lanes.slice(first, first + count).forEach((lane, index) => {
      const y = index * ROW_HEIGHT;
      clipped(pen, 0, LABEL_WIDTH - 8, () => this.drawLabel(pen, lane, y));
      clipped(pen, LABEL_WIDTH, this.width - RIGHT_MARGIN, () => this.drawCalls(pen, lane, y));
    });
    if (!this.drag) return;
    pen.globalAlpha = 0.2;
    pen.fillStyle = this.colours.read;
    pen.fillRect(this.drag[0], 0, this.drag[1] - this.drag[0], height);
  }
}

new TimelineView();
