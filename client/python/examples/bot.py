"""A bot that tidies up after other users: whatever they put or move under /board, it snaps to the nearest square."""

import argparse

import diorama
import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--server", help="a running daemon; by default it starts its own")
options = parser.parse_args()

if options.server:
    scene = diorama.connect("game", options.server, user="bot", create=True)
else:
    scene = diorama.start("game", user="bot")
board = scene.add_grid("/board", 10)
if not board.children:
    scene.add_box("/board/piece", 0.8, color="#4d9de0", position=(0.5, 0.4, 0.5))
scene.set_presence("Tidy bot", color="#3bb273")


@scene.on_change
def snap(change: diorama.NodeChange) -> None:
    if change.kind != "created" and not change.fields & {"position", "place"}:
        return
    piece, seen = change.node, scene.revision
    try:
        x, y, z = position = piece.position
        square = np.array([np.floor(x) + 0.5, y, np.floor(z) + 0.5])
        # The bot hears of its own edits too, and this is what ends the exchange.
        if piece.parent != board or np.array_equal(position, square):
            return
        with scene.batch():
            piece.expect(seen, "position", "parent")
            piece.position = square
            piece.emit("snapped", {"from": position, "to": square})
    except (diorama.Conflict, diorama.Locked, diorama.NotFound):
        pass  # Someone has moved it again, holds it, or has deleted it. Their edit comes first.


scene.show()
