/** SQL on the granted databases, with `?` placeholders. A failure throws `HostError`. */

import * as host from "wasmhook:policy/db@1.2.0";
import { call, int64, narrow, text } from "./errors.ts";

/** An integer is a bigint only beyond 2^53. Decimals and dates come back as exact text. */
export type Value = null | number | bigint | string | Uint8Array;
export type Param = Value | boolean;
/** Each row by column name. `truncated` says that more rows matched than `maxRows`. */
export type Rows = Record<string, Value>[] & { truncated: boolean };

export interface Options {
  /** For a policy that is granted several. */
  database?: string;
  /** 100 unless given, and at most 10,000. */
  maxRows?: number;
}

/** Runs a SELECT. */
export function query(sql: string, params: Param[] = [], options: Options = {}): Rows {
  const { columns, rows, truncated } = select(sql, params, options);
  const named = rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, native(row[index])])));
  return Object.assign(named, { truncated });
}

/** The first column of the first row, or null if there is no row. */
export function value(sql: string, params: Param[] = [], options: Options = {}): Value {
  return native(select(sql, params, options).rows[0]?.[0]);
}

/** Runs a statement that the grant lists word for word, and gives the number of rows affected. */
export function execute(sql: string, params: Param[] = [], { database }: Options = {}): number {
  return Number(call(() => host.execute({ statement: text(sql), params: params.map(raw), database })).affectedRows);
}

function select(sql: string, params: Param[], { database, maxRows = 100 }: Options): host.Found {
  if (maxRows >>> 0 !== maxRows) throw new RangeError(`maxRows cannot be ${maxRows}`);
  return call(() => host.query({ query: text(sql), params: params.map(raw), database, maxRows }));
}

function raw(param: Param): host.Value {
  if (param === null) return { tag: "null" };
  if (typeof param === "string") return { tag: "text", val: text(param) };
  if (param instanceof Uint8Array) return { tag: "blob", val: param };
  if (typeof param === "number" && !Number.isInteger(param)) return { tag: "real", val: param };
  if (typeof param === "boolean") return { tag: "integer", val: param ? 1n : 0n };
  if (typeof param === "number" || typeof param === "bigint") return { tag: "integer", val: int64(param) };
  throw new TypeError(`${typeof param} cannot be a query parameter`);
}

function native(cell: host.Value | undefined): Value {
  return cell?.tag === "integer" ? narrow(cell.val as bigint) : (cell?.val ?? null);
}
