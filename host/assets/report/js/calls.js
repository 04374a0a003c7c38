// The list of calls that some policy did not simply allow.

const CALLS_PER_PAGE = 50;

const OUTCOMES = new Map([
  ["refused", { label: "Refused", tone: "bad" }],
  ["asked", { label: "Asked", tone: "warn" }],
  ["failed", { label: "Failed", tone: "failure" }],
  ["observed", { label: "Observed", tone: "info" }],
  ["overridden", { label: "Overridden", tone: "plain" }],
]);

/** The section's `content`, and `filterBy(ruleKey, outcome)`, with which the tables of rules narrow it. */
function callsView(report) {
  const total = report.calls.length;
  const omitted = omittedCallsNote(report);
  if (total === 0) {
    return {
      content: [omitted ?? note("No call was refused, asked about, observed or overridden, and no policy failed.")],
      filterBy: () => {},
    };
  }

  const count = element("p", { class: "count", role: "status" });
  const list = element("div", {});
  const filters = callFilters(report, showMatches);

  function showMatches() {
    const matches = filters.matchingCalls();
    count.textContent = describeMatches(matches.length, total);
    list.replaceChildren(pagedList(matches, CALLS_PER_PAGE, callRow));
  }

  showMatches();
  const content = [
    note("Newest first. Calls that every policy allowed are not listed."),
    omitted,
    filters.node,
    element("div", { id: "call-results" }, count, list),
  ];
  return { content, filterBy: filters.choose };
}

function omittedCallsNote({ calls, omitted }) {
  return omittedNote(
    omitted.calls,
    "older call",
    ` Search and filters cover only the newest ${formatNumber(calls.length)}. For the rest, run `,
    code("wasmhook log"),
    " or make a report of a shorter period with ",
    code("--since"),
    ".",
  );
}

function describeMatches(matches, total) {
  if (matches === total) return countOf(total, "call");
  const advice = matches === 0 ? ". Try other words, or clear the filters." : "";
  return `${formatNumber(matches)} of ${countOf(total, "call")}${advice}`;
}

function callRow(call) {
  const time = element("span", { class: "time" }, formatTimeWithSeconds(call.time));
  return element(
    "li",
    { class: "call entry" },
    element("p", { class: "when" }, time, call.outcomes.map(outcomeBadge)),
    element(
      "div",
      {},
      call.subject ? element("p", { class: "subject" }, code(call.subject)) : null,
      call.verdicts.map((verdict) => verdictLine(verdict, call.outcomes.length > 1)),
      element("p", {}, facts(machineName(call), call.agent, call.event, call.tool, call.dir, call.call)),
    ),
  );
}

function outcomeBadge(outcome) {
  const { label, tone } = OUTCOMES.get(outcome) ?? { label: outcome, tone: "plain" };
  return badge(label, tone);
}

/** A verdict names its outcome only if the call has several, since otherwise the call's badge has said it. */
function verdictLine(verdict, namesOutcome) {
  const remarks = [namesOutcome ? verdict.outcome : null, verdict.cause].filter(Boolean);
  return element(
    "p",
    {},
    element("strong", {}, ruleName(verdict.policy, verdict.rule)),
    remarks.length > 0 ? ` (${remarks.join(": ")})` : null,
    verdict.message ? [": ", element("bdi", { class: "message" }, verdict.message)] : null,
  );
}
