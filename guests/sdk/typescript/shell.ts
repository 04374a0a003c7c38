/** What a Bash line would do, as the built-in guards see it. Needs no grant. */

import * as host from "wasmhook:policy/shell@1.2.0";
import { call, text } from "./errors.ts";

/** An argument after expansion, and without its quotes. */
export interface Word {
  /** With `…` for each part that cannot be known before the line runs. */
  text: string;
  known: boolean;
}

export interface Touch {
  /** Absolute, where its start is known. Globs stay as written. */
  path: Word;
  access: "read" | "write" | "delete";
  recursive: boolean;
}

export interface Command {
  /** Without its folder. */
  program: string;
  args: Word[];
  cwd: string | undefined;
  /** The variables that the line exports to it. */
  env: Map<string, Word>;
  /** It runs on another machine, or in a container. */
  remote: boolean;
  files: Touch[];
}

export interface Script {
  /** Those of every branch, in order. A wrapper such as `sudo` comes before what it runs. */
  commands: Command[];
  /** Why they may not be all: the line is not valid Bash, or is past a limit. */
  unparsed: string | undefined;
}

/** Reads a line that starts in the event's working directory. */
export const parse = (line: string): Script => read(line, undefined);

/** The same, with only the commands that match a pattern such as `git commit`, as in a rule's `command`. */
export const find = (line: string, pattern: string): Script => read(line, text(pattern));

function read(line: string, pattern: string | undefined): Script {
  const { commands, unparsed } = call(() => host.parse(text(line), pattern));
  return {
    commands: commands.map((command) => ({ ...command, cwd: command.cwd ?? undefined, env: new Map(command.env) })),
    unparsed: unparsed ?? undefined,
  };
}
