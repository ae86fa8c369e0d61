// What the editor says to people.
import { DioramaError, type HistoryEntry, type Obstacle, type Replica } from "../../src/index.js";

export function counted(count: number, noun: string): string {
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function nameOf(node: { readonly id: number; readonly name: string }): string {
    return node.name || `Node ${node.id}`;
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

function quoted(id: number, replica?: Replica): string {
    const node = replica?.find(id);
    return id === 0 ? "the whole scene" : node ? `“${nameOf(node)}”` : "a node";
}

/** Why something failed, as a sentence. */
export function explain(error: unknown, replica?: Replica): string {
    const message = capitalised(error instanceof Error ? error.message : String(error)).replace(/\.?$/, ".");
    if (!(error instanceof DioramaError)) return message;
    switch (error.code) {
        case "locked":
            return error.obstacle
                ? `${error.obstacle.user} has locked ${quoted(error.obstacle.node, replica)}.`
                : message;
        case "cycle":
            return "A node cannot go inside itself, or inside one of its own children.";
        case "singular_transform":
            return "A parent has a scale of zero, so there is no way to keep the node where it is.";
        case "unauthorized":
            return "The server does not accept this token. It may have been revoked.";
        case "expired":
            return "The connection was down for too long to tell whether it worked. Check the scene.";
        default:
            return message;
    }
}

/** What an undo or a redo left alone. */
export function explainSkipped(skipped: readonly Obstacle[], replica: Replica): string {
    const [{ node, property, user }] = skipped;
    const part = property.replace(/^entities\..*/, "contents").replaceAll("_", " ");
    const what = part && part !== "children" ? `the ${part} of ${quoted(node, replica)}` : quoted(node, replica);
    const rest = skipped.length > 1 ? ` (and ${skipped.length - 1} more)` : "";
    return `Left ${what} alone${rest}, because ${user || "the scene"} has changed it since.`;
}

const deedsOfOps: [RegExp, string][] = [
    [/^undo/, "Undid a change to"],
    [/^redo/, "Redid a change to"],
    [/^restore/, "Restored"],
    [/^import/, "Imported"],
    [/^(create|ensure)/, "Added"],
    [/^clone/, "Duplicated"],
    [/^destroy/, "Deleted"],
    [/^reparent/, "Reparented"],
];
const deedsOfFields: Record<string, string> = {
    position: "Moved",
    orientation: "Rotated",
    scale: "Scaled",
    name: "Renamed",
};

export function describeEntry({ kind, summary, nodes, node_count, fields }: HistoryEntry, replica: Replica): string {
    if (kind === "motion") return node_count > 0 ? `Motion of ${counted(node_count, "node")}` : "Time passed";
    if (node_count === 0) return summary === "set_clock" ? "Set the clock" : capitalised(summary.replaceAll("_", " "));
    const deed = deedsOfOps.find(([op]) => op.test(summary))?.[1] ?? (fields.length === 1 && deedsOfFields[fields[0]]);
    return `${deed || "Changed"} ${node_count === 1 ? quoted(nodes[0], replica) : counted(node_count, "node")}`;
}

export function authorOf({ kind, author }: Pick<HistoryEntry, "kind" | "author">): string {
    return kind === "motion" ? "The scene" : author || "An unnamed user";
}

/** The time alone for today, and else the date too. */
export function describeTime(iso: string): string {
    const time = new Date(iso);
    const today = time.toDateString() === new Date().toDateString();
    return time.toLocaleString(undefined, today ? { timeStyle: "medium" } : { dateStyle: "short", timeStyle: "short" });
}
