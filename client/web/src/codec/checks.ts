// Refusals of a caller's values, worded as the server words them for JSON.
import { DioramaError } from "../errors.js";

/** A value that cannot be written. Its path grows as it passes up through the tables and lists that hold it. */
export class Misfit extends Error {
    readonly path: (string | number)[] = [];

    constructor(problem: string, field?: string) {
        super(problem);
        if (field !== undefined) this.path.push(field);
    }

    toRefusal(): DioramaError {
        const inBatch = this.path.findIndex((step, at) => step === "commands" && at + 1 < this.path.length);
        const steps = this.path.slice(inBatch < 0 ? 0 : inBatch + 2);
        const field = steps
            .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
            .join("")
            .replace(/^\./, "");
        const command = inBatch < 0 ? undefined : (this.path[inBatch + 1] as number);
        return new DioramaError("invalid_argument", field ? `${field}: ${this.message}` : this.message, {
            command,
            field,
        });
    }
}

/** Rethrows, with one more step at the front of a misfit's path. */
export function within(step: string | number, error: unknown): never {
    if (error instanceof Misfit) error.path.unshift(step);
    throw error;
}

export function mustBe(wanted: string, found: unknown, field?: string): never {
    let shown = typeof found === "string" ? JSON.stringify(found.slice(0, 60)) : "an object";
    if (isList(found)) shown = `an array of ${found.length}`;
    else if (typeof found !== "string" && !isObject(found)) shown = String(found);
    throw new Misfit(`must be ${wanted}, not ${shown}`, field);
}

export function isList(value: unknown): value is ArrayLike<unknown> {
    return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

export function isObject(value: unknown): value is Record<string, unknown> {
    return typeof value === "object" && value !== null && !isList(value);
}

export function objectOf(value: unknown): Record<string, unknown> {
    return isObject(value) ? value : mustBe("an object", value);
}

export function float(value: unknown): number {
    return typeof value === "number" && Number.isFinite(Math.fround(value))
        ? value
        : mustBe("a finite 32-bit float", value);
}

export function whole(value: unknown, min: number, max: number): number {
    const fits = typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
    return fits ? value : mustBe(`a whole number from ${min} to ${max}`, value);
}

export function choice(value: unknown, names: readonly string[], field?: string): number {
    const index = names.indexOf(value as string);
    return index >= 0 ? index : mustBe(`one of ${names.join(", ")}`, value, field);
}

export function jsonText(value: unknown): string {
    try {
        const text = JSON.stringify(value, (_, inner: unknown) => {
            // It would silently become null, which in metadata removes the key.
            if (typeof inner === "number" && !Number.isFinite(inner)) throw new RangeError();
            return inner;
        });
        if (text !== undefined) return text;
    } catch {
        // It is refused below.
    }
    throw new Misfit("must be a value that JSON can hold");
}
