/** Requests below the endpoints that `grants.http` names. Their secrets stay in the host. */

import * as host from "wasmhook:policy/http@1.2.0";
import { call, HostError, text } from "./errors.ts";
import type { Json } from "./event.ts";
import * as utf8 from "./utf8.ts";

export interface Options {
  body?: string | Uint8Array;
  headers?: { accept?: string; "content-type"?: string };
  /** Gives the response whatever its status. */
  anyStatus?: boolean;
}

export interface Response {
  /** False if the call is not for real, as under `explain`. The status is then 0. */
  sent: boolean;
  status: number;
  /** Each name is in lower case. */
  headers: Map<string, string>;
  body: Uint8Array;
  text(): string;
  /** Null if the request was not sent. */
  json(): Json;
}

/** Percent-encodes a value for a path or a query. */
export const encode = (value: string | number | bigint): string => encodeURIComponent(text(String(value)));

export function get(endpoint: string, path: string, options: Options = {}): Response {
  return request("GET", endpoint, path, options);
}

/** Sends `body` as JSON. */
export function post(endpoint: string, path: string, body: Json, options: Options = {}): Response {
  const headers = { "content-type": "application/json", ...options.headers };
  return request("POST", endpoint, path, { ...options, headers, body: JSON.stringify(body) });
}

/** Any status but 2xx, 404 and 410 throws, so that an outage is never taken for "not found". */
export function request(method: string, endpoint: string, path: string, options: Options = {}): Response {
  const outgoing = {
    endpoint: text(endpoint),
    method: text(method),
    path: text(path),
    headers: Object.entries(options.headers ?? {}).map(([name, value]): [string, string] => [text(name), text(value)]),
    body: utf8.encode(options.body ?? ""),
  };
  const { sent, status, headers, body } = call(() => host.send(outgoing));
  const isAnAnswer = (status >= 200 && status < 300) || status === 404 || status === 410;
  if (sent && !isAnAnswer && !options.anyStatus) {
    throw new HostError(`${method} ${endpoint}/${path}: the server answered ${status}`);
  }
  const bodyText = (): string => utf8.decode(body).replace(/^\ufeff/, "");
  const json = (): Json => (sent ? JSON.parse(bodyText()) : null);
  return { sent, status, headers: new Map(headers), body, text: bodyText, json };
}
