import type { ErrorCode, Obstacle } from "./generated/schema.js";

export interface ErrorDetails {
    /** The refused command's index in its batch, from 0. */
    readonly command?: number;
    /** The field at fault, such as "entity.material.color". */
    readonly field?: string;
    /** With `locked`, and with the `conflict` of an `expect`: whose lock or change stood in the way. */
    readonly obstacle?: Obstacle;
}

/** Every failure of this package. Programs go by `code`, and `message` is for people. */
export class DioramaError extends Error implements ErrorDetails {
    override readonly name = "DioramaError";
    readonly command?: number;
    readonly field?: string;
    readonly obstacle?: Obstacle;

    constructor(
        readonly code: ErrorCode,
        message: string,
        { command, field, obstacle }: ErrorDetails = {},
    ) {
        super(message);
        this.command = command;
        this.field = field || undefined;
        this.obstacle = obstacle;
    }
}

/** From the server's account of it. */
export function errorFrom(account: { code: ErrorCode; message: string } & ErrorDetails): DioramaError {
    return new DioramaError(account.code, account.message, account);
}

export function messageOf(error: unknown): string {
    if (!(error instanceof Error)) return String(error);
    return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}
