import type { PerspectiveCamera } from "three";
import type { Client, DioramaError, FrameWatch, Picture, ShotInput } from "../../src/index.js";
import type { Rig } from "./rig.js";

/** A larger viewport is drawn at this many pixels and stretched. */
const mostPixels = 1920 * 1200;

export interface StreamListener {
    /** A frame has been put on the canvas. */
    shown(): void;
    failed(reason: DioramaError): void;
}

/** The server's frames of the rig's camera, on a canvas. */
export class Stream {
    /** The camera of the frame that is shown, which trails the rig's while that moves. */
    readonly camera: PerspectiveCamera;
    /** Whether the frame that is shown is of the last aim. */
    current = false;
    #frames?: FrameWatch;
    #shot?: ShotInput;
    #stopped = false;

    constructor(
        private readonly client: Client,
        private readonly rig: Rig,
        private readonly canvas: HTMLCanvasElement,
        private readonly listener: StreamListener,
    ) {
        this.camera = rig.camera.clone();
    }

    /** The size is in device pixels. */
    aim(width: number, height: number): void {
        const { fov, near, far } = this.rig.camera;
        const shrink = Math.min(1, Math.sqrt(mostPixels / (width * height)));
        const shot: ShotInput = {
            pose: this.rig.pose,
            lens: { fov_y: fov, near, far },
            width: Math.ceil(width * shrink),
            height: Math.ceil(height * shrink),
            images: [{ output: "color", format: "jpeg" }],
        };
        if (JSON.stringify(shot) === JSON.stringify(this.#shot)) return;
        this.#shot = shot;
        this.current = false;
        if (this.#frames) return this.#frames.aim(shot);
        this.#frames = this.client.watchFrames(shot, (picture) => this.#show(picture));
        void this.#frames.ended.then((reason) => reason && !this.#stopped && this.listener.failed(reason));
    }

    stop(): void {
        this.#stopped = true;
        this.#frames?.stop();
        this.canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(null);
    }

    async #show({ images, width, height, camera_to_world, projection }: Picture): Promise<void> {
        const bitmap = await createImageBitmap(new Blob([images[0].data as Uint8Array<ArrayBuffer>]));
        if (this.#stopped) return bitmap.close();
        Object.assign(this.canvas, { width, height }).getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);

        const { camera } = this;
        const aimed = this.rig.camera;
        camera
            .copy(aimed)
            .matrix.fromArray(camera_to_world)
            .decompose(camera.position, camera.quaternion, camera.scale);
        camera.projectionMatrix.fromArray(projection);
        camera.updateMatrixWorld();
        // The server has the pose in float32.
        const near = camera.position.distanceTo(aimed.position) <= 1e-5 * (1 + aimed.position.length());
        this.current = near && width === this.#shot?.width && height === this.#shot.height;
        this.listener.shown();
    }
}
