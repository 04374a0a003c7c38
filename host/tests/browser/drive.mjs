// Opens a report in Chromium, uses it as a person would, and prints what it saw as one JSON object.
// It asserts nothing: the test that runs it does.
//
// Usage: node drive.mjs FILE [SEARCH_TEXT]

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

const require = createRequire(import.meta.url);
const { chromium } = require("../../../.tools/node_modules/playwright-core");

const SECTIONS = ["summary", "days", "rules", "overrides", "observed", "machines", "calls", "changes"];
const LAPTOP = { width: 1280, height: 800 };
const PHONE = { width: 360, height: 740 };
const MOST_TAB_PRESSES = 500;
const QUIET_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium() {
  if (process.env.CHROMIUM) return process.env.CHROMIUM;
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = folders.map((folder) => join(folder, "chromium")).find((path) => existsSync(path));
  if (!found) throw new Error("There is no chromium on PATH. Install it, or set CHROMIUM to its path.");
  return found;
}

/** Collects what a self-contained page should never cause. The lists grow for as long as the page is open. */
async function watch(page, url) {
  const seen = { errors: [], requests: [], dialogs: [] };
  page.on("pageerror", (error) => seen.errors.push(String(error)));
  page.on("console", (message) => {
    if (message.type() === "error") seen.errors.push(message.text());
  });
  page.on("request", (request) => {
    if (request.url() !== url) seen.requests.push(request.url());
  });
  page.on("dialog", (dialog) => {
    seen.dialogs.push(dialog.message());
    return dialog.dismiss();
  });
  // A request is noted above, but must not leave the machine.
  await page.route("**/*", (route) => (route.request().url() === url ? route.continue() : route.abort()));
  await page.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => {
      console.error(`CSP violation: ${event.violatedDirective} ${event.blockedURI}`);
    });
  });
  return seen;
}

/** Waits for two frames, since the chart and the content of a disclosure are built just after the event. */
function settle(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

async function openDisclosures(page) {
  for (const summary of await page.$$("#days summary, #machines summary")) {
    await summary.focus();
    await page.keyboard.press("Enter");
  }
  await settle(page);
}

async function sectionTexts(page) {
  const texts = {};
  for (const id of SECTIONS) {
    const [text = ""] = await page.locator(`#${id}`).allInnerTexts();
    texts[id] = text;
  }
  return texts;
}

/** The calls that are rendered. The text has the count of matches but not the menus, which name every user and rule. */
async function shownCalls(page) {
  return { count: await page.locator(".call").count(), text: await page.locator("#call-results").innerText() };
}

async function tabToSearchBox(page) {
  for (let presses = 0; presses < MOST_TAB_PRESSES; presses++) {
    await page.keyboard.press("Tab");
    if (await page.evaluate(() => document.activeElement.id === "search")) return;
  }
  throw new Error(`${MOST_TAB_PRESSES} presses of Tab did not reach the search box.`);
}

/** Searches, then filters, and leaves the calls as they were. */
async function useFilters(page, searchText) {
  if ((await page.locator("#search").count()) === 0) return { searched: null, filtered: null };

  await tabToSearchBox(page);
  await page.keyboard.type(searchText);
  const searched = await shownCalls(page);

  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.press("Backspace");
  await page.selectOption("#filter-outcome", { label: "Refused" });
  const filtered = await shownCalls(page);

  await page.selectOption("#filter-outcome", { label: "All" });
  return { searched, filtered };
}

async function overflowsOnPhone(page) {
  await page.setViewportSize(PHONE);
  await settle(page);
  return page.evaluate(() => document.documentElement.scrollWidth > document.documentElement.clientWidth);
}

async function backgroundIn(page, colorScheme) {
  await page.emulateMedia({ colorScheme });
  return page.evaluate(() => getComputedStyle(document.body).backgroundColor);
}

async function observe(page, url, searchText) {
  const seen = await watch(page, url);
  await page.goto(url);
  await settle(page);
  const openedInMs = await page.evaluate(() => Math.round(performance.now()));

  const bars = await page.locator("#days .bar").count();
  const listedCalls = await page.locator(".call").count();
  // This comes before anything else takes the focus, so that Tab starts from the top of the page.
  const { searched, filtered } = await useFilters(page, searchText);
  await openDisclosures(page);
  const text = await sectionTexts(page);
  const scripts = await page.locator("script").count();
  const images = await page.locator("img, image").count();
  const overflows = await overflowsOnPhone(page);
  const backgrounds = { light: await backgroundIn(page, "light"), dark: await backgroundIn(page, "dark") };
  return { ...seen, openedInMs, scripts, images, text, bars, listedCalls, searched, filtered, overflows, backgrounds };
}

const [file, searchText = ""] = process.argv.slice(2);
if (!file) {
  console.error("Usage: node drive.mjs FILE [SEARCH_TEXT]");
  process.exit(2);
}

const browser = await chromium.launch({ executablePath: findChromium(), args: QUIET_FLAGS });
try {
  const page = await browser.newPage({ viewport: LAPTOP });
  console.log(JSON.stringify(await observe(page, pathToFileURL(file).href, searchText)));
} finally {
  await browser.close();
}
