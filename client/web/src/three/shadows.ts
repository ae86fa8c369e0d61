import * as three from "three";
import { Box3, Matrix4, Vector3 } from "three";
import { type Stage, withinReach } from "./batch.js";
import { mostCascades, shadowMapSide } from "./shaders.js";

export type Lens = three.PerspectiveCamera | three.OrthographicCamera;

/** Each cascade ends this many times as far away as the one before. */
const cascadeRatio = 5;
/** Room at a map's edge for the filter and the bias. */
const marginShare = 8 / shadowMapSide;

interface Cascade {
    /** In the sun's space. */
    readonly box: Box3;
    readonly end: number;
}

/** In the world, the corners of what a camera sees at one depth. */
function cornersAt(camera: Lens, depth: number): Vector3[] {
    return [0, 1, 2, 3].map((corner) => {
        const point = new Vector3(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, -1).applyMatrix4(
            camera.projectionMatrixInverse,
        );
        if (camera instanceof three.PerspectiveCamera) point.multiplyScalar(depth / -point.z);
        return point.setZ(-depth).applyMatrix4(camera.matrixWorld);
    });
}

function fitCascades(toSun: Matrix4, bounds: Box3, camera: Lens): Cascade[] {
    const seen = bounds.clone().applyMatrix4(camera.matrixWorldInverse);
    let start = Math.max(-seen.max.z - Math.abs(seen.max.z) * marginShare, camera.near);
    const farthest = Math.min(-seen.min.z + Math.abs(seen.min.z) * marginShare, camera.far);
    const nearestToSun = bounds.clone().applyMatrix4(toSun).max.z;
    const cascades: Cascade[] = [];
    for (let beyond = camera instanceof three.PerspectiveCamera ? mostCascades : 1; beyond-- > 0;) {
        const end = farthest / cascadeRatio ** beyond;
        if (end < start) continue;
        const corners = [...cornersAt(camera, start), ...cornersAt(camera, end)];
        start = end;
        const box = new Box3().setFromPoints(corners).intersect(bounds).applyMatrix4(toSun);
        box.intersect(new Box3().setFromPoints(corners.map((corner) => corner.applyMatrix4(toSun))));
        const margin = box.min.distanceTo(box.max) * marginShare;
        if (!withinReach(box) || margin === 0) continue;
        // Things outside the view cast shadows into it.
        box.max.z = nearestToSun;
        cascades.push({ box: box.expandByScalar(margin), end });
    }
    return cascades;
}

/** It is a single texel until it is needed, since a shader must have something to sample. */
function newMap(): three.WebGLRenderTarget {
    const depthTexture = new three.DepthTexture(1, 1);
    depthTexture.compareFunction = three.LessEqualCompare;
    depthTexture.minFilter = depthTexture.magFilter = three.LinearFilter;
    return new three.WebGLRenderTarget(1, 1, { depthTexture, format: three.RedFormat });
}

/** The sun's shadow maps, fitted to what a camera sees. */
export class Shadows {
    readonly #maps = Array.from({ length: mostCascades }, newMap);
    readonly #sun = new three.OrthographicCamera();
    /** The view that each map holds. */
    #drawn: Matrix4[] = [];
    /** A renderer gets a new state when its context has been lost, and the maps with it. */
    #drawnWith?: three.WebGLState;

    readonly uniforms = {
        cascadeCount: { value: 0 },
        cascadeClips: { value: this.#maps.map(() => new Matrix4()) },
        cascadeSizes: { value: this.#maps.map(() => new three.Vector2()) },
        shadowMaps: { value: this.#maps.map((map) => map.depthTexture) },
    };

    constructor(private readonly stage: Stage) {}

    /** The maps are out of date, because something has moved. */
    invalidate(): void {
        this.#drawn = [];
    }

    /** With no `direction`, there are no shadows. */
    cast(renderer: three.WebGLRenderer, camera: Lens, direction: Vector3 | undefined, bounds: Box3): void {
        if (this.#drawnWith !== renderer.state) this.invalidate();
        this.#drawnWith = renderer.state;
        for (const map of this.#maps) renderer.initRenderTarget(map);
        this.uniforms.cascadeCount.value = 0;
        if (!direction || bounds.isEmpty()) return;

        const up = Math.abs(direction.y) < 0.999 ? new Vector3(0, 1, 0) : new Vector3(0, 0, -1);
        const axes = new Matrix4().lookAt(new Vector3(), direction, up);
        const fromEye = new Matrix4().copyPosition(camera.matrixWorld);
        for (const { box, end } of fitCascades(axes.clone().transpose(), bounds, camera)) {
            const cascade = this.uniforms.cascadeCount.value++;
            const size = box.getSize(new Vector3());
            const clip = this.#aimSun(axes, box.getCenter(new Vector3()), size);
            this.uniforms.cascadeClips.value[cascade].multiplyMatrices(clip, fromEye);
            this.uniforms.cascadeSizes.value[cascade].set(end, Math.max(size.x, size.y) / shadowMapSide);
            if (!this.#drawn[cascade]?.equals(clip)) this.#draw(renderer, this.#maps[cascade]);
            this.#drawn[cascade] = clip;
        }
    }

    dispose(): void {
        for (const map of this.#maps) map.dispose();
    }

    #aimSun(axes: Matrix4, center: Vector3, { x, y, z }: Vector3): Matrix4 {
        const sun = Object.assign(this.#sun, {
            left: -x / 2,
            right: x / 2,
            bottom: -y / 2,
            top: y / 2,
            near: -z / 2,
            far: z / 2,
        });
        sun.position.copy(center).applyMatrix4(axes);
        sun.quaternion.setFromRotationMatrix(axes);
        sun.updateProjectionMatrix();
        sun.updateMatrixWorld();
        return new Matrix4().multiplyMatrices(sun.projectionMatrix, sun.matrixWorldInverse);
    }

    #draw(renderer: three.WebGLRenderer, map: three.WebGLRenderTarget): void {
        const target = renderer.getRenderTarget();
        map.setSize(shadowMapSide, shadowMapSide);
        renderer.setRenderTarget(map);
        renderer.clear(false);
        this.stage.during("shadow", () => renderer.render(this.stage, this.#sun));
        renderer.setRenderTarget(target);
    }
}
