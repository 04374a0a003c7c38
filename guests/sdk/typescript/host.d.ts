// The raw imports of policy.wit, which only the SDK uses. A failed call throws.

declare module "wasmhook:policy/setup@1.1.0" {
  export function summary(text: string): void;
  export function on(event: string, tools: string[]): void;
  export function needsTable(database: string | undefined, table: string): void;
  export function needsGrant(name: string): void;
}

declare module "wasmhook:policy/reply@1.1.0" {
  export function rule(name: string): void;
  export function addContext(text: string): void;
  export function notify(text: string): void;
  export function rewriteInput(json: string): void;
}

declare module "wasmhook:policy/audit@1.1.0" {
  export function emit(name: string, data: string): void;
  export function log(line: string): void;
}

declare module "wasmhook:policy/db@1.1.0" {
  export type Value = { tag: string; val?: bigint | number | string | Uint8Array };
  type Request = { params: Value[]; database: string | undefined };
  export type Found = { columns: string[]; rows: Value[][]; truncated: boolean };
  export function query(request: Request & { query: string; maxRows: number }): Found;
  export function execute(request: Request & { statement: string }): { affectedRows: bigint | number };
}

declare module "wasmhook:policy/files@1.1.0" {
  export function locate(folder: string): string | undefined | null;
  export function resolve(path: string): string;
  export function exists(path: string): boolean;
  export function read(path: string): Uint8Array;
}

declare module "wasmhook:policy/git@1.1.0" {
  export function find(folder: string): { root: string; branch?: string | null } | undefined | null;
}

declare module "wasmhook:policy/state@1.1.0" {
  export function get(scope: string, key: string): string | undefined | null;
  export function set(scope: string, key: string, value: string, ttlMs: bigint | undefined): void;
  export function add(scope: string, key: string, amount: bigint, ttlMs: bigint | undefined): bigint | number;
  export function remove(scope: string, key: string): void;
}
