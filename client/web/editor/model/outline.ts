// The rows of the outliner.
import type { SceneNode } from "../../src/index.js";

/** Two columns, since an object for each of a million rows would be slow to make. */
export interface Rows {
    readonly nodes: SceneNode[];
    readonly depths: number[];
}

/** The subtrees as a list, down to the nodes that are not open. */
export function treeRows(tops: readonly SceneNode[], isOpen: (node: SceneNode) => boolean): Rows {
    const rows: Rows = { nodes: [], depths: [] };
    const levels = [tops.values()];
    while (levels.length > 0) {
        const node = levels[levels.length - 1].next().value;
        if (!node) {
            levels.pop();
            continue;
        }
        rows.nodes.push(node);
        rows.depths.push(levels.length - 1);
        if (isOpen(node)) levels.push(node.children.values());
    }
    return rows;
}

/** The nodes whose names hold each word of the search, in any case, or whose id it is. */
export function matchingRows(tops: readonly SceneNode[], search: string): Rows {
    const words = search.toLowerCase().split(/\s+/);
    const id = Number(search);
    const nodes = treeRows(tops, () => true).nodes.filter((node) => {
        const name = node.name.toLowerCase();
        return node.id === id || words.every((word) => name.includes(word));
    });
    return { nodes, depths: nodes.map(() => 0) };
}
