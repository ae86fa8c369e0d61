// When an emitter's particles are born, and how long they can live: see docs/particles.md.
import type { Emitter } from "../generated/schema.js";

export const stepsPerSecond = 60;

// The server's limits, which are part of what an emitter means.
const mostParticles = 1_000_000;
const highestRate = 1e7;
const longestLifespan = 600;

/** A count this near a whole number has reached it, so that rounding moves no step and no birth. */
const nearly = 1e-6;
const largestCount = 2 ** 52;

/** Particle n is born at n / rate. A step counts from the emitter's start, and is -1 before it. */
export class Emission {
    readonly longestLife: number = 0;
    /** How many particles can be alive at once. */
    readonly capacity: number = 0;
    readonly #rate: number = 1;
    readonly #total: number = 0;

    constructor(emitter: Emitter) {
        const most = Math.min(emitter.max_particles, mostParticles);
        const lifespan = Math.fround(emitter.lifespan.base);
        const rate = emitter.rate === undefined ? most / lifespan : Math.fround(emitter.rate);
        const life = lifespan + Math.abs(Math.fround(emitter.lifespan.variance));
        const duration = Math.fround(emitter.duration ?? Infinity);
        if (!(most > 0 && rate > 0 && life > 0 && duration > 0)) return;

        this.#rate = Math.min(rate, highestRate);
        this.longestLife = Math.min(life, most / this.#rate, longestLifespan);
        this.capacity = Math.min(most, Math.ceil(this.longestLife * this.#rate) + 1);
        // The duration is a float: 0.1 s at 100 a second is 10 particles, though the float is a little over 0.1.
        this.#total = Math.min(Math.ceil(duration * this.#rate * (1 - 2 ** -23)), 2 * largestCount);
    }

    /** More steps than any particle lives. */
    get lifeSteps(): number {
        return Math.floor(this.longestLife * stepsPerSecond) + 2;
    }

    /** The last whole step at or before `clock`. */
    stepAt(clock: number): number {
        const step = Math.floor(clock * stepsPerSecond + nearly);
        if (!(step >= 0)) return -1;
        return Math.floor(Math.min(step, largestCount / Math.max(1, this.#rate / stepsPerSecond)));
    }

    bornBy(step: number): number {
        return step < 0 ? 0 : this.#bornByTime(step / stepsPerSecond);
    }

    /** No particle before this one is alive at a step. */
    oldestAt(step: number): number {
        const born = this.bornBy(step);
        const aged = this.#bornByTime(step / stepsPerSecond - this.longestLife);
        return Math.min(Math.max(aged, born - this.capacity), born);
    }

    age(particle: number, step: number): number {
        return Math.max(0, step / stepsPerSecond - particle / this.#rate);
    }

    #bornByTime(time: number): number {
        if (time < -nearly / stepsPerSecond) return 0;
        return Math.min(this.#total, Math.floor(Math.max(0, time * this.#rate + nearly)) + 1);
    }
}
