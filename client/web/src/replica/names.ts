// Finding nodes by name and by path.
import { DioramaError } from "../errors.js";
import type { Node } from "./node.js";

function splitPath(path: string): string[] {
    const steps = path.match(/\/(?:\\[/\\]|[^/])*/g) ?? [];
    const names = steps.map((step) => step.slice(1).replace(/\\([/\\])/g, "$1"));
    if (names.at(-1) === "") names.pop();
    if (names.includes(""))
        throw new DioramaError("invalid_argument", `the path ${JSON.stringify(path)} has an empty name`);
    return names;
}

export class NameIndex {
    private readonly named = new Map<string, Set<Node>>();

    constructor(nodes: Iterable<Node>) {
        for (const node of nodes) this.add(node);
    }

    add(node: Node): void {
        if (node.name !== "") this.named.set(node.name, (this.named.get(node.name) ?? new Set<Node>()).add(node));
    }

    remove(node: Node): void {
        const nodes = this.named.get(node.name);
        if (nodes?.delete(node) && nodes.size === 0) this.named.delete(node.name);
    }

    find(root: Node, nameOrPath: string): Node | undefined {
        const descend = (nodes: Node[], name: string) => nodes.flatMap((node) => this.childrenNamed(node, name));
        const [found, other] = nameOrPath.startsWith("/")
            ? splitPath(nameOrPath).reduce(descend, [root])
            : (this.named.get(nameOrPath) ?? []);
        if (other) throw new DioramaError("ambiguous_name", `${JSON.stringify(nameOrPath)} fits several nodes`);
        return found;
    }

    private childrenNamed(parent: Node, name: string): Node[] {
        const namesakes = this.named.get(name);
        if (!namesakes || !parent.below) return [];
        const fewer = namesakes.size < parent.below.size ? namesakes : parent.below;
        return [...fewer].filter((node) => node.parent === parent && node.name === name);
    }
}
