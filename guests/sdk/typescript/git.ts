/** A folder's repository and branch. Needs the `git` grant. */

import * as host from "wasmhook:policy/git@1.1.0";
import { call, text } from "./errors.ts";

export interface Repository {
  /** The top of the working tree: for a linked worktree, its own. */
  root: string;
  /** Undefined when HEAD is detached. */
  branch: string | undefined;
}

/** The repository that a folder lies in, if any. */
export function find(folder = "."): Repository | undefined {
  const found = call(() => host.find(text(folder)));
  return found ? { root: found.root, branch: found.branch ?? undefined } : undefined;
}
