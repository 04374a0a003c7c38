// What people did, and how policies changed.

const CHANGES_PER_PAGE = 25;

/** Those that leave a machine less guarded stand out. */
const CHANGE_KINDS = new Map([
  ["allow", { label: "Allowed", tone: "warn" }],
  ["pause", { label: "Paused", tone: "warn" }],
  ["pause_end", { label: "Pause ended", tone: "plain" }],
  ["trust", { label: "Trusted", tone: "plain" }],
  ["trust_revoke", { label: "Trust revoked", tone: "warn" }],
  ["sync", { label: "Synced", tone: "plain" }],
  ["undo", { label: "Undone", tone: "plain" }],
  ["uninstall", { label: "Uninstalled", tone: "bad" }],
  ["added", { label: "Added", tone: "info" }],
  ["removed", { label: "Removed", tone: "bad" }],
  ["changed", { label: "Changed", tone: "info" }],
]);

function changesContent({ changes, omitted }) {
  if (changes.length === 0) return [note("No change is on record.")];
  return [
    note("What people did and how policies changed, newest first."),
    omittedNote(omitted.changes, "older change"),
    pagedList(changes, CHANGES_PER_PAGE, changeRow),
  ];
}

function changeRow(change) {
  const { label, tone } = CHANGE_KINDS.get(change.what) ?? { label: change.what, tone: "plain" };
  const time = element("span", { class: "time" }, formatTimeWithSeconds(change.time));
  const policy = change.policy ? [element("strong", {}, change.policy), change.detail ? ": " : null] : null;
  return element(
    "li",
    { class: "entry" },
    element("p", { class: "when" }, time, badge(label, tone)),
    element(
      "div",
      {},
      element("p", {}, policy, element("bdi", {}, change.detail)),
      element("p", {}, facts(machineName(change), change.dir)),
    ),
  );
}
