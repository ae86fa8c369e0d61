import { MathUtils, Matrix4, type Vector3 } from "three";
import type { Emitter } from "../commands.js";
import { type Batch, tintAt, toLinear } from "./batch.js";
import { emitterClock, ParticleSystem } from "./particles.js";
import type { DrawnNode } from "./source.js";

/** The sum of `max_particles` that is drawn. */
const mostParticles = 2_000_000;
/** So that a long replay is spread over frames, and the page stays alive. */
const stepsPerFrame = 4_000_000;

// A particle in `#particles` is its position in the world, and then these.
const [colorAt, sizeAt, spinAt] = [3, 7, 8];
const particleLength = 9;

const worldOf = (node: DrawnNode | null) => (node ? new Matrix4().fromArray(node.world) : new Matrix4());

/** The space in which an emitter's particles stay. */
function spaceOf({ space }: Emitter, node: DrawnNode): Matrix4 {
    return worldOf(space === "world" ? null : space === "local" ? node : node.parent);
}

function birthFrame(emitter: Emitter, node: DrawnNode): Matrix4 {
    if (emitter.space === "local") return new Matrix4();
    return spaceOf(emitter, node).invert().multiply(worldOf(node));
}

/** Equal for emitters with the same particles. A pause changes only how scene time maps to an emitter's clock. */
const keyOf = (emitter: Emitter) => JSON.stringify({ ...emitter, started_at: undefined, paused_at: undefined });

/** The emitters that are shown, and their particles. */
export class Emitters {
    /** How many particles the last `advance` left. */
    count = 0;
    readonly #systems = new Map<DrawnNode, Map<Emitter, ParticleSystem | undefined>>();
    #particles = new Float32Array(0);
    #changed = false;

    /** Sets which emitters a node shows, and notes that it may have moved. */
    set(node: DrawnNode, emitters: readonly Emitter[]): void {
        const old = this.#systems.get(node);
        this.#changed = true;
        if (emitters.length === 0) return void this.#systems.delete(node);
        // A change to one of a node's entities may bring new objects for all of them.
        const kept = new Map([...(old ?? [])].map(([emitter, system]) => [keyOf(emitter), system]));
        this.#systems.set(node, new Map(emitters.map((emitter) => [emitter, kept.get(keyOf(emitter))])));
    }

    has(node: DrawnNode): boolean {
        return this.#systems.has(node);
    }

    /** Whether an emitter has yet to reach that time of the scene. */
    isBehind(time: number): boolean {
        const systems = [...this.#systems.values()].flatMap((ofNode) => [...ofNode]);
        return systems.some(([emitter, system]) => system && !system.isAt(emitterClock(emitter, time)));
    }

    /** Says whether the particles may have changed. */
    advance(time: number): boolean {
        if (!this.#changed && !this.isBehind(time)) return false;
        this.#changed = false;
        this.count = 0;
        let [room, steps] = [mostParticles, stepsPerFrame];
        for (const [node, systems] of this.#systems) {
            for (const [emitter, known] of systems) {
                const system = emitter.max_particles > room ? undefined : (known ?? new ParticleSystem(emitter));
                systems.set(emitter, system);
                if (!system) continue;
                room -= emitter.max_particles;
                steps -= system.advanceTo(emitterClock(emitter, time), birthFrame(emitter, node), steps);
                this.#collect(system, spaceOf(emitter, node));
            }
        }
        return true;
    }

    position(particle: number, target: Vector3): Vector3 {
        return target.fromArray(this.#particles, particle * particleLength);
    }

    /** Adds a particle to a batch of quads, facing a camera with this world matrix. */
    append(particle: number, batch: Batch, { elements: camera }: Matrix4): void {
        const particles = this.#particles;
        const from = particle * particleLength;
        const at = batch.push();
        const { data } = batch;
        const cos = Math.cos(particles[from + spinAt]) * particles[from + sizeAt];
        const sin = Math.sin(particles[from + spinAt]) * particles[from + sizeAt];
        for (let axis = 0; axis < 3; ++axis) {
            const right = (data[at + 4 * axis] = camera[axis] * cos + camera[4 + axis] * sin);
            const up = (data[at + 4 * axis + 1] = camera[4 + axis] * cos - camera[axis] * sin);
            data[at + 4 * axis + 3] = particles[from + axis] - (right + up) / 2;
        }
        for (let part = 0; part < 4; ++part) data[at + tintAt + part] = particles[from + colorAt + part];
    }

    #collect(system: ParticleSystem, toWorld: Matrix4): void {
        system.forEach(({ position, color, size, spin }) => {
            if (!(position.applyMatrix4(toWorld).length() + size < 1e18)) return;
            const at = this.count++ * particleLength;
            if (at === this.#particles.length) {
                const old = this.#particles;
                this.#particles = new Float32Array(2 * at + particleLength);
                this.#particles.set(old);
            }
            position.toArray(this.#particles, at);
            color
                .set(toLinear(color.x), toLinear(color.y), toLinear(color.z), color.w)
                .toArray(this.#particles, at + colorAt);
            this.#particles[at + sizeAt] = size;
            this.#particles[at + spinAt] = MathUtils.degToRad(spin);
        });
    }
}
