// The machines, worst first. Each opens to show its policy directories.

const MACHINES_PER_PAGE = 50;
const TOO_MANY_MACHINES = "There are too many machines to list. These are the expected ones, and those seen last.";

const MACHINE_STATUSES = new Map([
  ["missing", { label: "Missing", tone: "bad" }],
  ["off", { label: "Switched off", tone: "bad" }],
  ["stale", { label: "Stale", tone: "bad" }],
  ["partial", { label: "Partly guarded", tone: "warn" }],
  ["guarded", { label: "Guarded", tone: "good" }],
  ["unknown", { label: "Unknown", tone: "plain" }],
]);

function statusOf(machine) {
  return MACHINE_STATUSES.get(machine.status) ?? MACHINE_STATUSES.get("unknown");
}

function needsAttention(machine) {
  return ["bad", "warn"].includes(statusOf(machine).tone);
}

function machinesContent({ machines, staleAfterDays, omitted }) {
  if (machines.length === 0) return [note("No machine has a record in this period.")];

  // Without a list of expected machines, none of them is a surprise.
  const hasExpected = machines.some((machine) => machine.isExpected);
  const listOf = (some) => pagedList(some, MACHINES_PER_PAGE, (machine) => machineRow(machine, hasExpected));
  const results = element("div", {}, listOf(machines));
  const showFound = (found) => results.replaceChildren(listOf(found));
  return [
    statusCounts(machines, staleAfterDays),
    omitted.machines ? element("p", { class: "notice" }, TOO_MANY_MACHINES) : null,
    machines.length > MACHINES_PER_PAGE ? machineFinder(machines, showFound) : null,
    results,
  ];
}

/** How many machines have each status, and what that status means. */
function statusCounts(machines, staleAfterDays) {
  const meanings = new Map([
    ["missing", "expected, but no sign of it"],
    ["off", "no policy is enforced"],
    ["stale", `not used for ${countOf(staleAfterDays, "day")}`],
    ["partial", "a policy is off, paused or broken"],
    ["unknown", "calls, but no record of a session"],
  ]);
  const list = element("ul", { class: "statuses" });
  for (const [name, status] of MACHINE_STATUSES) {
    const count = machines.filter((machine) => statusOf(machine) === status).length;
    if (count === 0) continue;
    const label = `${formatNumber(count)} ${status.label.toLowerCase()}`;
    list.append(element("li", {}, badge(label, status.tone), " ", meanings.get(name) ?? null));
  }
  return list;
}

function machineFinder(machines, showFound) {
  const input = element("input", { id: "find-machine", type: "search", placeholder: "User or host" });
  const count = element("p", { class: "note", role: "status" });
  input.addEventListener("input", () => {
    const found = machines.filter((machine) => anyContains([machineName(machine)], input.value));
    count.textContent = `${formatNumber(found.length)} of ${countOf(machines.length, "machine")}`;
    showFound(found);
  });
  return element("div", { class: "finder" }, labelled("Find a machine", input), count);
}

function machineRow(machine, hasExpected) {
  const { label, tone } = statusOf(machine);
  const about = facts(
    machine.lastSession ? `Last session ${formatTime(machine.lastSession)}` : "No session on record",
    machine.version && `wasmhook ${machine.version}`,
    machine.agent,
    hasExpected && !machine.isExpected && "not expected",
  );
  const name = element("strong", {}, machineName(machine));
  const concerns = machine.concerns.map((concern) => element("span", { class: "concern" }, concern));
  const heading = element("span", { class: "machine-heading" }, badge(label, tone), name, about, concerns);
  const content = machine.directories.length === 0 ? heading : disclosure(heading, () => directoryList(machine));
  return element("li", { class: `machine ${tone}-edge` }, content);
}

function directoryList({ directories, omittedDirectories }) {
  const omitted = omittedNote(omittedDirectories, "older folder");
  return element("div", { class: "directories" }, directories.map(directoryDetails), omitted);
}

function directoryDetails(directory) {
  const about = facts(
    directory.lastSession ? `Last session ${formatTime(directory.lastSession)}` : "No session on record",
    directory.version && `wasmhook ${directory.version}`,
    directory.agent,
  );
  return element(
    "div",
    { class: "directory" },
    element("h3", {}, code(directory.dir)),
    element("p", {}, about),
    directory.uninstalled ? element("p", {}, badge(`Uninstalled ${formatTime(directory.uninstalled)}`, "bad")) : null,
    directory.lastSession && directory.policies.length === 0 ? note("No policies.") : null,
    element("ul", {}, directory.policies.map(policyLine), directory.sources.map(sourceLine)),
  );
}

function policyLine(policy) {
  const modeTones = new Map([
    ["enforce", "good"],
    ["observe", "info"],
    ["off", "bad"],
  ]);
  return element(
    "li",
    {},
    element("strong", {}, policy.name),
    badge(policy.mode, modeTones.get(policy.mode) ?? "plain"),
    policy.locked ? badge("locked", "plain") : null,
    policy.skipped ? badge("skipped", "warn") : null,
    policy.pausedUntil ? badge(`paused until ${formatTime(policy.pausedUntil)}`, "warn") : null,
    facts(shortHash("module", policy.sha256), shortHash("config", policy.configSha256)),
    problemLine(policy.problem),
  );
}

function sourceLine(source) {
  const name = element("span", {}, "Source ", element("strong", {}, source.name));
  return element("li", {}, name, facts(shortHash("commit", source.commit)), problemLine(source.problem));
}

/** Enough of a hash to compare two machines by eye. The whole of it is in the tooltip. */
function shortHash(label, hash) {
  return hash ? element("span", { class: "hash", title: hash }, `${label} `, code(hash.slice(0, 12))) : null;
}

function problemLine(problem) {
  return problem ? element("span", { class: "problem" }, `Problem: ${problem}`) : null;
}
