export interface Deferred<Value> {
    readonly promise: Promise<Value>;
    readonly resolve: (value: Value | Promise<Value>) => void;
    readonly reject: (error: Error) => void;
}

/** `Promise.withResolvers`, which Node 18 lacks. */
export function deferred<Value>(): Deferred<Value> {
    let resolve!: Deferred<Value>["resolve"];
    let reject!: Deferred<Value>["reject"];
    const promise = new Promise<Value>((...settlers) => ([resolve, reject] = settlers));
    return { promise, resolve, reject };
}
