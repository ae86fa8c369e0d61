// How the schemas' types lie in a buffer. tools/generate.js writes one of these for each.

export interface Field {
    readonly name: string;
    readonly slot: number;
    /** A scalar, "string", "json" for JSON text, "bigint" for a ulong that needs all of its bits, or a layout's name. */
    readonly type: string;
    readonly vector?: boolean;
    /** What it reads as when it is absent. For a table: what differs from an empty one. */
    readonly fallback?: unknown;
}

export type Layout =
    | { readonly kind: "table" | "struct"; readonly fields: readonly Field[] }
    | { readonly kind: "enum" | "union"; readonly values: readonly string[] }
    | { readonly kind: "tuple"; readonly length: number };
