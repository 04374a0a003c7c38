// Groups the counts of each day into the periods that the chart shows, and gives the same numbers as a table.

/** As many bars as can be told apart on a phone. */
const MOST_BARS = 62;

/** Days that lie further than this from the rest are taken to come from a wrong clock. */
const LONGEST_GAP_DAYS = 366;

/**
 * From finest to coarsest. `start` moves a date back to the start of its period, and `advance` on to the next period.
 * `labelLength` is how much of YYYY-MM-DD names a period.
 */
const UNITS = [
  {
    name: "day",
    title: "Day",
    labelLength: 10,
    axisFormat: { month: "short", day: "numeric" },
    start: () => {},
    advance: (date) => date.setUTCDate(date.getUTCDate() + 1),
  },
  {
    name: "week",
    title: "Week from",
    labelLength: 10,
    axisFormat: { month: "short", day: "numeric" },
    start: (date) => date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7)),
    advance: (date) => date.setUTCDate(date.getUTCDate() + 7),
  },
  {
    name: "month",
    title: "Month",
    labelLength: 7,
    axisFormat: { month: "short", year: "numeric" },
    start: (date) => date.setUTCDate(1),
    advance: (date) => date.setUTCMonth(date.getUTCMonth() + 1),
  },
  {
    name: "year",
    title: "Year",
    labelLength: 4,
    axisFormat: { year: "numeric" },
    start: (date) => date.setUTCMonth(0, 1),
    advance: (date) => date.setUTCFullYear(date.getUTCFullYear() + 1),
  },
];

function daysContent(report) {
  const days = report.days.map((day) => ({ ...day, label: day.day, time: Date.parse(day.day) }));
  if (!days.some((day) => totalOf(day) > 0)) {
    return [note("No call was refused or asked about, and no policy failed.")];
  }

  const charted = new Set(longestRun(days, Date.parse(report.created)));
  const strays = days.filter((day) => !charted.has(day));
  const { unit, periods } = groupDays([...charted], report);
  return [
    unit.name === "day" ? null : note(`The period is long, so the days are grouped by ${unit.name}.`),
    periods.length === 0 ? null : barChart(periods, unit),
    strays.length === 0 ? null : straysNote(strays.length),
    disclosure("Show the numbers as a table", () => periodsTable([...periods, ...strays], unit)),
  ];
}

/** The largest run of days with no long gap in it, and not far in the future. Of two that are equal, the later. */
function longestRun(days, now) {
  const longestGap = LONGEST_GAP_DAYS * DAY_MS;
  let longest = [];
  let run = [];
  for (const day of days) {
    if (Number.isNaN(day.time) || day.time > now + longestGap) continue;
    if (run.length > 0 && day.time - run.at(-1).time > longestGap) run = [];
    run.push(day);
    if (run.length >= longest.length) longest = run;
  }
  return longest;
}

/** Sums the days in the finest unit that fits the chart. A period with no calls is there too, with zeros. */
function groupDays(days, report) {
  if (days.length === 0) return { unit: UNITS[0], periods: [] };
  const [first, last] = chartedRange(days, report);
  const unit = UNITS.find((each) => emptyPeriods(each, first, last).length <= MOST_BARS) ?? UNITS.at(-1);
  const periods = emptyPeriods(unit, first, last);
  for (const day of days) {
    const period = periods.findLast((each) => each.time <= day.time);
    for (const { key } of SERIES) period[key] += day[key];
  }
  return { unit, periods };
}

/** The report's own period if that fits day by day, so that quiet days at its ends show. Otherwise that of the days. */
function chartedRange(days, { since, until, created }) {
  const first = days[0].time;
  const last = days.at(-1).time;
  if (since === null) return [first, last];
  const start = Math.min(first, Date.parse(since));
  // A period that ends at midnight holds nothing of the day that begins then.
  const end = Math.max(last, Date.parse(until ?? created) - 1);
  return end - start < (MOST_BARS - 1) * DAY_MS ? [start, end] : [first, last];
}

function emptyPeriods(unit, first, last) {
  const date = new Date(first);
  date.setUTCHours(0, 0, 0, 0);
  unit.start(date);
  const periods = [];
  while (date.getTime() <= last) {
    const label = date.toISOString().slice(0, unit.labelLength);
    periods.push({ label, time: date.getTime(), refused: 0, asked: 0, failed: 0 });
    unit.advance(date);
  }
  return periods;
}

function straysNote(count) {
  const text = `The chart leaves out ${countOf(count, "day")} dated far from the rest. See the end of the table.`;
  return element("p", { class: "notice" }, text);
}

function periodsTable(periods, unit) {
  const counts = SERIES.map(({ key, title }) => ({ title, number: (period) => period[key] }));
  const columns = [{ title: unit.title, text: (period) => period.label }, ...counts];
  return table({ label: `Calls by ${unit.name}`, columns, rows: periods });
}
