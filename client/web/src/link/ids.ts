import type { Command } from "../commands.js";
import { DioramaError } from "../errors.js";
import type { Feature, Session } from "./session.js";

/** How many to reserve at a time. */
const refill = 2 ** 20;

function rowCount({
    parents,
    names,
    positions,
    orientations,
    scales,
}: Extract<Command, { op: "create_many" }>): number {
    const rows = (column: ArrayLike<unknown> | undefined, width: number) =>
        (column?.length ?? 0) / (column instanceof Float32Array ? width : 1);
    return Math.floor(
        Math.max(rows(parents, 1), rows(names, 1), rows(positions, 3), rows(orientations, 4), rows(scales, 3)),
    );
}

/** The ids that the server has granted, and the client has not yet minted. */
export class IdStock implements Feature {
    private ranges: { first: number; readonly end: number }[] = [];
    private refilling = false;

    constructor(private readonly session: Session) {
        session.features.add(this);
    }

    welcomed(stranger: boolean): void {
        if (stranger) this.ranges = [{ ...this.session.welcome.ids }];
    }

    mint(): number {
        const id = this.take(1);
        if (id !== undefined) return id;
        throw new DioramaError("limit_exceeded", "no more ids have been granted yet; use mintIds for this many");
    }

    async mintMany(count: number): Promise<number> {
        if (!Number.isInteger(count) || count < 1)
            throw new DioramaError("invalid_argument", `cannot mint ${count} ids`);
        for (;;) {
            const first = this.take(count);
            if (first !== undefined) return first;
            await this.reserve(Math.max(count, refill));
        }
    }

    /** Gives ids to what a command creates, so that the replica can show it under its lasting id. */
    complete(command: Command): Command {
        switch (command?.op) {
            case "create":
                return command.id === undefined ? { ...command, id: this.take(1) } : command;
            case "attach":
                return command.entity?.type && !command.entity.id
                    ? { ...command, entity: { ...command.entity, id: this.take(1) } }
                    : command;
            case "create_many": {
                const length = rowCount(command);
                const first = command.ids?.length ? undefined : this.take(length);
                return first === undefined
                    ? command
                    : { ...command, ids: Array.from({ length }, (_, row) => first + row) };
            }
            default:
                return command;
        }
    }

    private take(count: number): number | undefined {
        const range = this.ranges.find(({ first, end }) => end - first >= count);
        if (!range) return undefined;
        range.first += count;
        if (!this.refilling && this.ranges.every(({ first, end }) => end - first < refill / 4)) {
            this.refilling = true;
            // If it fails, the next id to be taken asks again.
            const done = () => (this.refilling = false);
            this.reserve(refill).then(done, done);
        }
        return range.first - count;
    }

    private reserve(count: number): Promise<void> {
        return this.session.ask(
            "question",
            (request) => ({ type: "ReserveIds", value: { request, count } }),
            "IdsReserved",
            ({ ids }) => {
                this.ranges = [...this.ranges.filter(({ first, end }) => first < end), { ...ids }];
            },
        );
    }
}
