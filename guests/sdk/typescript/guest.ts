/** Turns a policy into the exports of policy.wit, and its exceptions into messages. */

import { text } from "./errors.ts";
import { Event, type RawEvent } from "./event.ts";
import { type Policy, Setup, Verdict } from "./policy.ts";

type RawVerdict = { tag: string; val?: string };

const kindOf = (value: unknown): string => (Array.isArray(value) ? "list" : typeof value);

function withDefaults<S extends object>(defaults: S, json: string): S {
  const given: Record<string, unknown> = JSON.parse(json);
  for (const [key, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaults, key)) {
      throw `settings.${key} is unknown; the keys are: ${Object.keys(defaults).join(", ") || "none"}`;
    }
    const model = defaults[key as keyof S];
    if (model != null && kindOf(model) !== kindOf(value)) {
      throw `settings.${key} must be a ${kindOf(model)}, not ${JSON.stringify(value)}`;
    }
  }
  return { ...defaults, ...given };
}

/** The first of these lines of the bundle that the author wrote, by the table from bundle.config.mjs. */
function place(lines: number[]): string {
  const { wasmhookPlaces = [] } = globalThis as { wasmhookPlaces?: string[] };
  const found = lines.map((line) => wasmhookPlaces[line - 1]).find(Boolean);
  return found ? ` (${found})` : "";
}

/** The bindings take a thrown string as the error, and trap on anything else. */
function reporting<T>(work: () => T): T {
  try {
    return work();
  } catch (thrown) {
    if (!(thrown instanceof Error)) throw text(String(thrown));
    const lines = [...(thrown.stack ?? "").matchAll(/:(\d+):\d+/g)].map((frame) => Number(frame[1]));
    throw text(`${thrown.name}: ${thrown.message}${place(lines)}`);
  }
}

export function guestOf<S extends object>(policy: Policy<S>) {
  return {
    describe: (settings: string): void =>
      reporting(() => void policy.describe(new Setup(), withDefaults(policy.settings, settings))),
    evaluate: (event: RawEvent, settings: string): RawVerdict =>
      reporting(() => {
        const verdict: unknown = policy.evaluate(new Event(event), withDefaults(policy.settings, settings));
        if (!(verdict instanceof Verdict)) {
          const { lineNumber = 0 } = policy.evaluate as { lineNumber?: number };
          throw `evaluate returned ${String(verdict)}, not a verdict${place([lineNumber])}`;
        }
        return verdict.kind === "pass" ? { tag: "pass" } : { tag: verdict.kind, val: verdict.reason };
      }),
  };
}
