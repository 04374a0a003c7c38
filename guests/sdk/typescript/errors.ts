/// <reference path="./host.d.ts" />

/** A lookup failed. Unless it is caught, the policy fails and its `on_failure` decides. */
export class HostError extends Error {
  override name = "HostError";
}

/** The host refused a request, for lack of a grant or as unsafe SQL. */
export class Denied extends HostError {
  override name = "Denied";
}

/** Calls the host, and throws its failure as an ordinary error. */
export function call<T>(request: () => T): T {
  try {
    return request();
  } catch (thrown) {
    const failure = (thrown as { payload?: string | { tag: string; val: string } }).payload;
    if (failure === undefined) throw thrown;
    if (typeof failure === "string") throw new HostError(failure);
    throw failure.tag === "denied" ? new Denied(`denied: ${failure.val}`) : new HostError(failure.val);
  }
}

/** The bindings would wrap a larger integer in silence. */
export function int64(value: number | bigint): bigint {
  const fits = typeof value === "bigint" ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
  if (!fits) throw new RangeError(`the integer ${value} does not fit exactly in 64 signed bits`);
  return BigInt(value);
}

/** The same for a count or an offset. */
export function unsigned(value: number, bits: number): number {
  if (!Number.isSafeInteger(value) || value < 0 || value >= 2 ** bits) {
    throw new RangeError(`${value} does not fit in ${bits} unsigned bits`);
  }
  return value;
}

/** A number where that is exact, else a bigint. */
export function narrow(value: number | bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : BigInt(value);
}

/** The bindings trap on anything but text, and on half a character, as `slice` can leave. */
export function text(value: string): string {
  if (typeof value !== "string") throw new TypeError(`expected a string, not ${typeof value}`);
  return value.toWellFormed();
}
