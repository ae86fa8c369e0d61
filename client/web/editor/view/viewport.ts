import { computed, effect, signal, untracked } from "@preact/signals";
import { Box3, Matrix4, Raycaster, Scene, Vector2, Vector3, WebGLRenderer } from "three";
import type { SceneNode, Vec3 } from "../../src/index.js";
import { SceneBinding, type SceneSource } from "../../src/three/index.js";
import { notify } from "../model/notices.js";
import type { Session } from "../model/session.js";
import { throttled } from "../model/throttle.js";
import { explain } from "../model/wording.js";
import { Extents } from "./extents.js";
import { Gizmo } from "./gizmo.js";
import { Grid } from "./grid.js";
import { Overlay } from "./overlay.js";
import { Rig, sides } from "./rig.js";
import { Sketch } from "./sketch.js";
import { Stream } from "./stream.js";

/** A press that moves less than this many pixels is a click. */
const clickSlack = 4;
const viewpointPeriodMs = 66;
/** A few frames in a row that each take this long are too slow to work with. */
const slowFrameMs = 300;
const farthestFramed = 1e18;

function newRenderer(canvas: HTMLCanvasElement): WebGLRenderer | undefined {
    const context = canvas.getContext("webgl2", { antialias: true, alpha: true });
    return context ? new WebGLRenderer({ canvas, context, alpha: true }) : undefined;
}

/** The picture of a scene, from this browser or from the server. It draws only when something has changed. */
export class Viewport {
    readonly element = Object.assign(document.createElement("div"), { className: "surface", tabIndex: 0 });
    readonly rig = new Rig(this.element);
    readonly gizmo: Gizmo;
    /** Whether the server draws. It always does for a browser with no WebGL. */
    readonly streamed = signal(false);
    /** Whether the grid and the markers of lights and cameras are shown. */
    readonly guides = signal(true);
    /** How many assets are on their way. */
    readonly loading = signal(0);
    /** Whether this browser takes long over each frame. */
    readonly struggling = signal(false);

    readonly #frames = this.element.appendChild(document.createElement("canvas"));
    readonly #renderer = newRenderer(this.element.appendChild(document.createElement("canvas")));
    readonly #sketch = new Sketch(
        this.element.appendChild(Object.assign(document.createElement("div"), { className: "labels" })),
    );
    readonly #scene = new Scene();
    readonly #grid = new Grid();
    readonly #extents = new Extents(() => this.#redraw());
    readonly #overlay: Overlay;
    readonly #size = new Vector2();
    readonly #cleanups: (() => void)[] = [];
    #binding?: SceneBinding;
    #stream?: Stream;
    /** As the server last measured them. */
    readonly #bounds = new Box3();
    /** Until the camera has been placed, it waits for something to look at. */
    #placed = false;
    #frameRequest = 0;
    #slowFrames = 0;
    #disposed = false;

    constructor(
        private readonly session: Session,
        streamed: boolean,
    ) {
        const { camera, orbit } = this.rig;
        this.streamed.value = streamed || !this.#renderer;
        this.#overlay = new Overlay(session, this.#sketch, this.#extents);
        this.gizmo = new Gizmo(session, camera, this.element, {
            changed: () => this.#redraw(),
            dragging: (dragging) => (orbit.enabled = !dragging),
        });
        this.#scene.add(this.#grid, this.#sketch.object, this.gizmo.object);
        this.element.role = "application";
        this.element.ariaLabel = "Viewport";
        this.element.ariaBusy = "true";

        const share = throttled(viewpointPeriodMs, () => session.lookFrom(this.rig.pose));
        orbit.addEventListener("start", () => (this.#placed = true));
        orbit.addEventListener("change", () => {
            share();
            this.#redraw();
        });
        share();
        this.#listen();
    }

    get drawsHere(): boolean {
        return !!this.#renderer;
    }

    /** Fills the view with the selection, or else with the whole scene. */
    frameSelection(): void {
        const nodes = this.session.selectedTops;
        if (nodes.length === 0) return void this.frameAll();
        const all = new Box3();
        for (const node of nodes) {
            const box = this.#extents.of(node).clone();
            all.union(
                (box.isEmpty() ? box.expandByPoint(new Vector3()) : box).applyMatrix4(
                    new Matrix4().fromArray(node.world),
                ),
            );
        }
        this.#placed = true;
        this.rig.frame(all);
    }

    /** It asks the server, which needs no assets to have arrived. */
    async frameAll(): Promise<void> {
        if (!(await this.session.attempt("measure the scene", () => this.#measure()))) return;
        this.#placed = true;
        this.rig.frame(this.#bounds);
    }

    lookThrough(node: SceneNode, fov?: number): void {
        this.#placed = true;
        this.rig.lookFrom({ position: node.world_position, orientation: node.world_orientation }, fov);
    }

    dispose(): void {
        this.#disposed = true;
        cancelAnimationFrame(this.#frameRequest);
        for (const cleanup of this.#cleanups) cleanup();
        this.gizmo.dispose();
        this.rig.orbit.dispose();
        this.#renderer?.dispose();
        // A browser allows only a few contexts, and frees unused ones late.
        this.#renderer?.forceContextLoss();
    }

    #listen(): void {
        const { session, gizmo, element } = this;
        const resizes = new ResizeObserver(() => this.#resize());
        resizes.observe(element);
        this.#renderer?.domElement.addEventListener("webglcontextrestored", () => this.#redraw());

        let press: Vector2 | undefined;
        // These come after the gizmo's own listeners.
        element.addEventListener("pointerdown", (event) => {
            press = event.button === 0 && !gizmo.dragging ? new Vector2(event.clientX, event.clientY) : undefined;
        });
        element.addEventListener("pointerup", (event) => {
            if (press && press.distanceTo({ x: event.clientX, y: event.clientY }) < clickSlack) void this.#click(event);
            press = undefined;
        });
        element.addEventListener("dblclick", () => session.active.value && this.frameSelection());

        // The server cannot draw the past.
        const source = computed(() => session.past.value ?? (this.streamed.value ? undefined : session.client));
        const shown = [
            session.selection,
            session.people,
            session.locks,
            session.editable,
            gizmo.tool,
            gizmo.local,
            gizmo.snapping,
            this.guides,
        ];
        this.#cleanups.push(
            () => resizes.disconnect(),
            effect(() => {
                const drawn = source.value;
                return untracked(() => (drawn && this.#renderer ? this.#startDrawing(drawn) : this.#startStream()));
            }),
            ...shown.map((state) => state.subscribe(() => this.#redraw())),
            session.client.on("update", (update) => {
                if (update.created.length + update.changed.length + update.destroyed.length + update.left.length === 0)
                    return;
                this.#overlay.note(update);
                this.#extents.invalidate();
                this.#redraw();
                const dressed =
                    update.created.length > 0 || update.changed.some(({ fields }) => fields.includes("entities"));
                if (dressed && !this.#placed && !session.edited) this.#placeSoon();
            }),
        );
    }

    #startDrawing(source: SceneSource): () => void {
        const binding = new SceneBinding(source, {
            onChange: () => {
                this.#extents.invalidate();
                this.#redraw();
            },
            onError: (error) => notify(`Part of the scene is not drawn. ${explain(error)}`, "failure"),
        });
        this.#binding = this.#extents.binding = binding;
        this.#scene.add(binding.object);
        this.#extents.invalidate();
        this.#redraw();
        return () => {
            this.#binding = this.#extents.binding = undefined;
            binding.dispose();
        };
    }

    #startStream(): () => void {
        const stream = new Stream(this.session.client, this.rig, this.#frames, {
            shown: () => this.#redraw(),
            failed: (reason) => {
                notify(`The server cannot draw this scene. ${explain(reason)}`, "failure");
                this.streamed.value = !this.#renderer;
            },
        });
        this.#stream = stream;
        this.#redraw();
        return () => {
            this.#stream = undefined;
            stream.stop();
        };
    }

    /** Says whether the scene draws anything. */
    async #measure(): Promise<boolean> {
        const { server, scene } = this.session.client;
        const { bounds } = await server.http.json<{ bounds: [Vec3, Vec3] | null }>(
            "GET",
            `scenes/${encodeURIComponent(scene)}/stats`,
        );
        if (!bounds) return false;
        // They also count what lies too far out to be drawn, and are null where they overflow.
        const usable = bounds.flat().every((part) => Number.isFinite(part) && Math.abs(part) < farthestFramed);
        if (usable) this.#bounds.setFromArray(bounds.flat());
        else this.#bounds.copy(this.#binding?.bounds() ?? new Box3());
        return !this.#bounds.isEmpty();
    }

    async #place(): Promise<void> {
        // A failure leaves the camera where it is, which needs no message.
        if ((await this.#measure().catch(() => false)) && !this.#placed) {
            this.#placed = true;
            this.rig.frame(this.#bounds, this.#bounds.min.z === this.#bounds.max.z ? sides.front : sides.corner);
        }
        this.#looked = true;
        this.#redraw();
    }
    readonly #placeSoon = throttled(500, () => void this.#place());
    /** Nothing is drawn before the first look at the scene's size, which would be a wasted frame and a jump. */
    #looked = false;

    #resize(): void {
        const { clientWidth, clientHeight } = this.element;
        if (clientWidth === 0 || clientHeight === 0) return;
        if (this.#size.x === 0) this.#placeSoon();
        this.#size.set(clientWidth, clientHeight);
        this.rig.camera.aspect = clientWidth / clientHeight;
        this.#renderer?.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
        // Resizing has cleared the canvas, so waiting for the next frame would flicker.
        if (this.#looked) this.#draw();
    }

    async #click(event: PointerEvent): Promise<void> {
        const { client, past } = this.session;
        const { camera } = this.rig;
        if (past.value) return;
        const { left, top, width, height } = this.element.getBoundingClientRect();
        const point = new Vector2((2 * (event.clientX - left)) / width - 1, 1 - (2 * (event.clientY - top)) / height);
        let id = this.#overlay.markerAt(point, camera)?.id;
        if (this.#binding && this.#renderer) {
            id ??= this.#binding.pick(this.#renderer, camera, point);
        } else {
            const caster = new Raycaster();
            caster.setFromCamera(point, camera);
            const { origin, direction } = caster.ray;
            id ??= (await this.session.attempt("select", () => client.pick(origin.toArray(), direction.toArray())))
                ?.node;
        }
        this.session.select(id ? client.replica.find(id) : undefined, event.shiftKey || event.ctrlKey || event.metaKey);
    }

    #redraw(): void {
        if (this.#frameRequest !== 0 || !this.#looked || this.#disposed) return;
        this.element.ariaBusy = "true";
        this.#frameRequest = requestAnimationFrame(() => this.#draw());
    }

    /** Drawing only queues work for the GPU, but the browser holds its next frames back until that is done. */
    #timeFrame(): void {
        const start = performance.now();
        const judge = () => {
            this.#slowFrames = this.#binding && performance.now() - start > slowFrameMs ? this.#slowFrames + 1 : 0;
            this.struggling.value = this.#slowFrames >= 3;
        };
        requestAnimationFrame(() => requestAnimationFrame(judge));
    }

    #draw(): void {
        const { rig, session } = this;
        const [renderer, binding, stream, { x: width, y: height }] = [
            this.#renderer,
            this.#binding,
            this.#stream,
            this.#size,
        ];
        // What the gizmo changes here is part of this frame, and must not ask for another.
        this.gizmo.update();
        cancelAnimationFrame(this.#frameRequest);
        this.#frameRequest = 0;

        rig.fitPlanes(binding?.bounds() ?? this.#bounds);
        stream?.aim(width * devicePixelRatio, height * devicePixelRatio);
        const camera = stream?.camera ?? rig.camera;
        if (renderer) binding?.update(renderer, camera);
        // A frame from the server has no depth, so the grid would cover it.
        this.#grid.visible = this.guides.value && !stream;
        this.#grid.follow(rig.orbit.target, rig.orbit.getDistance());
        if (!session.past.value) this.#overlay.draw(camera, this.guides.value);
        this.#extents.prune();
        this.#sketch.finish(camera, width, height);
        renderer?.render(this.#scene, camera);
        this.#timeFrame();

        this.loading.value = binding?.loading ?? 0;
        this.element.ariaBusy = String(this.#frameRequest !== 0 || this.loading.value > 0 || stream?.current === false);
    }
}
