// Uses an exported page as a reader would. export.c appends this to the page and calls run().

const $ = (selector) => document.querySelector(selector);
const pause = () => new Promise((resume) => setTimeout(resume, 500));
const shown = () =>
  Array.from(document.querySelectorAll("#tree .name"), (name) => name.textContent);

function expect(actual, expected) {
  const matches =
    expected instanceof RegExp ? expected.test(actual) : `${actual}` === `${expected}`;
  if (!matches) throw new Error(`expected ${expected}, not ${actual}`);
}

async function enter(selector, value) {
  $(selector).value = value;
  $(selector).dispatchEvent(new Event("input"));
  await pause();
}

function point(type, fraction, lane) {
  const canvas = $("#lanes canvas");
  const { left, top, width } = canvas.getBoundingClientRect();
  const where = { clientX: left + fraction * width, clientY: top + (lane + 0.5) * ROW_HEIGHT };
  canvas.dispatchEvent(new PointerEvent(type, { ...where, bubbles: true }));
}

// The share of the timeline's width that is drawn in the colour of a blocked call.
function shareInRed() {
  const canvas = $("#lanes canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 3, canvas.width, 1);
  const red = data.filter((value, at) => at % 4 === 0 && value > 190 && data[at + 1] < 90);
  return red.length / canvas.width;
}

const checks = {
  async markup() {
    expect($("#headline").textContent, "no file call was blocked");
    await enter("#search", "/odd/");
    expect(shown().slice(1), [
      "\x3c/script>",
      "\x3c!--\x3cscript>",
      "<img src=x onerror=alert(1)>&amp;",
      "@script@",
      "a\\nb\\xff",
    ]);
    expect(document.querySelectorAll("img").length, 0);
    expect($("#matches").textContent, "4 loaded of 5 reached");
    await enter("#outcome", "failed");
    expect(shown(), /^[^,]*\/odd\/<\/script>$/);
    expect($("#tree .note").textContent, "ENOENT");
    await enter("#kind", 1 << trace.kinds.indexOf("write"));
    expect($("#tree").textContent.trim(), "No path matches.");
    await enter("#outcome", "reached");
    await enter("#kind", 0);
    await enter("#search", "~/.PROFILE");
    expect(shown(), "~/.profile");
    await enter("#search", "/odd/");
    $("#tree .row").click();
    expect(shown().length, 1);
    expect(shareInRed(), 0);
  },

  async blocked() {
    expect($("#verdict").className, "bad");
    expect($("#headline").textContent, /^blocked for .*: openat .*\/fifo, in cat/);
    expect($("#reports").textContent, /no writer/);
    expect($("#tree .blocked .name").textContent, /fifo$/);
    expect(shareInRed() > 0.05, true);
    point("pointermove", 0.97, 0);
    expect($("#tooltip").textContent, /^blocked for/);
    point("pointerdown", 0.96, 0);
    point("pointermove", 0.97, 0);
    point("pointerup", 0.97, 0);
    expect($("#whole").disabled, false);
    expect(shareInRed() > 0.7, true);
  },

  async large() {
    expect(trace.grain > 0, true);
    await enter("#search", "/many/");
    expect($("#matches").textContent, "0 loaded of 150,000 reached");
    $("#tree .row").click();
    expect(document.querySelectorAll("#tree .row").length < 50, true);
    $("#tree").scrollTop = $("#tree").scrollHeight;
    $("#tree").dispatchEvent(new Event("scroll"));
    expect(shown().at(-1), "249999");
  },
};

async function run(name) {
  const outcome = await checks[name]().then(
    () => "passed",
    (error) => error.stack,
  );
  document.documentElement.textContent = `${name}: ${outcome}`;
}
