import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

/** A TCP relay on loopback, between a client and its daemon, that can stall and break. */
export class Proxy {
    url = "";
    /** Bytes that the daemon has sent, whether or not they were passed on. */
    bytesDown = 0;
    /** A connection on which the client has sent this text ends as soon as the daemon answers. */
    loseAnswersTo: string | undefined;
    private readonly sockets = new Set<Socket>();
    private readonly held = {
        up: undefined as (() => void)[] | undefined,
        down: undefined as (() => void)[] | undefined,
    };
    private refusing = false;
    private readonly server = createServer((client) => this.accept(client));

    private constructor(private readonly target: URL) {}

    static async start(target: string): Promise<Proxy> {
        const proxy = new Proxy(new URL(target));
        await once(proxy.server.listen(0, "127.0.0.1"), "listening");
        proxy.url = `http://127.0.0.1:${(proxy.server.address() as AddressInfo).port}`;
        return proxy;
    }

    /** "up" is towards the daemon. */
    stall(way: "up" | "down"): void {
        this.held[way] ??= [];
    }

    /** Ends the connections, and loses whatever was stalled. */
    cut(): void {
        this.held.up = this.held.down = undefined;
        for (const socket of this.sockets) socket.destroy();
    }

    /** The same, and lets no new one through until `resume`. */
    unplug(): void {
        this.refusing = true;
        this.cut();
    }

    resume(way?: "up" | "down"): void {
        this.refusing = false;
        for (const each of way ? [way] : (["up", "down"] as const)) {
            this.held[each]?.forEach((pass) => pass());
            this.held[each] = undefined;
        }
    }

    close(): void {
        this.unplug();
        this.server.close();
    }

    private accept(client: Socket): void {
        if (this.refusing) return void client.destroy();
        const daemon = connect(Number(this.target.port), this.target.hostname);
        daemon.on("data", (bytes) => (this.bytesDown += bytes.length));
        client.on("data", (bytes) => {
            if (this.loseAnswersTo && bytes.includes(this.loseAnswersTo)) {
                daemon.prependListener("data", () => client.destroy());
            }
        });
        this.relay(client, daemon, "up");
        this.relay(daemon, client, "down");
    }

    private relay(from: Socket, to: Socket, way: "up" | "down"): void {
        this.sockets.add(from.setNoDelay());
        from.on("data", (bytes) => {
            const pass = () => void to.write(bytes);
            if (this.held[way]) this.held[way].push(pass);
            else pass();
        });
        from.on("error", () => to.destroy());
        from.on("close", () => {
            this.sockets.delete(from);
            to.end();
        });
    }
}
