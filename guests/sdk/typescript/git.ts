/** A folder's repository, its uncommitted work and its newest commits. Needs the `git` grant. */

import * as host from "wasmhook:policy/git@1.2.0";
import { call, text, unsigned } from "./errors.ts";

export interface Repository {
  /** The top of the working tree: for a linked worktree, its own. */
  root: string;
  /** Undefined when HEAD is detached. */
  branch: string | undefined;
}

/** What is not committed. Each path is relative to the repository's root. */
export interface Status {
  repository: Repository;
  /** Tracked files that differ from the index. */
  changed: string[];
  staged: string[];
  untracked: string[];
  /** Commits, against the branch's upstream. Undefined if it has none. */
  ahead: number | undefined;
  behind: number | undefined;
}

export interface Commit {
  id: string;
  author: string;
  time: Date;
  subject: string;
}

/** The repository that a folder lies in, if any. */
export function find(folder = "."): Repository | undefined {
  const found = call(() => host.find(text(folder)));
  return found ? toRepository(found) : undefined;
}

/** Undefined if the folder lies in no repository. Here and below, an empty one is the project. */
export function status(folder = "."): Status | undefined {
  const found = call(() => host.status(text(folder)));
  if (!found) return undefined;
  const { repository, ahead, behind } = found;
  return { ...found, repository: toRepository(repository), ahead: ahead ?? undefined, behind: behind ?? undefined };
}

/** The newest commits of HEAD, at most 1,000. */
export function commits(folder = ".", count = 10): Commit[] {
  const found = call(() => host.commits(text(folder), unsigned(count, 32)));
  return found.map((commit) => ({ ...commit, time: new Date(Number(commit.time)) }));
}

/** The patch from HEAD to the working tree, or to the index. Needs `files.read` on the paths. */
export function diff(folder = ".", paths: string[] = [], { staged = false } = {}): string {
  return call(() => host.diff(text(folder), paths.map(text), staged));
}

function toRepository({ root, branch }: host.Repository): Repository {
  return { root, branch: branch ?? undefined };
}
