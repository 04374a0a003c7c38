/** Where things are, and the files below granted roots. Needs the `files` grant. */

import * as host from "wasmhook:policy/files@1.1.0";
import { call, text } from "./errors.ts";

export type Folder = "home" | "temp" | "project" | "policy" | "cache" | "state";

/** Where the folder really is, if the user has one. */
export const locate = (folder: Folder): string | undefined => call(() => host.locate(folder)) ?? undefined;
/** Where any path really leads, through symlinks and `..`. It need not exist. */
export const resolve = (path: string): string => call(() => host.resolve(text(path)));
export const exists = (path: string): boolean => call(() => host.exists(text(path)));
/** A regular file of at most 4 MiB below a granted root. */
export const read = (path: string): Uint8Array => call(() => host.read(text(path)));

/** `read`, as UTF-8. The engine has no TextDecoder. */
export function readText(path: string): string {
  return decodeURIComponent(Array.from(read(path), (byte) => `%${byte.toString(16).padStart(2, "0")}`).join(""));
}
