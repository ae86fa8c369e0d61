"""Renders a synthetic data set: objects in random poses, with depth, masks, poses and intrinsics."""

import argparse
from pathlib import Path

import diorama
import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--count", type=int, default=20)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
options.folder.mkdir(parents=True, exist_ok=True)
random = np.random.default_rng(options.seed)

with diorama.start() as scene:
    tiles = np.indices((12, 12)).sum(axis=0) % 2
    scene.add_plane("/table", 12, texture=np.kron(0.55 + 0.15 * tiles, np.ones((32, 32))))
    scene.add_light("/sun", kind="directional", intensity=2, position=(2, 5, 3), look_at=(0, 0, 0))
    camera = scene.add_camera("/camera", projection="pinhole", fx=600, fy=600, cx=320, cy=240)
    objects = [
        scene.add_box("/box", (0.7, 0.5, 0.4)),
        scene.add_sphere("/ball", 0.35),
        scene.add_cylinder("/can", 0.22, 0.7),
        scene.add_cone("/cone", 0.3, 0.7),
    ]
    corners = np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, -1], [1, 0, 1]]) * 0.65

    for index in range(options.count):
        positions = random.permutation(corners) + random.uniform((-0.15, 0.5, -0.15), (0.15, 0.8, 0.15), (4, 3))
        orientations = random.normal(size=(4, 4))  # Normalised, these are uniform over all rotations.
        bearing = random.uniform(0, 2 * np.pi)
        with scene.draft() as batch:
            scene.set_many(objects, positions=positions, orientations=orientations)
            for node in objects:
                node.color = random.uniform(0.15, 0.95, 3)
            camera.position = (3.5 * np.cos(bearing), random.uniform(2, 3.5), 3.5 * np.sin(bearing))
            camera.look_at((0, 0.5, 0))
        picture = scene.render(camera, batch=batch, width=640, height=480, outputs=["color", "depth", "ids"])

        state = scene.arrays(objects)
        picture.save(options.folder / f"{index:05}.png")
        np.savez_compressed(
            options.folder / f"{index:05}.npz",
            names=state.names,
            masks=picture.ids == state.ids[:, None, None],
            object_to_world=state.worlds,
            depth=picture.depth,
            intrinsics=picture.intrinsics,
            camera_to_world=picture.camera_to_world,
        )
print(f"Wrote {options.count} samples to {options.folder}")
