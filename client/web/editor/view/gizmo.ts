import { signal } from "@preact/signals";
import {
    Box3,
    type BufferAttribute,
    type Camera,
    Group,
    MathUtils,
    Matrix3,
    Matrix4,
    Mesh,
    Object3D,
    Quaternion,
    Vector3,
} from "three";
import { TransformControls } from "three/addons/controls/TransformControls.js";
import type { Command, Properties, SceneNode } from "../../src/index.js";
import type { Session } from "../model/session.js";

export type Tool = "translate" | "rotate" | "scale";

const verbs = { translate: "move", rotate: "rotate", scale: "scale" };
const snaps = { length: 0.25, degrees: 15, factor: 0.1 };

/** A node as it was when the drag began. Each step is worked out from this, so that no error builds up. */
class Grasped {
    readonly id: number;
    readonly #start: Pick<SceneNode, "position" | "orientation" | "scale">;
    /** From the world to the space of its position. */
    readonly #toFrame: Matrix3;
    readonly #turnsInWorld: boolean;

    constructor({ id, position, orientation, scale, parent, pre_matrix, inherit_orientation }: SceneNode) {
        const frame = new Matrix4();
        parent?.copyWorld(frame.elements);
        if (pre_matrix) frame.multiply(new Matrix4().fromArray(pre_matrix));
        this.id = id;
        this.#start = { position, orientation, scale };
        this.#toFrame = new Matrix3().setFromMatrix4(frame).invert();
        this.#turnsInWorld = !inherit_orientation;
    }

    moved(offset: Vector3): Properties {
        return {
            position: offset
                .clone()
                .applyMatrix3(this.#toFrame)
                .add(new Vector3(...this.#start.position))
                .toArray(),
        };
    }

    turned(turn: Quaternion): Properties {
        const axis = new Vector3(turn.x, turn.y, turn.z);
        const sine = axis.length();
        // A mirror reverses the way that a turn goes.
        if (!this.#turnsInWorld)
            axis.applyMatrix3(this.#toFrame).setLength(sine * Math.sign(this.#toFrame.determinant()));
        const { x, y, z, w } = new Quaternion(axis.x, axis.y, axis.z, turn.w).multiply(
            new Quaternion(...this.#start.orientation),
        );
        return { orientation: [x, y, z, w] };
    }

    scaled(factors: Vector3): Properties {
        return { scale: new Vector3(...this.#start.scale).multiply(factors).toArray() };
    }
}

/** three.js has a second handle behind each axis, which floats with no shaft and takes clicks meant for the scene. */
function removeRearHandles(helper: Object3D): void {
    const rear: Object3D[] = [];
    helper.traverse((part) => {
        const axis = ["X", "Y", "Z"].indexOf(part.name);
        if (axis < 0 || !(part instanceof Mesh)) return;
        const { min, max } = new Box3().setFromBufferAttribute(
            (part as Mesh).geometry.attributes.position as BufferAttribute,
        );
        if (min.getComponent(axis) < -0.4 && max.getComponent(axis) < 0.01) rear.push(part);
    });
    for (const part of rear) part.removeFromParent();
}

interface Drag {
    readonly nodes: readonly Grasped[];
    readonly handle: Object3D;
    readonly gesture: number;
    /** The handle has moved since the last batch. */
    unsent: boolean;
}

/** The handles that move, rotate and scale the selection. Several nodes each turn and scale about their own origin. */
export class Gizmo {
    readonly object = new Group();
    readonly tool = signal<Tool>("translate");
    readonly local = signal(false);
    readonly snapping = signal(false);
    readonly #handle = new Object3D();
    readonly #controls: TransformControls;
    #drag?: Drag;

    constructor(
        private readonly session: Session,
        camera: Camera,
        surface: HTMLElement,
        listener: { changed(): void; dragging(dragging: boolean): void },
    ) {
        const controls = (this.#controls = new TransformControls(camera, surface));
        controls.setColors("#ff6b6b", "#7ed56f", "#5fa8ff", "#ffe2b8");
        controls.setSize(0.8);
        removeRearHandles(controls.getHelper());
        this.object.add(this.#handle, controls.getHelper());
        controls.addEventListener("change", () => listener.changed());
        controls.addEventListener("mouseDown", () => {
            const nodes = session.selectedTops.map((node) => new Grasped(node));
            this.#drag = { nodes, handle: this.#handle.clone(), gesture: session.client.newGesture(), unsent: false };
            listener.dragging(true);
        });
        controls.addEventListener("objectChange", () => this.#drag && (this.#drag.unsent = true));
        controls.addEventListener("dragging-changed", ({ value }) => {
            if (value) return;
            this.#send();
            this.#drag = undefined;
            listener.dragging(false);
        });
    }

    get dragging(): boolean {
        return !!this.#drag;
    }

    /** Before each frame: sends the drag so far, or else goes to where the selection is. */
    update(): void {
        if (this.#drag) return this.#send();
        const controls = this.#controls;
        const node = this.session.active.value;
        if (!node || !this.session.mayEdit(node)) return void controls.detach();
        this.#handle.position.fromArray(node.world_position);
        this.#handle.quaternion.fromArray(node.world_orientation);
        this.#handle.scale.setScalar(1);
        controls.attach(this.#handle);
        controls.setMode(this.tool.value);
        controls.setSpace(this.local.value ? "local" : "world");
        controls.setTranslationSnap(this.snapping.value ? snaps.length : null);
        controls.setRotationSnap(this.snapping.value ? MathUtils.degToRad(snaps.degrees) : null);
        controls.setScaleSnap(this.snapping.value ? snaps.factor : null);
    }

    /** Puts the nodes back where the drag found them. */
    cancel(): void {
        this.#controls.reset();
        this.#controls.dragging = false;
    }

    dispose(): void {
        this.#controls.dispose();
    }

    #send(): void {
        const drag = this.#drag;
        if (!drag?.unsent) return;
        drag.unsent = false;
        const { position, quaternion, scale } = this.#handle;
        const tool = this.#controls.mode;
        const change = {
            translate: (node: Grasped) => node.moved(position.clone().sub(drag.handle.position)),
            rotate: (node: Grasped) =>
                node.turned(quaternion.clone().multiply(drag.handle.quaternion.clone().invert())),
            scale: (node: Grasped) => node.scaled(scale),
        }[tool];
        const commands = drag.nodes.map((node): Command => ({ op: "set", node: node.id, ...change(node) }));
        void this.session.apply(`${verbs[tool]} that`, commands, { gesture: drag.gesture });
    }
}
