// The particle simulation of docs/particles.md.
import { MathUtils, Matrix3, type Matrix4, Vector3, Vector4 } from "three";
import type { Emitter } from "../generated/schema.js";
import { Draws, firstDraw } from "./draws.js";
import { Emission, stepsPerSecond } from "./emission.js";

export interface Particle {
    /** Counts births from 0. */
    number: number;
    /** In the emitter's `space`. */
    readonly position: Vector3;
    /** sRGB, and alpha. */
    readonly color: Vector4;
    size: number;
    spin: number;
}

type Quantity = keyof typeof firstDraw;
type VectorQuantity = "offset" | "direction";
type ColorQuantity = "start_color" | "end_color";

// Where each value is in a particle's row. A pair is the value at birth and then at death.
const [lifespan, origin, colors, sizes, spins] = [0, 1, 4, 12, 14];
// Gravity mode. The accelerations are radial and tangential.
const [position, velocity, accelerations] = [16, 19, 22];
// Radius mode, where `position` is the centre. The orbit is the angle, its rate, and a pair of radii.
const [xAxis, yAxis, orbit] = [19, 22, 25];
const rowLength = 29;

const axes = new Matrix3();
const vector = new Vector3();
const endColor = new Vector4();

/**
 * The particles depend only on the emitter and its clock, however the clock got there.
 *
 *     const sparks = new ParticleSystem(emitter);
 *     sparks.advanceTo(emitterClock(emitter, replica.clock.time), new Matrix4().fromArray(node.world));
 *     sparks.forEach((particle) => draw(particle));
 */
export class ParticleSystem {
    readonly #emission: Emission;
    readonly #draws: Draws;
    /** A ring: particle n has row n % capacity. */
    readonly #rows: Float32Array;
    #step = -1;
    /** Before this step, the ring lacks particles that were born before the last restart. */
    #wholeFrom = -1;
    // The numbers of the particles in the ring. Some may have died early.
    #first = 0;
    #end = 0;

    constructor(readonly emitter: Emitter) {
        this.#emission = new Emission(emitter);
        this.#draws = new Draws(emitter.seed);
        this.#rows = new Float32Array(this.#emission.capacity * rowLength);
    }

    /** Whether it has reached this clock. */
    isAt(clock: number): boolean {
        return this.#step === this.#emission.stepAt(clock);
    }

    /**
     * `birthFrame` leads from the emitter's node to the space where its particles stay. It stops early once it has
     * spent `budget` particle steps, and a later call goes on. Returns the steps spent.
     */
    advanceTo(clock: number, birthFrame: Matrix4, budget = Infinity): number {
        const emission = this.#emission;
        const target = emission.stepAt(clock);
        if (target < this.#wholeFrom || target < this.#step || target - this.#step > emission.lifeSteps) {
            this.#step = Math.max(-1, target - emission.lifeSteps);
            this.#wholeFrom = this.#step < 0 ? this.#step : target;
            this.#first = this.#end = emission.bornBy(this.#step);
        }
        let spent = 0;
        for (; this.#step < target && spent < budget; spent += Math.max(1, this.#end - this.#first)) {
            this.#first = Math.max(this.#first, emission.oldestAt(++this.#step));
            for (let number = this.#first; number < this.#end; ++number) this.#fall(number, 1 / stepsPerSecond);
            const born = emission.bornBy(this.#step);
            for (this.#end = Math.max(this.#end, this.#first); this.#end < born; ++this.#end) {
                this.#bear(this.#end, birthFrame);
            }
        }
        return spent;
    }

    /** Visits the live particles, oldest first. Each call gets the same object, with new values. */
    forEach(visit: (particle: Particle) => void): void {
        const rows = this.#rows;
        const particle: Particle = { number: 0, position: new Vector3(), color: new Vector4(), size: 0, spin: 0 };
        for (let number = this.#first; number < this.#end; ++number) {
            const at = this.#rowOf(number);
            const age = this.#emission.age(number, this.#step);
            if (age >= rows[at + lifespan]) continue;
            const progress = age / rows[at + lifespan];
            particle.number = number;
            particle.position.fromArray(rows, at + origin).add(vector.fromArray(rows, at + position));
            if (this.emitter.mode === "radius") {
                const angle = MathUtils.degToRad(rows[at + orbit] + rows[at + orbit + 1] * age);
                const radius = this.#between(at + orbit + 2, progress);
                particle.position.addScaledVector(vector.fromArray(rows, at + xAxis), radius * Math.cos(angle));
                particle.position.addScaledVector(vector.fromArray(rows, at + yAxis), radius * Math.sin(angle));
            }
            particle.color.fromArray(rows, at + colors).lerp(endColor.fromArray(rows, at + colors + 4), progress);
            particle.size = this.#between(at + sizes, progress);
            particle.spin = this.#between(at + spins, progress);
            visit(particle);
        }
    }

    #rowOf(number: number): number {
        return (number % this.#emission.capacity) * rowLength;
    }

    #between(pair: number, progress: number): number {
        return MathUtils.lerp(this.#rows[pair], this.#rows[pair + 1], progress);
    }

    #draw(name: Exclude<Quantity, VectorQuantity | ColorQuantity>): number {
        return this.#draws.varied(this.emitter[name].base, this.emitter[name].variance, firstDraw[name]);
    }

    #drawPart(name: VectorQuantity | ColorQuantity, part: number): number {
        const { base, variance } = this.emitter[name];
        return this.#draws.varied(base[part], variance[part], firstDraw[name] + part);
    }

    #drawVector(name: VectorQuantity): Vector3 {
        return vector.set(this.#drawPart(name, 0), this.#drawPart(name, 1), this.#drawPart(name, 2));
    }

    #bear(number: number, frame: Matrix4): void {
        const rows = this.#rows;
        const at = this.#rowOf(number);
        this.#draws.turnTo(number);
        rows[at + lifespan] = MathUtils.clamp(this.#draw("lifespan"), 0, this.#emission.longestLife);
        vector.setFromMatrixPosition(frame).toArray(rows, at + origin);
        for (let part = 0; part < 4; ++part) {
            rows[at + colors + part] = MathUtils.clamp(this.#drawPart("start_color", part), 0, 1);
            rows[at + colors + 4 + part] = MathUtils.clamp(this.#drawPart("end_color", part), 0, 1);
        }
        rows.set([Math.max(this.#draw("start_size"), 0), Math.max(this.#draw("end_size"), 0)], at + sizes);
        rows.set([this.#draw("start_spin"), this.#draw("end_spin")], at + spins);
        axes.setFromMatrix4(frame);
        this.#drawVector("offset")
            .applyMatrix3(axes)
            .toArray(rows, at + position);

        if (this.emitter.mode === "radius") {
            vector.setFromMatrixColumn(frame, 0).toArray(rows, at + xAxis);
            vector.setFromMatrixColumn(frame, 1).toArray(rows, at + yAxis);
            rows.set([this.#draw("angle"), this.#draw("degrees_per_second")], at + orbit);
            rows.set([this.#draw("start_radius"), this.#draw("end_radius")], at + orbit + 2);
            return;
        }
        const launch = this.#drawVector("direction").normalize().multiplyScalar(this.#draw("speed"));
        launch.applyMatrix3(axes).toArray(rows, at + velocity);
        rows.set([this.#draw("radial_acceleration"), this.#draw("tangential_acceleration")], at + accelerations);
        // Its first step is the part of this one since its birth.
        this.#fall(number, this.#emission.age(number, this.#step));
    }

    #fall(number: number, seconds: number): void {
        if (this.emitter.mode === "radius") return;
        const rows = this.#rows;
        const at = this.#rowOf(number);
        const { gravity } = this.emitter;
        const { x, y, z } = vector.fromArray(rows, at + position).normalize();
        const radial = rows[at + accelerations];
        const tangential = rows[at + accelerations + 1];
        rows[at + velocity] += (gravity[0] + radial * x - tangential * y) * seconds;
        rows[at + velocity + 1] += (gravity[1] + radial * y + tangential * x) * seconds;
        rows[at + velocity + 2] += (gravity[2] + radial * z) * seconds;
        for (let axis = 0; axis < 3; ++axis) rows[at + position + axis] += rows[at + velocity + axis] * seconds;
    }
}

/** The seconds for which an emitter has run, at a time of its scene. */
export function emitterClock(emitter: Emitter, sceneTime: number): number {
    return (emitter.paused_at ?? sceneTime) - emitter.started_at;
}
