// What the parts of the page share. All that comes from the trace is shown as text, never parsed.

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId("data").textContent);
byId("data").remove();

const ROW_HEIGHT = 22;
// Browsers cannot make an element much taller.
const TALLEST = 8e6;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const formatCount = new Intl.NumberFormat("en-US").format;

function counted(count, one, many) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

// `precision` is the smallest difference that should show.
function formatTime(ns, precision = ns / 100) {
  const [size, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  const decimals = Math.ceil(Math.log10(size / Math.max(precision, 1)) - 1e-9);
  return ns === 0 ? "0" : `${(ns / size).toFixed(Math.max(decimals, 0))} ${unit}`;
}

function kindNames(kinds) {
  return trace.kinds.filter((_, bit) => kinds & (1 << bit));
}

function chip(text, colour) {
  const made = element("span", "kind", text);
  made.style.color = `var(--${colour})`;
  return made;
}

// A list of any length, of which only the rows in sight are drawn, by draw(first, count).
class LongList {
  constructor(scroller, mostRows, draw) {
    this.scroller = scroller;
    this.window = scroller.querySelector(".window");
    this.mostRows = mostRows;
    this.draw = draw;
    scroller.addEventListener("scroll", () => this.redraw());
  }

  setLength(length) {
    this.length = length;
    this.inSight = Math.min(length, this.mostRows);
    const height = Math.max(this.inSight, 1) * ROW_HEIGHT;
    const extent = Math.max(Math.min(length * ROW_HEIGHT, TALLEST), height);
    this.scroller.style.height = this.window.style.height = `${height}px`;
    this.scroller.firstElementChild.style.height = `${extent}px`;
    this.pixelsPerRow = (extent - height) / (length - this.inSight) || ROW_HEIGHT;
    this.redraw();
  }

  get first() {
    const first = Math.round(this.scroller.scrollTop / this.pixelsPerRow);
    return Math.max(Math.min(first, this.length - this.inSight), 0);
  }

  reveal(row) {
    const first = Math.max(Math.min(this.first, row), row - this.inSight + 1);
    this.scroller.scrollTop = first * this.pixelsPerRow;
    this.redraw();
  }

  redraw() {
    this.draw(this.first, this.inSight);
  }
}
