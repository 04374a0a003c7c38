// Puts the page together. The files of this folder are joined into one script, in order of name and with this one
// last. So they share their names, and a constant at the top of one file must not use that of another.

function showReport(report) {
  fill(document.getElementById("summary"), {}, summaryContent(report));
  if (report.records === 0) {
    // The machines that were expected matter most when none of them has sent anything.
    if (report.machines.length > 0) addSection("machines", "Machines", "Machines", machinesContent(report));
    return;
  }

  const calls = callsView(report);
  function showCalls(rule, outcome) {
    calls.filterBy(rule, outcome);
    const heading = document.getElementById("calls-heading");
    moveFocusTo(heading);
    heading.scrollIntoView();
  }

  addSection("days", "By day", "Refusals, questions and failures", daysContent(report));
  addSection("rules", "Rules", "Rules that fire most", rulesContent(report, showCalls));
  addSection("overrides", "Overrides", "Rules most often overridden", overridesContent(report, showCalls));
  addSection("observed", "Observed", "What observe mode would have stopped", observedContent(report, showCalls));
  addSection("machines", "Machines", "Machines", machinesContent(report));
  addSection("calls", "Calls", "Calls", calls.content);
  addSection("changes", "Changes", "Changes", changesContent(report));
  document.querySelector("nav").hidden = false;
}

function addSection(id, linkText, title, content) {
  const heading = element("h2", { id: `${id}-heading` }, title);
  document.querySelector("main").append(element("section", { id, "aria-labelledby": heading.id }, heading, content));
  document.querySelector("nav").append(element("a", { href: `#${id}` }, linkText));
}

showReport(JSON.parse(document.getElementById("data").textContent));
