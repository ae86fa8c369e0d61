/** Runs `work` at once, and then at most once in each period for as long as it is asked for. */
export function throttled(periodMs: number, work: () => void): () => void {
    let resting = false;
    let wanted = false;
    return function ask() {
        wanted = resting;
        if (resting) return;
        resting = true;
        setTimeout(() => {
            resting = false;
            if (wanted) ask();
        }, periodMs);
        work();
    };
}
