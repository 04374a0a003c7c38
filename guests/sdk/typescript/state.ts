/** A policy's own keys, kept between calls. Needs the `state` grant. */

import * as host from "wasmhook:policy/state@1.2.0";
import { call, int64, narrow, text } from "./errors.ts";

export type Scope = "session" | "project";

const millis = (ttlMs?: number): bigint | undefined => (ttlMs === undefined ? undefined : int64(Math.max(0, ttlMs)));

export function get(scope: Scope, key: string): string | undefined {
  return call(() => host.get(scope, text(key))) ?? undefined;
}

export function set(scope: Scope, key: string, value: string, ttlMs?: number): void {
  call(() => host.set(scope, text(key), text(value), millis(ttlMs)));
}

/** Adds atomically and gives the sum. A missing key counts as 0, and only then does `ttlMs` apply. */
export function add(scope: Scope, key: string, amount: number | bigint = 1, ttlMs?: number): number | bigint {
  return narrow(call(() => host.add(scope, text(key), int64(amount), millis(ttlMs))));
}

export function remove(scope: Scope, key: string): void {
  call(() => host.remove(scope, text(key)));
}

/** The keys that start so, in order, each with its value. */
export function entries(scope: Scope, prefix = ""): Map<string, string> {
  return new Map(call(() => host.entries(scope, text(prefix))));
}

/** Forgets all the keys that start so. */
export function clear(scope: Scope, prefix: string): void {
  call(() => host.clear(scope, text(prefix)));
}
