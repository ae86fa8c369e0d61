import { DoubleSide, Mesh, PlaneGeometry, ShaderMaterial, type Vector3 } from "three";

const vertexShader = /* glsl */ `
varying vec2 ground, fromCenter;

void main() {
    vec4 world = modelMatrix * vec4(position, 1);
    ground = world.xz;
    fromCenter = position.xz;
    gl_Position = projectionMatrix * viewMatrix * world;
}`;

const fragmentShader = /* glsl */ `
uniform float cell, fineShare;
varying vec2 ground, fromCenter;

float lines(float spacing) {
    vec2 at = ground / spacing;
    vec2 pixels = abs(fract(at - 0.5) - 0.5) / fwidth(at);
    // Lines that crowd together toward the horizon fade.
    return (1.0 - min(min(pixels.x, pixels.y), 1.0)) * (1.0 - smoothstep(0.1, 0.4, length(fwidth(at))));
}

void main() {
    vec4 color = vec4(0.75, 0.8, 0.9, max(0.13 * lines(10.0 * cell), 0.13 * fineShare * lines(cell)));
    vec2 onAxis = 1.0 - min(abs(ground) / fwidth(ground), 1.0);
    color = mix(color, vec4(1, 0.42, 0.42, 0.4), onAxis.y);
    color = mix(color, vec4(0.37, 0.66, 1, 0.4), onAxis.x);
    gl_FragColor = vec4(color.rgb, color.a * (1.0 - smoothstep(0.15, 1.0, length(fromCenter))));
}`;

/** The ground, whose cells are the power of ten that suits the view. */
export class Grid extends Mesh<PlaneGeometry, ShaderMaterial> {
    constructor() {
        const uniforms = { cell: { value: 1 }, fineShare: { value: 1 } };
        // It is pushed back, so that a floor at height 0 covers it.
        const behind = { polygonOffset: true, polygonOffsetFactor: 2, polygonOffsetUnits: 16, depthWrite: false };
        const material = new ShaderMaterial({
            vertexShader,
            fragmentShader,
            uniforms,
            transparent: true,
            side: DoubleSide,
            ...behind,
        });
        super(new PlaneGeometry(2, 2, 8, 8).rotateX(-Math.PI / 2), material);
    }

    follow(target: Vector3, distance: number): void {
        const level = Math.log10(distance / 6);
        this.position.set(target.x, 0, target.z);
        this.scale.setScalar(2.5 * distance);
        this.material.uniforms.cell.value = 10 ** Math.floor(level);
        this.material.uniforms.fineShare.value = 1 - (level - Math.floor(level));
    }
}
