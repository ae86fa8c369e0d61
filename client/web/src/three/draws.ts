// The random numbers of one particle: see docs/particles.md. BigInt would be too slow, so a 64-bit number is two halves.

const gammaHigh = 0x9e3779b9;
const gammaLow = 0x7f4a7c15;

/** Wrapping 64-bit arithmetic, in place. */
class Bits {
    high = 0;
    low = 0;

    set(high: number, low: number): this {
        this.high = high >>> 0;
        this.low = low >>> 0;
        return this;
    }

    add(high: number, low: number): this {
        const sum = this.low + low;
        return this.set(this.high + high + (sum > 0xffffffff ? 1 : 0), sum);
    }

    times(high: number, low: number): this {
        const bottom = Math.imul(this.low, low) >>> 0;
        // The double's error is far below 2^32, so rounding gives the exact carry.
        const carry = Math.round((this.low * low - bottom) / 2 ** 32);
        return this.set(carry + Math.imul(this.low, high) + Math.imul(this.high, low), bottom);
    }

    /** The finaliser of SplitMix64. */
    mix(): this {
        return this.#fold(30).times(0xbf58476d, 0x1ce4e5b9).#fold(27).times(0x94d049bb, 0x133111eb).#fold(31);
    }

    #fold(shift: number): this {
        return this.set(
            this.high ^ (this.high >>> shift),
            this.low ^ ((this.low >>> shift) | (this.high << (32 - shift))),
        );
    }
}

/** The number of each quantity's first draw. A vector takes one for each component. */
export const firstDraw = {
    lifespan: 0,
    offset: 1,
    start_color: 4,
    end_color: 8,
    start_size: 12,
    end_size: 13,
    start_spin: 14,
    end_spin: 15,
    direction: 16,
    speed: 19,
    radial_acceleration: 20,
    tangential_acceleration: 21,
    angle: 22,
    degrees_per_second: 23,
    start_radius: 24,
    end_radius: 25,
} as const;

export class Draws {
    readonly #seed: Bits;
    readonly #key = new Bits();
    readonly #work = new Bits();

    constructor(seed: number) {
        this.#seed = new Bits().set(0, seed).add(gammaHigh, gammaLow).mix();
    }

    /** Chooses the particle that later draws are for. */
    turnTo(particle: number): void {
        this.#key.set(particle / 2 ** 32, particle).times(gammaHigh, gammaLow);
        this.#key.add(this.#seed.high, this.#seed.low).mix();
    }

    /** base + variance * U, in float32. */
    varied(base: number, variance: number, draw: number): number {
        if (variance === 0) return Math.fround(base);
        const bits = this.#work.set(0, draw + 1).times(gammaHigh, gammaLow);
        const uniform = (bits.add(this.#key.high, this.#key.low).mix().high >>> 8) / 2 ** 23 - 1;
        return Math.fround(Math.fround(base) + Math.fround(Math.fround(variance) * uniform));
    }
}
