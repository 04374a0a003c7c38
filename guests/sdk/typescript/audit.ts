import * as host from "wasmhook:policy/audit@1.2.0";
import { call, text } from "./errors.ts";

/** Appends an `event` record. One run may emit 64 records of 16 KiB. */
export function emit(name: string, data: unknown): void {
  call(() => host.emit(text(name), JSON.stringify(data ?? null)));
}

/** A line that `explain` and `test` show. */
export function log(line: unknown): void {
  host.log(text(String(line)));
}

/** Whether `explain` or `test` will show the log, so that it is worth saying more. */
export const isExplaining = (): boolean => host.isExplaining();
