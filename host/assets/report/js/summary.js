// The top of the page: where the records come from, and the headline numbers.

function summaryContent(report) {
  return [
    element("p", { class: "period" }, describePeriod(report)),
    note(
      "Records from ",
      element("bdi", {}, report.origin),
      `. Made ${formatTime(report.created)} by wasmhook ${report.version}. Times and days are in UTC.`,
    ),
    skippedLinesNotice(report.skippedLines),
    ...(report.records === 0 ? [emptyState(report)] : [headlineNumbers(report), describeTotals(report)]),
  ];
}

function describePeriod({ since, until, created }) {
  if (since !== null) return `${formatTime(since)} to ${formatTime(until ?? created)}`;
  return `All records up to ${formatTime(until ?? created)}`;
}

function skippedLinesNotice(count) {
  if (count === 0) return null;
  const text = `${countOf(count, "line")} could not be read, so the numbers may be too low.`;
  return element("p", { class: "notice" }, text);
}

function emptyState(report) {
  const hasPeriod = report.since !== null || report.until !== null;
  const steps = [
    hasPeriod ? ["Make the report for a longer period, with an earlier ", code("--since"), "."] : null,
    ["Run ", code("wasmhook doctor"), " in a project, to check that its agents call wasmhook."],
    ["If they do not, run ", code("wasmhook init"), " there, use an agent, and make the report again."],
  ];
  const items = steps.filter(Boolean).map((step) => element("li", {}, step));
  return element(
    "div",
    { class: "empty panel" },
    element("h2", {}, hasPeriod ? "No records in this period" : "No records yet"),
    element("p", {}, "wasmhook writes a record when a policy judges what an agent does. If you expected some:"),
    element("ul", {}, items),
  );
}

function headlineNumbers({ totals, machines }) {
  const troubled = machines.filter(needsAttention).length;
  const machinesHint = `of ${countOf(machines.length, "machine")}`;
  return element(
    "dl",
    { class: "headlines" },
    headline("Refused", totals.refused, "calls that a policy stopped"),
    headline("Asked", totals.asked, "calls left to a person"),
    headline("Failed", totals.failed, "calls where a policy broke"),
    headline("Observed", totals.observed, "calls that would have been stopped"),
    headline("Overridden", totals.overridden, "calls that a person let through"),
    headline("Need attention", troubled, machinesHint, troubled > 0),
  );
}

function headline(title, number, hint, isAlarming = false) {
  return element(
    "div",
    { class: isAlarming ? "panel alarming" : "panel" },
    element("dt", {}, title),
    element("dd", { class: "figure" }, formatNumber(number)),
    element("dd", { class: "hint" }, hint),
  );
}

function describeTotals({ totals, records, hasAllowedCalls }) {
  const sessions = countOf(totals.sessions, "session");
  if (hasAllowedCalls) {
    return note(`Out of ${countOf(totals.calls, "call")} in ${sessions}, from ${countOf(records, "record")}.`);
  }
  return note(
    `From ${countOf(records, "record")} of ${sessions}. `,
    "A database usually lacks the calls that every policy allowed, so no total of calls is given.",
  );
}
