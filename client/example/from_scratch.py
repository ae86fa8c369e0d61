"""A client made from docs/protocol.md and the schemas, with none of Diorama's code. `diorama conform` can check it:

flatc --python --gen-object-api --gen-onefile --gen-all -o generated schemas/wire.fbs
diorama conform -- env PYTHONPATH=generated python3 client/example/from_scratch.py

It reads its socket only while it waits for an answer, and sends no heartbeat: if it is dropped, it reconnects.
"""

import json
import os
import socket
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import flatbuffers
import wire_generated as wire

ROOT = 0
PASSING_ERRORS = (wire.ErrorCode.unavailable, wire.ErrorCode.timed_out)


def make(kind, **fields):
    """A table or a struct of the schemas."""
    value = getattr(wire, kind + "T")()
    vars(value).update(fields)
    return value


def items(vector):
    return [] if vector is None else vector


def text(string):
    return (string or b"").decode()


@dataclass
class Node:
    parent: int | None = None
    arrival: int = 0
    name: str = ""
    position: tuple = (0, 0, 0)
    orientation: tuple = (0, 0, 0, 1)
    scale: tuple = (1, 1, 1)
    z_order: int = 0
    metadata: dict = field(default_factory=dict)


class Replica:
    def __init__(self):
        self.revision = None
        self.nodes = {}
        self.ids = {}  # By handle.
        self.news = {"destroyed": [], "left": [], "events": []}

    def apply(self, chunks):
        changes = [chunk.changes for chunk in chunks if chunk.changes]

        def rows(name):
            for column in filter(None, (getattr(each, name) for each in changes)):
                yield from zip(items(column.nodes), items(column.values), strict=True)

        def updates(name):
            return ((self.nodes[self.ids[handle]], value) for handle, value in rows(name))

        bound = {handle: int(id) for handle, id in rows("bound")}
        self.ids.update(bound)
        self.nodes.update({id: Node() for id in bound.values()})
        for node, place in updates("places"):
            node.parent, node.arrival = place.parent, place.arrival
        for node, name in updates("names"):
            node.name = text(name)
        for node, vector in updates("positions"):
            node.position = (vector.x, vector.y, vector.z)
        for node, quaternion in updates("orientations"):
            node.orientation = (quaternion.x, quaternion.y, quaternion.z, quaternion.w)
        for node, vector in updates("scales"):
            node.scale = (vector.x, vector.y, vector.z)
        for node, attributes in updates("attributes"):
            node.z_order = attributes.zOrder
        for node, metadata in updates("metadata"):
            node.metadata = {text(entry.key): json.loads(entry.json) for entry in items(metadata.entries)}
        fates = {fate: [items(getattr(each, fate)) for each in changes] for fate in ("destroyed", "left")}
        self.remove({int(id): fate for fate, lists in fates.items() for ids in lists for id in ids})
        if chunks[-1].snapshot:
            self.nodes = {id: self.nodes[id] for id in bound.values()}
        self.news["events"] += [text(event.name) for chunk in chunks for event in items(chunk.events)]
        self.revision = chunks[-1].revision

    def remove(self, fates):
        for id in self.parents_first():
            fates.setdefault(id, fates.get(self.nodes[id].parent))
            if fates[id]:
                self.news[fates[id]].append(id)
                del self.nodes[id]

    def parents_first(self):
        children = defaultdict(list)
        for id, node in sorted(self.nodes.items(), key=lambda item: (item[1].z_order, item[1].arrival)):
            children[node.parent].append(id)
        order, stack = [], children[ROOT][::-1]
        while stack:
            order.append(stack.pop())
            stack += children[order[-1]][::-1]
        return order

    def dump(self):
        news, self.news = self.news, {kind: [] for kind in self.news}
        nodes = [{"id": id, **vars(self.nodes[id])} for id in self.parents_first()]
        return {"revision": self.revision, "nodes": nodes, **news}


class Client:
    def __init__(self, server, scene):
        self.address = (urlsplit(server).hostname, urlsplit(server).port)
        self.scene = scene
        self.replica = Replica()
        self.socket = self.identity = self.resume = None
        self.roots = []  # Those of the view that the replica holds.
        self.kept = {}  # Batches that are not settled, by sequence number.
        self.sequence = self.request = self.epoch = self.deltas = 0
        self.chunks, self.next_roots = [], []

    def send(self, kind, **fields):
        builder = flatbuffers.Builder(0)
        frame = make("Frame", messageType=getattr(wire.Message, kind), message=make(kind, **fields))
        builder.FinishSizePrefixed(frame.Pack(builder), b"DIOR")
        self.socket.sendall(builder.Output())

    def read(self, count):
        data = b""
        while len(data) < count:
            piece = self.socket.recv(count - len(data))
            if not piece:
                raise ConnectionError("the server closed the connection")
            data += piece
        return data

    def receive(self):
        """Takes one message, and does what it calls for."""
        body = self.read(int.from_bytes(self.read(4), "little"))
        message = wire.FrameT.InitFromObj(wire.Frame.GetRootAs(body)).message
        match message:
            case wire.FailureT() if message.error.code in PASSING_ERRORS:
                raise ConnectionError(text(message.error.message))
            case wire.FailureT():
                sys.exit(text(message.error.message))
            case wire.RefusedT():
                print("refused:", text(message.error.message), file=sys.stderr)
                self.kept.pop(message.sequence, None)
            case wire.DurableT():
                self.kept = {number: batch for number, batch in self.kept.items() if number > message.sequence}
            case wire.SubscribedT():
                self.next_roots = [int(id) for id in items(message.roots)]
            case wire.DeltaT():
                self.take_chunk(message)
        return message

    def take_chunk(self, chunk):
        self.chunks.append(chunk)
        if chunk.more:
            return
        self.replica.apply(self.chunks)
        self.chunks = []
        self.roots = self.next_roots
        self.resume = make("ResumePoint", epoch=self.epoch, revision=chunk.revision)
        self.deltas += 1
        self.send("Received", deltas=self.deltas)

    def wait_for(self, kind):
        while not isinstance(message := self.receive(), kind):
            pass
        return message

    def ask(self, kind, answer, **fields):
        self.request += 1
        self.send(kind, request=self.request, **fields)
        return self.wait_for(answer)

    def connect(self):
        self.socket = socket.create_connection(self.address)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.chunks, self.deltas = [], 0
        self.send("Hello", version=1, user="scratch", scene=self.scene, identity=self.identity)
        welcome = self.wait_for(wire.WelcomeT)
        if self.identity and vars(self.identity) != vars(welcome.identity):
            print(f"nobody knows what became of {len(self.kept)} batches", file=sys.stderr)
            self.kept, self.sequence = {}, 0
        self.identity, self.epoch = welcome.identity, welcome.epoch
        for number in self.kept:
            self.send_batch(number)
        self.subscribe(self.roots, self.resume)

    def insist(self, work):
        """Does the work, anew on a new connection whenever one is lost."""
        while True:
            try:
                if not self.socket:
                    self.connect()
                return work()
            except ConnectionRefusedError:
                raise
            except ConnectionError:
                self.socket.close()
                self.socket = None

    def subscribe(self, roots, resume=None):
        self.ask("Subscribe", wire.SubscribedT, roots=[make("Ref", id=id) for id in roots], resume=resume)
        while self.wait_for(wire.DeltaT).more:
            pass

    def sync(self):
        done = self.ask("Sync", wire.DoneT)
        while self.replica.revision < done.revision:
            self.receive()

    def send_batch(self, number):
        self.send("Submit", sequence=number, commands=self.kept[number], settled=min(self.kept) - 1)

    def submit(self, commands):
        self.sequence += 1
        number = self.sequence
        self.kept[number] = commands
        self.insist(lambda: number in self.kept and self.send_batch(number))


def answer(client, line):
    """The lines of docs/conform.md."""
    match line.split():
        case ["dump"]:
            client.insist(client.sync)
            return client.replica.dump()
        case ["view", *roots]:
            client.insist(lambda: client.subscribe([int(id) for id in roots]))
        case ["translate", id, x, y, z]:
            by = make("Vec3", x=float(x), y=float(y), z=float(z))
            translate = make("Translate", node=make("Ref", id=int(id)), by=by)
            client.submit([make("Command", opType=wire.Op.Translate, op=translate)])
    return {}


def main():
    client = Client(os.environ["DIORAMA_SERVER"], os.environ["DIORAMA_SCENE"])
    client.insist(client.sync)
    print(json.dumps({"can": ["metadata", "removals", "events", "view", "write", "reconnect"]}), flush=True)
    for line in sys.stdin:
        print(json.dumps(answer(client, line)), flush=True)


if __name__ == "__main__":
    main()
