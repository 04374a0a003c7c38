/** Where things are, and the files below granted roots. Needs the `files` grant. */

import * as host from "wasmhook:policy/files@1.2.0";
import { call, text, unsigned } from "./errors.ts";
import * as utf8 from "./utf8.ts";

export type Folder = "home" | "temp" | "project" | "policy" | "cache" | "state";

export interface Entry {
  /** Without its folder. */
  name: string;
  kind: "file" | "folder" | "link" | "other";
  size: number;
  modified: Date;
}

/** Where the folder really is, if the user has one. */
export const locate = (folder: Folder): string | undefined => call(() => host.locate(folder)) ?? undefined;
/** Where any path really leads, through symlinks and `..`. It need not exist. */
export const resolve = (path: string): string => call(() => host.resolve(text(path)));
export const exists = (path: string): boolean => call(() => host.exists(text(path)));
/** A regular file of at most 4 MiB below a granted root. */
export const read = (path: string): Uint8Array => call(() => host.read(text(path)));

/** `read`, as UTF-8. */
export const readText = (path: string): string => utf8.decode(read(path));

/** Up to `length` bytes, at most 4 MiB, of a file of any size. */
export function readRange(path: string, offset: number, length: number): Uint8Array {
  return call(() => host.readRange(text(path), BigInt(unsigned(offset, 53)), unsigned(length, 32)));
}

/** The same as UTF-8, less any character that the range has cut in two. */
export function readTextRange(path: string, offset: number, length: number): string {
  return utf8.decode(utf8.withoutCutCharacters(readRange(path, offset, length)));
}

/** What the path leads to, if anything. */
export function stat(path: string): Entry | undefined {
  const found = call(() => host.stat(text(path)));
  return found ? toEntry(found) : undefined;
}

/** A folder's entries in order of name, at most 10,000. Links are not followed. */
export const entries = (folder: string): Entry[] => call(() => host.entries(text(folder))).map(toEntry);

/** Replaces a file below a root of `files.write`. Missing folders are made. */
export function write(path: string, contents: string | Uint8Array): void {
  call(() => host.write(text(path), utf8.encode(contents)));
}

export function append(path: string, contents: string | Uint8Array): void {
  call(() => host.append(text(path), utf8.encode(contents)));
}

/** Removes a file, a link or an empty folder below such a root, if it exists. */
export const remove = (path: string): void => call(() => host.remove(text(path)));

function toEntry({ name, kind, size, modified }: host.Entry): Entry {
  return { name, kind, size: Number(size), modified: new Date(Number(modified)) };
}
