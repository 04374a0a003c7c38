/** The hook's own variables. Needs each name in the `env` grant. */

import * as host from "wasmhook:policy/env@1.2.0";
import { call, text } from "./errors.ts";

/** Undefined if it is not set. wasmhook's `.env` is not read. */
export const get = (name: string): string | undefined => call(() => host.get(text(name))) ?? undefined;
