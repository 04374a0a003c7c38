// Words numbers, times and names. Times stay in UTC, so that everyone who opens the report reads the same.

const DAY_MS = 24 * 60 * 60 * 1000;

function formatNumber(number) {
  return number.toLocaleString("en-US");
}

/** "1 call" or "2 calls". */
function countOf(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** The day of an RFC 3339 time. */
function dayOf(time) {
  return time.slice(0, 10);
}

function formatTime(time) {
  return `${dayOf(time)} ${time.slice(11, 16)}`;
}

function formatTimeWithSeconds(time) {
  return `${dayOf(time)} ${time.slice(11, 19)}`;
}

/** Cuts text for a place where it cannot wrap, such as a menu. */
function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function ruleName(policy, rule) {
  return rule === null ? policy : `${policy} / ${rule}`;
}

function machineName({ user, host }) {
  return [user, host].filter(Boolean).join("@");
}

/** Whether one of `values` holds the searched text, in any case. */
function anyContains(values, searched) {
  const wanted = searched.trim().toLowerCase();
  return wanted === "" || values.some((value) => value?.toLowerCase().includes(wanted));
}
