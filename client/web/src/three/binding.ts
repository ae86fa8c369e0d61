import { Box3, Matrix4, type Object3D, type Vector2, type WebGLRenderer } from "three";
import { Assets } from "./assets.js";
import { Stage, withinReach } from "./batch.js";
import { Lights } from "./lights.js";
import { Looks } from "./looks.js";
import { keyAtPoint } from "./picking.js";
import { Scenery } from "./scenery.js";
import { type Lens, Shadows } from "./shadows.js";
import type { DrawnNode, SceneSource } from "./source.js";

export interface BindingOptions {
    /** The picture is out of date. It is called often: draw at the next animation frame. */
    onChange?: () => void;
    /** An asset could not be fetched or decoded, so what uses it is not drawn. It is tried again after a reconnect. */
    onError?: (error: unknown) => void;
}

const matrix = new Matrix4();
const box = new Box3();

/**
 * Keeps a three.js object in step with a replica, and shades it as the server does.
 *
 *     const binding = new SceneBinding(client);
 *     scene.add(binding.object);
 *     renderer.setAnimationLoop(() => {
 *         binding.update(renderer, camera);
 *         renderer.render(scene, camera);
 *     });
 *
 * Nodes are instances in a few draw calls, and not objects. They are placed in the world, whatever `object`'s transform,
 * and lit by the replica's own lights. Other objects of the three.js scene are drawn among them as usual.
 */
export class SceneBinding {
    // These mean what they do in a request for a frame: see docs/rendering.md.
    exposure = 1;
    environment = 1;
    shadows = true;
    toneMapping = true;

    readonly #stage = new Stage();
    readonly #lights = new Lights();
    readonly #shadows = new Shadows(this.#stage);
    readonly #uniforms = {
        exposure: { value: 1 },
        environment: { value: 1 },
        toneMaps: { value: true },
        pixelRatio: { value: 1 },
    };
    readonly #assets: Assets;
    readonly #looks: Looks;
    readonly #scenery: Scenery;
    readonly #subscriptions: ((() => void) | undefined)[];
    readonly #onChange: () => void;

    constructor(
        private readonly source: SceneSource,
        { onChange = () => {}, onError = console.error }: BindingOptions = {},
    ) {
        const retry = () => {
            this.#scenery.retry();
            onChange();
        };
        this.#onChange = onChange;
        this.#assets = new Assets(source.server, { arrived: retry, failed: onError });
        this.#looks = new Looks(this.#assets, {
            ...this.#uniforms,
            ...this.#lights.uniforms,
            ...this.#shadows.uniforms,
        });
        this.#scenery = new Scenery(source.replica, this.#stage, this.#assets, this.#looks, this.#lights);
        this.#subscriptions = [
            source.on?.("update", (update) => {
                this.#scenery.tracker.note(update);
                if (this.#outdated) onChange();
            }),
            source.on?.("connection", ({ state }) => {
                if (state !== "connected") return;
                this.#assets.forgive();
                retry();
            }),
        ];
    }

    /** Add it to a scene. */
    get object(): Object3D {
        return this.#stage;
    }

    /** How many assets are on their way. */
    get loading(): number {
        return this.#assets.pending;
    }

    /** Call it before each render, with that render's camera. It may draw shadow maps. */
    update(renderer: WebGLRenderer, camera: Lens): void {
        camera.updateWorldMatrix(true, false);
        this.#refresh();
        this.#scenery.arrange(camera);
        this.#uniforms.exposure.value = this.exposure;
        this.#uniforms.environment.value = this.environment;
        this.#uniforms.toneMaps.value = this.toneMapping;
        this.#uniforms.pixelRatio.value = renderer.getPixelRatio();
        const sun = this.#lights.shineFor(camera);
        this.#shadows.cast(renderer, camera, this.shadows ? sun : undefined, this.bounds());
        if (this.#outdated) this.#onChange();
    }

    /** The id of the node that is seen at or very near a point, whose x and y run from -1 to 1, with y up. */
    pick(renderer: WebGLRenderer, camera: Lens, point: Vector2): number | undefined {
        camera.updateWorldMatrix(true, false);
        this.#refresh();
        this.#scenery.arrange(camera);
        return this.#scenery.nodeOfKey(keyAtPoint(this.#stage, renderer, camera, point))?.id;
    }

    /** A world box around what is drawn. Things that blend are as of the last `update`. */
    bounds(): Box3 {
        this.#refresh();
        const all = new Box3();
        for (const batch of this.#stage.batches) all.union(batch.box);
        return all;
    }

    /** Grows `target` by a node's own meshes and sprites, in the space to which `fromWorld` leads. */
    expandByNode(target: Box3, node: DrawnNode, fromWorld: Matrix4): void {
        this.#refresh();
        for (const drawable of this.#scenery.drawablesOf(node)) {
            if (drawable.pose) box.copy(drawable.pose.box).applyMatrix4(fromWorld);
            else box.copy(drawable.look.parts.form.box).applyMatrix4(drawable.placement(matrix).premultiply(fromWorld));
            if (withinReach(box)) target.union(box);
        }
    }

    /** Stops following the replica, and frees all that it has on the GPU. */
    dispose(): void {
        for (const unsubscribe of this.#subscriptions) unsubscribe?.();
        this.#stage.removeFromParent();
        for (const part of [this.#scenery, this.#looks, this.#assets, this.#shadows]) part.dispose();
    }

    get #outdated(): boolean {
        return !this.#scenery.tracker.idle || this.#scenery.emitters.isBehind(this.source.replica.clock.time);
    }

    #refresh(): void {
        if (this.#scenery.refresh()) this.#shadows.invalidate();
    }
}
