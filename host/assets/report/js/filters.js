// The search box and the menus above the calls, and the test of a call against them.

/** Names a policy with all its rules. As JSON, the key of one name cannot be mistaken for that of another. */
function policyKey(policy) {
  return JSON.stringify([policy]);
}

/** Names one rule, or with a null rule what the policy decided without naming one. */
function ruleKey(policy, rule) {
  return JSON.stringify([policy, rule]);
}

/** Builds the controls, which call `onChange` whenever a person or `choose` changes them. */
function callFilters(report, onChange) {
  const { calls } = report;
  const outcomeChoices = [...OUTCOMES].map(([value, { label }]) => ({ value, label }));
  const search = element("input", { id: "search", type: "search", placeholder: "Command, path, message or call id" });
  const menus = {
    outcome: menu("filter-outcome", "Outcome", outcomeChoices),
    rule: menu("filter-rule", "Policy / rule", ruleChoices(report)),
    user: menu("filter-user", "User", distinctChoices(calls.map((call) => call.user))),
    host: menu("filter-host", "Host", distinctChoices(calls.map((call) => call.host))),
    agent: menu("filter-agent", "Agent", distinctChoices(calls.map((call) => call.agent))),
    day: menu("filter-day", "Day", distinctChoices(calls.map((call) => dayOf(call.time))).reverse()),
  };
  const clear = element("button", { type: "button" }, "Clear");
  const fields = Object.values(menus).map((each) => each.field);
  const node = element("div", { class: "filters", role: "search" }, labelled("Search", search), fields, clear);

  /** Clears every control, then chooses this rule's key and this outcome. Null stands for all. */
  function choose(rule, outcome) {
    search.value = "";
    for (const each of Object.values(menus)) each.choose(null);
    menus.rule.choose(rule);
    menus.outcome.choose(outcome);
    onChange();
  }

  function matchingCalls() {
    const wanted = { text: search.value };
    for (const [name, each] of Object.entries(menus)) wanted[name] = each.chosen();
    return calls.filter((call) => callMatches(call, wanted));
  }

  search.addEventListener("input", onChange);
  for (const field of fields) field.addEventListener("change", onChange);
  clear.addEventListener("click", () => choose(null, null));
  return { node, choose, matchingCalls };
}

/** A menu of "All" and `choices`. A choice is `{ value, label }`, and is found by its position. */
function menu(id, title, choices) {
  const all = [{ value: null, label: "All" }, ...choices];
  const options = all.map((choice) => element("option", {}, shorten(choice.label, 70)));
  const select = element("select", { id }, options);
  return {
    field: labelled(title, select),
    chosen: () => all[select.selectedIndex].value,
    choose: (value) => {
      const index = all.findIndex((choice) => choice.value === value || choice.alias === value);
      select.selectedIndex = Math.max(index, 0);
    },
  };
}

function distinctChoices(values) {
  return [...new Set(values.filter(Boolean))].sort().map((value) => ({ value, label: value }));
}

/** Each policy, followed by its rules. Those of the tables are offered even if none of their calls is listed. */
function ruleChoices({ calls, rules, overrides, observed }) {
  const rulesByPolicy = new Map();
  for (const { policy, rule } of [...calls.flatMap((call) => call.verdicts), ...rules, ...overrides, ...observed]) {
    if (policy === null) continue;
    if (!rulesByPolicy.has(policy)) rulesByPolicy.set(policy, new Set());
    rulesByPolicy.get(policy).add(rule);
  }
  return [...rulesByPolicy.keys()].sort().flatMap((policy) => choicesOfPolicy(policy, rulesByPolicy.get(policy)));
}

function choicesOfPolicy(policy, rules) {
  const hasNamedRules = [...rules].some((rule) => rule !== null);
  // For a policy that names no rules, "no rule" is the whole policy, so one choice serves for both keys.
  if (!hasNamedRules) return [{ value: policyKey(policy), alias: ruleKey(policy, null), label: policy }];
  const choices = [...rules].sort().map((rule) => ({
    value: ruleKey(policy, rule),
    label: ruleName(policy, rule ?? "(no rule)"),
  }));
  return [{ value: policyKey(policy), label: `${policy} (all rules)` }, ...choices];
}

function callMatches(call, wanted) {
  if (wanted.user !== null && call.user !== wanted.user) return false;
  if (wanted.host !== null && call.host !== wanted.host) return false;
  if (wanted.agent !== null && call.agent !== wanted.agent) return false;
  if (wanted.day !== null && dayOf(call.time) !== wanted.day) return false;
  if (wanted.outcome !== null && !call.outcomes.includes(wanted.outcome)) return false;
  if (wanted.rule !== null && !call.verdicts.some((verdict) => verdictMatches(verdict, wanted))) return false;
  return anyContains(searchableText(call), wanted.text);
}

/** The chosen rule must itself have the chosen outcome, and not merely share a call with a rule that has. */
function verdictMatches({ policy, rule, outcome }, wanted) {
  if (wanted.outcome !== null && outcome !== wanted.outcome) return false;
  return wanted.rule === policyKey(policy) || wanted.rule === ruleKey(policy, rule);
}

function searchableText(call) {
  const ofVerdicts = call.verdicts.flatMap((each) => [ruleName(each.policy, each.rule), each.message, each.cause]);
  return [call.subject, call.call, machineName(call), call.agent, call.dir, call.event, call.tool, ...ofVerdicts];
}
