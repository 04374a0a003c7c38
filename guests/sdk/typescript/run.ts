/** Starts the command lines that `grants.run` names. */

import * as host from "wasmhook:policy/run@1.2.0";
import { call, text } from "./errors.ts";

export interface Options {
  /** Files of the project, for `{paths}`. Those that do not exist are left out. */
  paths?: string[];
  /** For `{text}`. */
  text?: string;
  stdin?: string;
}

export interface Outcome {
  /** False if the command takes `{paths}` and got none, or if the call is not for real. */
  started: boolean;
  /** The command has `{paths}`. */
  takesPaths: boolean;
  /** Minus the signal's number, if one ended it. 0 if it was not waited for. */
  exitCode: number;
  /** The last 64 KiB of both streams, in the order in which they came. */
  output: string;
  stdout: string;
  /** `output` has lost its start. */
  truncated: boolean;
}

const optionalText = (value?: string): string | undefined => (value === undefined ? undefined : text(value));

/** Runs it, and waits. One that is missing or overruns throws, and one that exits 1 does not. */
export function command(name: string, options: Options = {}): Outcome {
  const paths = (options.paths ?? []).map(text);
  return call(() => host.command(text(name), paths, optionalText(options.text), optionalText(options.stdin)));
}
