"""Streams a jointed arm's angles at 100 Hz. Open the link that it prints to watch."""

import argparse
import time

import diorama
import numpy as np

RATE_HZ = 100
AXES = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 1], [0, 0, 1]])
LENGTHS = [0.3, 1.0, 0.8, 0.35]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--server", help="a running daemon; by default it starts its own")
parser.add_argument("--seconds", type=float, default=600)
options = parser.parse_args()

if options.server:
    scene = diorama.connect("arm", options.server, create=True, tick_rate=RATE_HZ)
else:
    scene = diorama.start("arm", tick_rate=RATE_HZ)

with scene:
    joints = []
    with scene.batch():
        scene.add_grid("/floor", 4)
        path, height = "/arm", 0.0
        for name, length in zip(["base", "shoulder", "elbow", "wrist"], LENGTHS, strict=True):
            path += f"/{name}"
            joints.append(scene.add_sphere(path, 0.12, color="#39424e", position=(0, height, 0)))
            scene.add_cylinder(f"{path}/link", 0.07, length, color="#e8a33d", position=(0, length / 2, 0))
            height = length
        tool = scene.add_axes(f"{path}/tool", 0.3, position=(0, height, 0))
    scene.show(wait=False)

    start = time.monotonic()
    for sample in range(1, round(options.seconds * RATE_HZ) + 1):
        seconds = sample / RATE_HZ
        degrees = np.array([120, 40, 70, 50]) * np.sin(seconds * np.array([0.5, 0.9, 1.3, 2.1]))
        # Transient: the next sample replaces this one, so it is neither stored nor waited for.
        with scene.batch(transient=True, wait=False):
            scene.set_many(joints, orientations=diorama.rotations.about(AXES, degrees))
        time.sleep(max(0, start + seconds - time.monotonic()))

    scene.sync()
    print("The tool is at", *tool.world_position)
