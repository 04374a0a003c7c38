// The three tables of rules. Choosing a rule in one calls `showCalls` with what to filter the calls by.

const RULES_PER_PAGE = 10;

function rulesContent(report, showCalls) {
  if (report.rules.length === 0) return [note("No rule refused a call or asked about one.")];
  const columns = [
    { title: "Policy / rule", text: (row) => ruleButton(row, () => showCalls(ruleKey(row.policy, row.rule), null)) },
    { title: "Refused", number: (row) => row.refused },
    { title: "Asked", number: (row) => row.asked },
  ];
  return [
    note("Choose a rule to see its calls."),
    table({ label: "Rules that fire most", columns, rows: report.rules, pageSize: RULES_PER_PAGE }),
    omittedNote(report.omitted.rules, "more rule"),
  ];
}

function overridesContent(report, showCalls) {
  if (report.overrides.length === 0) return [note("Nobody overrode a rule.")];

  // Here a row with no rule stands for the whole policy, and one with no policy for all of them.
  function showOverridden({ policy, rule }) {
    if (policy === null) showCalls(null, "overridden");
    else showCalls(rule === null ? policyKey(policy) : ruleKey(policy, rule), null);
  }

  const columns = [
    { title: "Policy / rule", text: (row) => ruleButton(row, () => showOverridden(row)) },
    { title: "Fired", number: (row) => row.fired },
    { title: "Allows", number: (row) => row.allows },
    { title: "Pauses", number: (row) => row.pauses },
    { title: "Let through", number: (row) => row.letThrough },
    { title: "Last reason", text: (row) => row.lastReason },
  ];
  const rows = report.overrides;
  return [
    note(
      "These are the rules to mend. People ran ",
      code("wasmhook allow"),
      " or ",
      code("wasmhook pause"),
      " to get past them, which let calls through. A rule fires when it refuses or asks.",
    ),
    table({ label: "Rules most often overridden", columns, rows, pageSize: RULES_PER_PAGE, stacksOnPhones: true }),
    omittedNote(report.omitted.overrides, "more rule"),
  ];
}

function observedContent(report, showCalls) {
  if (report.observed.length === 0) return [note("No policy in observe mode would have stopped a call.")];
  const showObserved = (row) => showCalls(ruleKey(row.policy, row.rule), "observed");
  const columns = [
    { title: "Policy / rule", text: (row) => ruleButton(row, () => showObserved(row)) },
    { title: "Would refuse", number: (row) => row.wouldRefuse },
    { title: "Would ask", number: (row) => row.wouldAsk },
    { title: "Latest example", text: (row) => (row.example === null ? null : code(row.example)) },
  ];
  const rows = report.observed;
  return [
    note("A policy in observe mode only writes to the log. Look at these calls before you enforce it."),
    table({ label: "Rules in observe mode", columns, rows, pageSize: RULES_PER_PAGE, stacksOnPhones: true }),
    omittedNote(report.omitted.observed, "more rule"),
  ];
}

function ruleButton({ policy, rule }, onChoose) {
  const name = policy === null ? "Every policy" : ruleName(policy, rule);
  const button = element("button", { type: "button", class: "link", title: "Show its calls" }, name);
  button.addEventListener("click", onChoose);
  return button;
}
