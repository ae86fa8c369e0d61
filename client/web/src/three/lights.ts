import { type Camera, Frustum, MathUtils, Matrix4, Sphere, Vector3 } from "three";
import type { Light } from "../commands.js";
import { toLinear } from "./batch.js";
import { mostLamps } from "./shaders.js";
import type { DrawnNode } from "./source.js";

/** Keeps every product in the shaders finite. */
const brightest = 1e15;

interface PlacedLight {
    readonly light: Light;
    readonly position: Vector3;
    readonly direction: Vector3;
}

function radianceOf({ color, intensity }: Light): number[] {
    return color.slice(0, 3).map((part) => toLinear(part) * Math.min(intensity, brightest));
}

function coneOf({ kind, inner_cone, outer_cone }: Light): number[] {
    if (kind !== "spot") return [0, 1];
    const rim = Math.cos(MathUtils.degToRad(outer_cone));
    const scale = 1 / Math.max(Math.cos(MathUtils.degToRad(inner_cone)) - rim, 1e-4);
    return [scale, -rim * scale];
}

/** The lights that are shown. It chooses among them as the server does: see docs/shading.md. */
export class Lights {
    readonly uniforms = {
        sunDirection: { value: new Vector3(0, -1, 0) },
        sunRadiance: { value: new Vector3() },
        lamps: { value: new Float32Array(12 * mostLamps) },
        cones: { value: new Float32Array(2 * mostLamps) },
        lampCount: { value: 0 },
    };
    readonly #placed = new Map<DrawnNode, PlacedLight[]>();

    /** Sets which lights a node shows, from where it is now. */
    set(node: DrawnNode, lights: readonly Light[]): void {
        this.#placed.delete(node);
        if (lights.length === 0) return;
        const position = new Vector3().fromArray(node.world, 12);
        const direction = new Vector3().fromArray(node.world, 8).negate().normalize();
        if (!Number.isFinite(position.length() + direction.length())) return;
        const shining = lights.filter(({ intensity }) => intensity > 0);
        this.#placed.set(
            node,
            shining.map((light) => ({ light, position, direction })),
        );
    }

    has(node: DrawnNode): boolean {
        return this.#placed.has(node);
    }

    /** Fills the uniforms, and returns the direction of the light that casts shadows, if there is one. */
    shineFor(camera: Camera): Vector3 | undefined {
        const eye = new Vector3().setFromMatrixPosition(camera.matrixWorld);
        const chosen = this.#choose(camera, eye);
        const sun = chosen[0]?.light.kind === "directional" ? chosen.shift() : undefined;
        const { sunDirection, sunRadiance, lamps, cones, lampCount } = this.uniforms;
        sunRadiance.value.fromArray(sun ? radianceOf(sun.light) : [0, 0, 0]);
        if (sun) sunDirection.value.copy(sun.direction);
        lampCount.value = chosen.length;
        chosen.forEach(({ light, position, direction }, lamp) => {
            const placed = light.kind !== "directional";
            const perRange = placed && light.range > 0 ? 1 / Math.max(light.range, 1e-6) : 0;
            lamps.value.set(
                [...position.clone().sub(eye), +placed, ...direction, perRange, ...radianceOf(light)],
                12 * lamp,
            );
            cones.value.set(coneOf(light), 2 * lamp);
        });
        return sun?.direction;
    }

    #choose(camera: Camera, eye: Vector3): PlacedLight[] {
        const clip = new Matrix4().multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
        const frustum = new Frustum().setFromProjectionMatrix(clip);
        const reaches = ({ light, position }: PlacedLight) =>
            light.kind === "directional" ||
            light.range === 0 ||
            frustum.intersectsSphere(new Sphere(position, light.range));
        const brightness = ({ light, position }: PlacedLight) =>
            light.kind === "directional"
                ? Number.MAX_VALUE
                : light.intensity / Math.max(position.distanceToSquared(eye), 1e-12);
        const seen = [...this.#placed.values()].flat().filter(reaches);
        return seen.sort((a, b) => brightness(b) - brightness(a) || a.light.id - b.light.id).slice(0, mostLamps);
    }
}
