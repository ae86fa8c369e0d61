import { Color, type InterleavedBufferAttribute, type Matrix4, type PerspectiveCamera, Vector3 } from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";

const mostSegments = 16_384;
const mostLabels = 64;
/** A label's bottom is this many pixels above its point. */
const labelLift = 8;

/** Lines and name tags over the picture, drawn afresh for each frame. */
export class Sketch {
    readonly object: LineSegments2;
    readonly #ends = new Float32Array(6 * mostSegments);
    readonly #colors = new Float32Array(6 * mostSegments);
    #segments = 0;
    #labels: { text: string; color: string; at: Vector3 }[] = [];

    constructor(private readonly layer: HTMLElement) {
        const geometry = new LineSegmentsGeometry().setPositions(this.#ends).setColors(this.#colors);
        const material = new LineMaterial({ linewidth: 1.6, vertexColors: true, depthTest: false, transparent: true });
        this.object = new LineSegments2(geometry, material);
        this.object.frustumCulled = false;
        // After the scene's sprites, and before the gizmo.
        this.object.renderOrder = Number.MAX_SAFE_INTEGER;
    }

    /** `ends` has two points for each segment, in the space that `toWorld` leads from. */
    lines(ends: readonly Vector3[], toWorld: Matrix4, cssColor: string): void {
        if (this.#segments + ends.length / 2 > mostSegments) return;
        const color = new Color(cssColor);
        const point = new Vector3();
        ends.forEach((end, index) => {
            point
                .copy(end)
                .applyMatrix4(toWorld)
                .toArray(this.#ends, 6 * this.#segments + 3 * index);
            color.toArray(this.#colors, 6 * this.#segments + 3 * index);
        });
        this.#segments += ends.length / 2;
    }

    label(text: string, color: string, at: Vector3): void {
        if (this.#labels.length < mostLabels) this.#labels.push({ text, color, at });
    }

    /** Shows what has been sketched, and starts again. */
    finish(camera: PerspectiveCamera, width: number, height: number): void {
        const { geometry } = this.object;
        geometry.instanceCount = this.#segments;
        this.object.visible = this.#segments > 0;
        for (const name of this.object.visible ? ["instanceStart", "instanceColorStart"] : []) {
            const { data } = geometry.getAttribute(name) as InterleavedBufferAttribute;
            data.addUpdateRange(0, 6 * this.#segments);
            data.needsUpdate = true;
        }

        const seen = this.#labels.filter(({ at }) => Math.max(...at.project(camera).toArray().map(Math.abs)) <= 1);
        while (this.layer.children.length > seen.length) this.layer.lastElementChild?.remove();
        seen.forEach(({ text, color, at }, index) => {
            const tag = (this.layer.children[index] ??
                this.layer.appendChild(document.createElement("span"))) as HTMLElement;
            const stacked = seen.slice(0, index).filter((other) => other.at.equals(at)).length;
            tag.className = "label clip";
            if (tag.textContent !== text) tag.textContent = text;
            tag.style.setProperty("--user", color);
            tag.style.translate = `${Math.round(((1 + at.x) * width) / 2)}px ${Math.round(((1 - at.y) * height) / 2 - labelLift)}px`;
            tag.style.transform = `translate(-50%, ${-100 - 110 * stacked}%)`;
        });
        this.#segments = 0;
        this.#labels = [];
    }
}
