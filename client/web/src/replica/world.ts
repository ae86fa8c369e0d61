// World values. They follow protocol/model, and round to 32 bits where it does, so that they equal the server's.
import {
    affineOf,
    chain,
    columnLengths,
    determinant,
    diagonal,
    identity,
    isSingular,
    matrixOf,
    numbersOf,
    product,
    transformPoint,
    type Affine,
    type Mat3,
} from "../math/matrix.js";
import { nearestRotation, nearestRotationOr } from "../math/rotation.js";
import { add, compose, noRotation, rounded, scaled, times, unit } from "../math/vector.js";
import type { Quat, Vec3 } from "../values.js";
import type { Node, NodeState } from "./node.js";
import { anchorPoint, anchorShift, innerMatrix, isShaped, turn2d } from "./shaping.js";

export interface WorldParts {
    readonly orientation: Quat;
    readonly scale: Vec3;
}

export interface World {
    /** Sixteen numbers, which are overwritten in place. */
    matrix: number[];
    /** A bit for each axis whose world scale is negative. */
    mirrored: number;
    /** Only the root and "components" nodes have them without working them out. */
    parts: WorldParts | undefined;
}

const f = Math.fround;
const rootWorld: World = {
    matrix: numbersOf({ linear: identity, offset: [0, 0, 0] }),
    mirrored: 0,
    parts: { orientation: noRotation, scale: Object.freeze([1, 1, 1] as const) },
};

const mirroredBy = (scale: Vec3) => (scale[0] < 0 ? 1 : 0) | (scale[1] < 0 ? 2 : 0) | (scale[2] < 0 ? 4 : 0);
export const signsOf = (mirrored: number): Vec3 => [
    mirrored & 1 ? -1 : 1,
    mirrored & 2 ? -1 : 1,
    mirrored & 4 ? -1 : 1,
];

/** out = above · T · R · S, with each operation in 32 bits and in the order of the server's kernel. */
function plainMatrix(above: number[], { position, orientation, scale }: NodeState, out: number[]): void {
    const x = orientation[0],
        y = orientation[1],
        z = orientation[2],
        w = orientation[3];
    const xx = f(2 * x * x),
        yy = f(2 * y * y),
        zz = f(2 * z * z);
    const xy = f(2 * x * y),
        xz = f(2 * x * z),
        yz = f(2 * y * z);
    const xw = f(2 * x * w),
        yw = f(2 * y * w),
        zw = f(2 * z * w);
    // Adding 0 turns -0 into 0, as the kernel's sum with the identity does.
    column(above, f(1 - f(yy + zz)), 0 + f(xy + zw), 0 + f(xz - yw), scale[0], out, 0);
    column(above, 0 + f(xy - zw), f(1 - f(xx + zz)), 0 + f(xw + yz), scale[1], out, 4);
    column(above, 0 + f(yw + xz), 0 + f(yz - xw), f(1 - f(xx + yy)), scale[2], out, 8);
    column(above, position[0], position[1], position[2], 1, out, 12);
}

function column(above: number[], x: number, y: number, z: number, scale: number, out: number[], at: number): void {
    for (let row = 0; row < 3; ++row) {
        const first = f(f(above[row] * f(x * scale)) + f(above[4 + row] * f(y * scale)));
        out[at + row] = f(first + f(f(above[8 + row] * f(z * scale)) + (at === 12 ? above[12 + row] : 0)));
    }
}

function componentsWorld(node: Node, parent: Node): World {
    const { attributes, position, ...own } = node.state;
    const above = worldParts(parent);
    const orientation = attributes.inherit_orientation
        ? unit(compose(above.orientation, own.orientation))
        : own.orientation;
    const scale = attributes.inherit_scale ? rounded(times(above.scale, own.scale)) : own.scale;
    const linear = product(matrixOf(orientation), diagonal(scale));
    return {
        matrix: rounded(numbersOf({ linear, offset: transformPoint(parentFrame(node), position) })),
        mirrored: mirroredBy(scale),
        parts: { orientation: rounded(orientation), scale },
    };
}

function shapedWorld(node: Node, parent: Node): World {
    const { attributes, position, orientation, scale } = node.state;
    const turn = turn2d(attributes);
    const inner = innerMatrix(attributes);
    const local = {
        linear: product(matrixOf(orientation), turn, diagonal(scale)),
        offset: add(position, anchorShift(attributes)),
    };
    const pivoted = chain(inner, { linear: identity, offset: scaled(anchorPoint(attributes), -1) });

    let mirrored = worldOf(parent).mirrored ^ mirroredBy(scale);
    for (const factor of [
        attributes.pre_matrix ? affineOf(attributes.pre_matrix).linear : identity,
        turn,
        inner.linear,
    ]) {
        if (!isSingular(factor) && determinant(factor) < 0) mirrored ^= 1;
    }
    return { matrix: rounded(numbersOf(chain(parentFrame(node), local, pivoted))), mirrored, parts: undefined };
}

/** The parent's values must be current. */
function compute(node: Node): void {
    const { state } = node;
    const { parent, attributes } = state;
    if (!parent) {
        node.cachedWorld = rootWorld;
    } else if (isShaped(attributes)) {
        node.cachedWorld = (attributes.compose === "components" ? componentsWorld : shapedWorld)(node, parent);
    } else {
        const above = worldOf(parent);
        const world = (node.cachedWorld ??= { ...rootWorld, matrix: rootWorld.matrix.slice() });
        plainMatrix(above.matrix, state, world.matrix);
        world.mirrored = above.mirrored ^ mirroredBy(state.scale);
        world.parts = undefined;
    }
    node.stale = false;
}

/** Brings a node up to date, after whichever of its ancestors are not. */
export function worldOf(node: Node): World {
    if (node.stale) {
        if (node.state.parent?.stale) {
            const ancestors = [];
            for (let above: Node | null = node.state.parent; above?.stale; above = above.state.parent)
                ancestors.push(above);
            ancestors.reverse().forEach(compute);
        }
        compute(node);
    }
    return node.cachedWorld ?? rootWorld;
}

/** Every descendant of a stale node is stale, so the walk can stop at one. */
export function markStale(top: Node): void {
    if (top.stale) return;
    top.stale = true;
    if (!top.below) return;
    for (let stack = [top], node; (node = stack.pop());) {
        for (const child of node.below ?? []) {
            if (!child.stale && child.below) stack.push(child);
            child.stale = true;
        }
    }
}

/** The frame that a node's position is in: its parent's matrix, times its own pre_matrix. */
export function parentFrame({ state: { parent, attributes } }: Node): Affine {
    const above = affineOf((parent ? worldOf(parent) : rootWorld).matrix);
    return attributes.pre_matrix ? chain(above, affineOf(attributes.pre_matrix)) : above;
}

export function worldPosition(node: Node): Vec3 {
    if (isShaped(node.state.attributes)) return rounded(transformPoint(parentFrame(node), node.state.position));
    return affineOf(worldOf(node).matrix).offset;
}

function unmirrored({ matrix, mirrored }: World): Mat3 {
    return product(affineOf(matrix).linear, diagonal(signsOf(mirrored)));
}

/** What the orientation would be with no scale on the node itself. */
function unscaledOrientation({ state: { parent, orientation, attributes } }: Node): Quat {
    if (!parent) return noRotation;
    const world = worldOf(parent);
    const above = world.parts?.orientation ?? nearestRotationOr(unmirrored(world), () => parent.orientation);
    const inner = product(turn2d(attributes), innerMatrix(attributes).linear);
    const turn = determinant(inner) > 0 ? nearestRotation(inner) : undefined;
    return compose(compose(above, orientation), turn ?? noRotation);
}

export function worldParts(node: Node): WorldParts {
    const world = worldOf(node);
    if (world.parts) return world.parts;
    const linear = unmirrored(world);
    const [x, y, z, w] = nearestRotationOr(linear, () => unscaledOrientation(node));
    return {
        orientation: rounded(w < 0 ? [-x, -y, -z, -w] : [x, y, z, w]),
        scale: rounded(times(columnLengths(linear), signsOf(world.mirrored))),
    };
}
