import { type Camera, Matrix4, Vector3 } from "three";
import type { Mesh, Sprite } from "../commands.js";
import type { Assets } from "./assets.js";
import type { Stage } from "./batch.js";
import { Drawable } from "./drawable.js";
import { Emitters } from "./emitters.js";
import type { Lights } from "./lights.js";
import type { Looks } from "./looks.js";
import { OpaqueLayer } from "./opaque.js";
import { OrderedLayer } from "./ordered.js";
import { Pose } from "./pose.js";
import type { DrawnNode, DrawnScene } from "./source.js";
import { ChangeTracker } from "./tracker.js";

const firstSpriteOrder = 2 ** 24;
const none: readonly never[] = [];

function setUnlessEmpty<Item>(lists: Map<DrawnNode, Item[]>, node: DrawnNode, items: Item[]): void {
    if (items.length > 0) lists.set(node, items);
    else lists.delete(node);
}

function assetsOf(entity: Mesh | Sprite): string[] {
    if (entity.type === "sprite") return [entity.texture];
    return [entity.geometry, entity.material.surface, entity.instances, entity.inverse_binds];
}

/** Keeps a stage's batches equal to a scene, with work that follows what changed. */
export class Scenery {
    readonly tracker: ChangeTracker;
    readonly emitters = new Emitters();
    readonly #drawables = new Map<DrawnNode, Drawable[]>();
    /** Key 0 is nothing. */
    readonly #byKey: (Drawable | undefined)[] = [undefined];
    readonly #freeKeys: number[] = [];
    /** The entities whose assets are being waited for. */
    readonly #awaited = new Map<DrawnNode, (Mesh | Sprite)[]>();
    readonly #posed = new Set<Drawable>();
    #needsSweep = false;

    readonly #opaque: OpaqueLayer;
    readonly #blended;
    readonly #sprites;
    /** The camera that the blended things were sorted for. */
    readonly #sortedFrom = new Matrix4();
    #ranks = new Map<DrawnNode, number>();

    constructor(
        private readonly scene: DrawnScene,
        private readonly stage: Stage,
        private readonly assets: Assets,
        private readonly looks: Looks,
        private readonly lights: Lights,
    ) {
        this.tracker = new ChangeTracker(scene.root, (node) =>
            [this.#drawables, this.#awaited, lights, this.emitters].some((held) => held.has(node)),
        );
        this.#opaque = new OpaqueLayer(stage);
        this.#blended = { layer: new OrderedLayer(stage, 1), shown: new Set<Drawable>(), changed: false };
        this.#sprites = {
            layer: new OrderedLayer(stage, firstSpriteOrder),
            shown: new Set<Drawable>(),
            changed: false,
        };
    }

    drawablesOf(node: DrawnNode): readonly Drawable[] {
        return this.tracker.isHidden(node) ? none : (this.#drawables.get(node) ?? none);
    }

    nodeOfKey(key: number): DrawnNode | undefined {
        return this.#byKey[key]?.node;
    }

    /** An asset may have come. */
    retry(): void {
        for (const node of this.#awaited.keys()) if (!this.tracker.gone.has(node)) this.tracker.redressed.add(node);
    }

    /** Catches up with the scene, and says whether anything had changed. */
    refresh(): boolean {
        const { tracker } = this;
        if (tracker.idle) return false;
        for (const node of tracker.gone) this.#strip(node);
        for (const node of tracker.redressed) this.#dress(node);
        tracker.drainMoved((node) => {
            tracker.redressed.delete(node);
            this.#locate(node);
        });
        for (const node of tracker.redressed) this.#locate(node);
        tracker.gone.clear();
        tracker.redressed.clear();
        // A skin follows other nodes than its own.
        for (const drawable of this.#posed) {
            if (drawable.look.parts.skinned) this.#show(drawable, !tracker.isHidden(drawable.node));
        }
        this.#opaque.commit();
        return true;
    }

    /** Puts what blends in order, for a camera. */
    arrange(camera: Camera): void {
        const particlesMoved = this.emitters.advance(this.scene.clock.time);
        if (particlesMoved || this.#blended.changed || !this.#sortedFrom.equals(camera.matrixWorld)) {
            this.#sortBlended(camera);
        }
        if (this.#sprites.changed) this.#sortSprites();
        if (this.#needsSweep) this.#sweep();
    }

    dispose(): void {
        for (const drawable of this.#posed) drawable.pose?.hide();
        for (const batch of this.stage.batches) batch.dispose();
    }

    #strip(node: DrawnNode): void {
        for (const drawable of this.#drawables.get(node) ?? none) this.#discard(drawable);
        this.#drawables.delete(node);
        this.#awaited.delete(node);
        if (this.lights.has(node)) this.lights.set(node, none);
        if (this.emitters.has(node)) this.emitters.set(node, none);
    }

    /** Makes a node's drawables, and keeps those that still fit: a clip changes a mesh's morph weights at every tick. */
    #dress(node: DrawnNode): void {
        const old = this.#drawables.get(node) ?? [];
        const drawables: Drawable[] = [];
        const awaited: (Mesh | Sprite)[] = [];
        for (const entity of node.entities) {
            if (entity.type !== "mesh" && entity.type !== "sprite") continue;
            // An entity is drawn as it was until its new assets are here, and waits for one set of them at a time. So a
            // point cloud that is replaced faster than it downloads neither flickers nor falls behind.
            const earlier = this.#awaited.get(node)?.find(({ id }) => id === entity.id);
            const arrived = earlier && this.#drawableFor(node, earlier, old);
            if (arrived && !old.includes(arrived)) old.push(arrived);
            const stillComing = earlier && !arrived && this.assets.pending > 0;
            const latest = stillComing ? undefined : this.#drawableFor(node, entity, old);
            if (!latest) awaited.push(stillComing ? earlier : entity);
            const drawable = latest ?? arrived ?? old.find((drawn) => drawn.entity.id === entity.id);
            if (drawable) drawables.push(drawable);
        }
        for (const drawable of old) if (!drawables.includes(drawable)) this.#discard(drawable);
        setUnlessEmpty(this.#drawables, node, drawables);
        setUnlessEmpty(this.#awaited, node, awaited);
    }

    #drawableFor(node: DrawnNode, entity: Mesh | Sprite, old: readonly Drawable[]): Drawable | undefined {
        const look = this.looks.of(entity);
        const source = entity.type === "mesh" ? entity.instances || entity.inverse_binds : "";
        const matrices = source ? this.assets.matrices(source) : undefined;
        if (!look || (source && !matrices)) return undefined;

        const kept = old.find((drawable) => drawable.entity.id === entity.id && drawable.look === look);
        if (kept && (kept.pose?.source ?? source) === source) return Object.assign(kept, { entity });
        const drawable = new Drawable(node, entity, look, this.#freeKeys.pop() ?? this.#byKey.length);
        this.#byKey[drawable.key] = drawable;
        ++look.users;
        if (look.parts.skinned || look.parts.morphed || look.parts.copied) {
            drawable.pose = new Pose(this.stage, drawable, source, matrices ?? new Float32Array());
            this.#posed.add(drawable);
        }
        return drawable;
    }

    #discard(drawable: Drawable): void {
        this.#show(drawable, false);
        this.#posed.delete(drawable);
        this.#byKey[drawable.key] = undefined;
        this.#freeKeys.push(drawable.key);
        --drawable.look.users;
        this.#needsSweep = true;
    }

    #locate(node: DrawnNode): void {
        const shown = !this.tracker.isHidden(node);
        const drawables = this.#drawables.get(node) ?? none;
        for (const drawable of drawables) this.#show(drawable, shown);
        if (drawables.length === node.entities.length && !this.lights.has(node) && !this.emitters.has(node)) return;

        const entities = shown ? node.entities : none;
        const emitters = entities.filter((entity) => entity.type === "emitter");
        if (emitters.length > 0 || this.emitters.has(node)) this.emitters.set(node, emitters);
        this.lights.set(
            node,
            entities.filter((entity) => entity.type === "light"),
        );
    }

    #show(drawable: Drawable, shown: boolean): void {
        const { pose, entity, look } = drawable;
        if (!pose) shown &&= drawable.locate();
        else if (shown && entity.type === "mesh") pose.update(entity, this.scene);
        else pose.hide();

        if (look.blends) {
            const group = entity.type === "sprite" ? this.#sprites : this.#blended;
            if (shown) group.shown.add(drawable);
            else group.shown.delete(drawable);
            group.changed = true;
        } else if (shown && !pose) {
            this.#opaque.put(drawable);
        } else {
            this.#opaque.remove(drawable);
        }
    }

    /** Meshes and particles together, from far to near by their centres. */
    #sortBlended({ matrixWorld }: Camera): void {
        const { layer, shown } = this.#blended;
        const meshes = [...shown];
        const back = new Vector3().setFromMatrixColumn(matrixWorld, 2);
        const point = new Vector3();
        const nearness = new Float64Array(meshes.length + this.emitters.count).map((_, item) =>
            back.dot(meshes[item]?.center ?? this.emitters.position(item - meshes.length, point)),
        );
        const order = new Uint32Array(nearness.length).map((_, item) => item).sort((a, b) => nearness[a] - nearness[b]);
        layer.refill(() => {
            for (const item of order) {
                if (item < meshes.length) layer.append(meshes[item]);
                else this.emitters.append(item - meshes.length, layer.runOf(this.looks.particle, false), matrixWorld);
            }
        });
        this.#blended.changed = false;
        this.#sortedFrom.copy(matrixWorld);
    }

    #sortSprites(): void {
        const { layer, shown } = this.#sprites;
        if (this.tracker.reordered) {
            this.#ranks = new Map(this.scene.drawOrder().map((node, rank) => [node, rank]));
            this.tracker.reordered = false;
        }
        const rank = ({ node }: Drawable) => this.#ranks.get(node) ?? -1;
        const place = ({ node, entity }: Drawable) => node.entities.indexOf(entity);
        const sprites = [...shown].sort((a, b) => rank(a) - rank(b) || place(a) - place(b));
        layer.refill(() => sprites.forEach((sprite) => layer.append(sprite)));
        this.#sprites.changed = false;
    }

    #sweep(): void {
        const used = this.looks.sweep();
        for (const { pose } of this.#posed) used.add(pose?.source ?? "");
        for (const id of [...this.#awaited.values()].flat().flatMap(assetsOf)) used.add(id);
        this.assets.keepOnly(used);
        this.#needsSweep = false;
    }
}
