import { type Box3, MathUtils, Matrix4, type PerspectiveCamera, Quaternion, Vector2, Vector3 } from "three";
import type { Entity, Pose, SceneNode, Update } from "../../src/index.js";
import type { Session } from "../model/session.js";
import type { Extents } from "./extents.js";
import { cornersOf } from "./rig.js";
import type { Sketch } from "./sketch.js";

const ownColor = "#ffb454";
const markerColor = "#9aa3b2";
const mostOutlines = 256;
const mostMarkers = 256;
/** A marker's unit, as a share of the view's height. */
const markerShare = 0.02;

const points = (...coordinates: number[][]) => coordinates.map((point) => new Vector3().fromArray(point));
const loop = (corners: Vector3[]) =>
    corners.flatMap((corner, index) => [corner, corners[(index + 1) % corners.length]]);
const circle = (count: number, radius: number, z = 0) =>
    Array.from({ length: count }, (_, at) =>
        new Vector3(radius, 0, z).applyAxisAngle(new Vector3(0, 0, 1), (2 * Math.PI * at) / count),
    );
const spokes = (ends: Vector3[], from: number) => ends.flatMap((end) => [end.clone().multiplyScalar(from), end]);

const screen = points([-1.2, -0.8, -2], [1.2, -0.8, -2], [1.2, 0.8, -2], [-1.2, 0.8, -2]);
/** Each looks down -Z. */
const figures = {
    camera: [
        ...loop(screen),
        ...spokes(screen, 0),
        ...points([-0.5, 0.8, -2], [0, 1.3, -2], [0, 1.3, -2], [0.5, 0.8, -2]),
    ],
    point: [...loop(circle(16, 0.45)), ...spokes(circle(8, 1), 0.7)],
    spot: [...loop(circle(16, 1, -2)), ...spokes(circle(4, 1, -2), 0)],
    directional: [...loop(circle(16, 0.7)), ...circle(4, 0.7).flatMap((at) => [at, at.clone().setZ(-2.5)])],
    cross: spokes(points([1, 0, 0], [0, 1, 0], [0, 0, 1]), -1),
};

const isMarked = (entity: Entity) => entity.type === "light" || entity.type === "camera";

/** The edges of a box. With a `share` below a half, only that much of each from either end. */
function edgesOf(box: Box3, share: number): Vector3[] {
    const corners = cornersOf(box);
    return corners.flatMap((corner, bits) =>
        [1, 2, 4].flatMap((axis) => [corner, corner.clone().lerp(corners[bits ^ axis], share)]),
    );
}

function isShown(node: SceneNode | null): boolean {
    while (node?.visible) node = node.parent;
    return !node;
}

/** What is drawn over the scene: selections, locks, the others' viewpoints, and markers for lights and cameras. */
export class Overlay {
    readonly #marked: Set<SceneNode>;
    /** Those that the last frame had a marker for. */
    #markers: SceneNode[] = [];

    constructor(
        private readonly session: Session,
        private readonly sketch: Sketch,
        private readonly extents: Extents,
    ) {
        this.#marked = new Set(session.client.replica.nodes().filter((node) => node.entities.some(isMarked)));
    }

    note({ created, changed, destroyed, left }: Update): void {
        for (const node of [...destroyed, ...left]) this.#marked.delete(node);
        for (const node of [
            ...created,
            ...changed.filter(({ fields }) => fields.includes("entities")).map(({ node }) => node),
        ]) {
            if (node.entities.some(isMarked)) this.#marked.add(node);
            else this.#marked.delete(node);
        }
    }

    /** The light or camera whose marker is at a point in normalised device coordinates. */
    markerAt(point: Vector2, camera: PerspectiveCamera): SceneNode | undefined {
        return this.#markers.find((node) => {
            const { x, y, z } = new Vector3(...node.world_position).project(camera);
            return (
                Math.abs(z) <= 1 && new Vector2((x - point.x) * camera.aspect, y - point.y).length() < 2.5 * markerShare
            );
        });
    }

    draw(camera: PerspectiveCamera, withMarkers: boolean): void {
        const { session } = this;
        const { replica, connection } = session.client;
        this.#markers = withMarkers ? [...this.#marked].slice(0, mostMarkers).filter(isShown) : [];
        for (const node of this.#markers) this.#mark(node, markerColor, camera);

        for (const lock of session.locks.value.slice(0, mostOutlines)) {
            const node = replica.find(lock.node);
            const own = lock.connection === connection;
            const color = own ? ownColor : session.colorOfLock(lock);
            if (node)
                this.sketch.label(
                    `Locked by ${own ? "you" : lock.user}`,
                    color,
                    this.#outline(node, color, camera, 0.5),
                );
        }
        for (const person of session.people.value) {
            const nodes = person.selection.slice(-mostOutlines).flatMap((id) => replica.find(id) ?? []);
            const top = nodes.map((node) => this.#outline(node, person.color, camera, 0.3)).pop();
            const named = session.locks.value.some(
                (lock) => lock.connection === person.connection && lock.node === nodes.at(-1)?.id,
            );
            if (top && !named) this.sketch.label(person.name, person.color, top);
            // From the very same place, a viewpoint would only be in the way.
            if (
                !person.viewpoint ||
                camera.position.distanceTo(new Vector3(...person.viewpoint.position)) < camera.near
            )
                continue;
            const toWorld = markerMatrix(person.viewpoint, camera, 1.3);
            this.sketch.lines(figures.camera, toWorld, person.color);
            this.sketch.label(person.name, person.color, new Vector3(0, 1.3, -1).applyMatrix4(toWorld));
        }
        for (const node of session.selection.value.slice(-mostOutlines)) this.#outline(node, ownColor, camera, 0.2);
    }

    /** Returns the point for a label. */
    #outline(node: SceneNode, color: string, camera: PerspectiveCamera, share: number): Vector3 {
        const box = this.extents.of(node);
        if (box.isEmpty()) return this.#mark(node, color, camera);
        const world = new Matrix4().fromArray(node.world);
        this.sketch.lines(edgesOf(box, share), world, color);
        const inWorld = box.clone().applyMatrix4(world);
        return inWorld.getCenter(new Vector3()).setY(inWorld.max.y);
    }

    #mark(node: SceneNode, color: string, camera: PerspectiveCamera): Vector3 {
        const entity = node.entities.find(isMarked);
        const figure = entity?.type === "light" ? entity.kind : entity ? "camera" : "cross";
        const { x, y, z, w } = camera.quaternion;
        const orientation = figure === "point" ? ([x, y, z, w] as const) : node.world_orientation;
        const position = new Vector3(...node.world_position);
        if (position.distanceTo(camera.position) > camera.near) {
            this.sketch.lines(
                figures[figure] ?? figures.cross,
                markerMatrix({ position: node.world_position, orientation }, camera, 1),
                color,
            );
        }
        return position;
    }
}

/** Places a figure so that it has the same size on the screen at any distance. */
function markerMatrix(pose: Pick<Pose, "position" | "orientation">, camera: PerspectiveCamera, size: number): Matrix4 {
    const position = new Vector3(...pose.position);
    const viewHeight = 2 * Math.tan(MathUtils.degToRad(camera.fov / 2)) * position.distanceTo(camera.position);
    const scale = new Vector3().setScalar(size * markerShare * viewHeight);
    return new Matrix4().compose(position, new Quaternion(...pose.orientation).normalize(), scale);
}
