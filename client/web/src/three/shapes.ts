// The built-in shapes, with the server's vertices: see docs/assets.md.
import type { Shape } from "../generated/schema.js";
import type { Vertices } from "./form.js";

type Point = readonly [number, number, number];
type Pair = readonly [number, number];

const segments = 48;
const sphereRings = 24;
const gridCells = 10;

/** The sine and cosine of `part` of `whole` of a turn, exact at each quarter. */
function onCircle(part: number, whole: number): Pair {
    const angle = (2 * Math.PI * part) / whole;
    const exact = (value: number) => ((4 * part) % whole === 0 ? Math.round(value) : value);
    return [exact(Math.sin(angle)), exact(Math.cos(angle))];
}

class Builder {
    readonly #positions: Point[] = [];
    readonly #normals: Point[] = [];
    readonly #uvs: Pair[] = [];
    readonly #indices: number[] = [];

    /** A unit square that shows a whole image upright, `offset` along its normal. */
    square(offset: number, normal: Point, up: Point): this {
        const [nx, ny, nz] = normal;
        const [ux, uy, uz] = up;
        const right: Point = [uy * nz - uz * ny, uz * nx - ux * nz, ux * ny - uy * nx];
        const corner = (u: number, v: number) => {
            const along = (axis: 0 | 1 | 2) => normal[axis] * offset + right[axis] * (u - 0.5) + up[axis] * (0.5 - v);
            return this.#vertex([along(0), along(1), along(2)], normal, [u, v]);
        };
        const [a, b, c, d] = [corner(0, 0), corner(0, 1), corner(1, 1), corner(1, 0)];
        this.#indices.push(a, b, c, a, c, d);
        return this;
    }

    /** Turns an outline around Y. It runs from the top down, and the first of each pair is away from the axis. */
    turned(outline: { at: Pair; normal: Pair }[]): this {
        outline.forEach(({ at, normal }, ring) => {
            for (let segment = 0; segment <= segments; ++segment) {
                const [sin, cos] = onCircle(segment, segments);
                const turn = ([out, y]: Pair): Point => [-out * sin, y, -out * cos];
                const here = this.#vertex(turn(at), turn(normal), [segment / segments, ring / (outline.length - 1)]);
                if (segment === 0 || ring === 0) continue;
                const above = here - (segments + 1);
                if (at[0] !== 0) this.#indices.push(above - 1, here - 1, here);
                if (outline[ring - 1]?.at[0] !== 0) this.#indices.push(above - 1, here, above);
            }
        });
        return this;
    }

    /** `side` is 1 for the top, and -1 for the bottom. */
    cap(side: number): this {
        const center = this.#vertex([0, side / 2, 0], [0, side, 0], [0.5, 0.5]);
        for (let segment = 0; segment < segments; ++segment) {
            const [sin, cos] = onCircle(segment, segments);
            const here = this.#vertex(
                [sin / 2, side / 2, (cos / 2) * side],
                [0, side, 0],
                [sin / 2 + 0.5, cos / 2 + 0.5],
            );
            this.#indices.push(center, here, center + 1 + ((segment + 1) % segments));
        }
        return this;
    }

    done(): Vertices {
        return {
            topology: "triangles",
            positions: new Float32Array(this.#positions.flat()),
            normals: new Float32Array(this.#normals.flat()),
            uv0: new Float32Array(this.#uvs.flat()),
            indices: new Uint32Array(this.#indices),
        };
    }

    #vertex(position: Point, normal: Point, uv: Pair): number {
        this.#normals.push(normal);
        this.#uvs.push(uv);
        return this.#positions.push(position) - 1;
    }
}

const makers: Record<Shape, () => Vertices> = {
    box() {
        const box = new Builder();
        for (const side of [1, -1]) {
            box.square(0.5, [side, 0, 0], [0, 1, 0]);
            box.square(0.5, [0, side, 0], [0, 0, -side]);
            box.square(0.5, [0, 0, side], [0, 1, 0]);
        }
        return box.done();
    },
    sphere() {
        const normals = Array.from({ length: sphereRings + 1 }, (_, ring) => onCircle(ring, 2 * sphereRings));
        return new Builder().turned(normals.map((normal) => ({ at: [normal[0] / 2, normal[1] / 2], normal }))).done();
    },
    plane: () => new Builder().square(0, [0, 1, 0], [0, 0, -1]).done(),
    cylinder() {
        const normal: Pair = [1, 0];
        const wall = new Builder().turned([0.5, -0.5].map((y) => ({ at: [0.5, y], normal })));
        return wall.cap(1).cap(-1).done();
    },
    cone() {
        const normal: Pair = [2 / Math.sqrt(5), 1 / Math.sqrt(5)];
        const wall = new Builder().turned([0, 0.5].map((out) => ({ at: [out, 0.5 - 2 * out], normal })));
        return wall.cap(-1).done();
    },
    grid() {
        const places = Array.from({ length: gridCells + 1 }, (_, line) => line / gridCells - 0.5);
        const ends = places.flatMap((at) => [at, 0, -0.5, at, 0, 0.5, -0.5, 0, at, 0.5, 0, at]);
        return { topology: "lines", positions: new Float32Array(ends) };
    },
    axes: () => ({
        topology: "lines",
        positions: new Float32Array([0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1]),
        colors: new Float32Array([1, 0, 0, 1, 1, 0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1, 1]),
    }),
};

export function shapeVertices(shape: Shape): Vertices {
    // A replica may hold a shape from a later version.
    return (makers[shape] ?? makers.box)();
}

/** From (0, 0) to (1, 1), for sprites and particles. */
export function quadVertices(): Vertices {
    return {
        topology: "triangles",
        positions: new Float32Array([0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]),
        uv0: new Float32Array([0, 1, 1, 1, 1, 0, 0, 0]),
        indices: new Uint32Array([0, 1, 2, 0, 2, 3]),
    };
}
