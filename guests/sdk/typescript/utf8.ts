/** The engine has no TextEncoder or TextDecoder, but its functions for URLs know UTF-8. */

import { text } from "./errors.ts";

const CHUNK = 8192;

export function encode(contents: string | Uint8Array): Uint8Array {
  if (contents instanceof Uint8Array) return contents;
  const oneCharForEachByte = unescape(encodeURIComponent(text(contents)));
  return Uint8Array.from(oneCharForEachByte, (char) => char.charCodeAt(0));
}

/** Throws on bytes that are not UTF-8. */
export function decode(bytes: Uint8Array): string {
  let oneCharForEachByte = "";
  for (let start = 0; start < bytes.length; start += CHUNK) {
    oneCharForEachByte += String.fromCharCode(...bytes.slice(start, start + CHUNK));
  }
  return decodeURIComponent(escape(oneCharForEachByte));
}

export function withoutCutCharacters(bytes: Uint8Array): Uint8Array {
  const startsCharacter = (byte: number): boolean => (byte & 0xc0) !== 0x80;
  const last = bytes.findLastIndex(startsCharacter);
  // The first byte of a longer character starts with as many 1 bits as the character has bytes.
  const lengthOfLast = Math.clz32(~((bytes[last] ?? 0) << 24));
  const end = last + lengthOfLast > bytes.length ? last : bytes.length;
  return last < 0 ? new Uint8Array() : bytes.slice(bytes.findIndex(startsCharacter), end);
}
