// The top of the page: the verdict, the figures, and the reports as the commands print them.

function showVerdict() {
  const [worst, ...others] = trace.findings;
  document.title = `${trace.program}: ${worst.text} - fstrace`;
  byId("verdict").className = worst.tone;
  byId("command").textContent = trace.command;
  byId("about").textContent = trace.about.join(" · ");
  byId("headline").textContent = worst.text;
  byId("findings").textContent = others.map((finding) => finding.text).join(" · ");
  for (const [name, count] of Object.entries(trace.figures)) {
    const figure = [element("dt", "", name), element("dd", "", formatCount(count))];
    byId("figures").append(element("div", "", ...figure));
  }
  for (const { title, text } of trace.reports)
    byId("reports").append(
      element("section", "", element("h2", "", title), element("pre", "", text)),
    );
}

showVerdict();
