import { Color, Matrix4, Vector2, type WebGLRenderer, WebGLRenderTarget } from "three";
import type { Stage } from "./batch.js";
import type { Lens } from "./shadows.js";

/** How many CSS pixels a pick may miss by, which lines and points need. */
const slack = 3;
const side = 2 * slack + 1;

/** The key of the drawable nearest to a point in normalised device coordinates, or 0. */
export function keyAtPoint(stage: Stage, renderer: WebGLRenderer, camera: Lens, point: Vector2): number {
    const zoom = renderer.getSize(new Vector2()).divideScalar(side);
    const narrowed = camera.clone();
    camera.matrixWorld.decompose(narrowed.position, narrowed.quaternion, narrowed.scale);
    narrowed.projectionMatrix
        .premultiply(new Matrix4().makeTranslation(-point.x, -point.y, 0))
        .premultiply(new Matrix4().makeScale(zoom.x, zoom.y, 1));

    const patch = new WebGLRenderTarget(side, side);
    const pixels = new Uint8Array(4 * side * side);
    const [target, color, alpha] = [
        renderer.getRenderTarget(),
        renderer.getClearColor(new Color()),
        renderer.getClearAlpha(),
    ];
    renderer.setRenderTarget(patch);
    renderer.setClearColor(0, 0);
    renderer.clear();
    stage.during("pick", () => renderer.render(stage, narrowed));
    renderer.readRenderTargetPixels(patch, 0, 0, side, side, pixels);
    renderer.setRenderTarget(target);
    renderer.setClearColor(color, alpha);
    patch.dispose();

    let nearest = { key: 0, distance: Infinity };
    for (let pixel = 0; pixel < side * side; ++pixel) {
        const key = pixels[4 * pixel] | (pixels[4 * pixel + 1] << 8) | (pixels[4 * pixel + 2] << 16);
        const distance = Math.hypot((pixel % side) - slack, Math.floor(pixel / side) - slack);
        if (key !== 0 && distance < nearest.distance) nearest = { key, distance };
    }
    return nearest.key;
}
