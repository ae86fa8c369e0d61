"""Geometry, textures and models, checked by what the renderer draws; and frames and picks themselves."""

import json

import diorama
import numpy as np
import PIL.Image
import pytest
from diorama import Camera, Shot
from support import assert_close, route

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
FACES = [[0, 1, 2], [0, 2, 3]]
# It sees from -1 to 1 each way.
FRONT = {"position": (0, 0, 5), "lens": Camera("orthographic"), "width": 32, "height": 32, "samples": 1}
FRONT["outputs"] = ["color", "depth", "ids"]
QUARTERS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)


def test_a_frame_has_colour_depth_ids_normals_and_its_camera(scene):
    box = scene.add_box("/box", color="#336699", unlit=True)
    intrinsics = [[50, 0, 30], [0, 60, 20], [0, 0, 1]]
    camera = scene.add("/camera", Camera.from_intrinsics(intrinsics), position=(0, 0, 3))
    picture = scene.render(
        camera, width=64, height=48, background=(0, 0, 0, 0), outputs=["color", "depth", "ids", "normals"]
    )
    assert [(image.shape, image.dtype) for image in (picture.color, picture.depth, picture.ids, picture.normals)] == [
        ((48, 64, 4), np.uint8), ((48, 64), np.float32), ((48, 64), np.int64), ((48, 64, 3), np.float32),
    ]  # fmt: skip
    assert picture.color[20, 30].tolist() == [0x33, 0x66, 0x99, 255]
    assert np.array_equal(np.argwhere(picture.ids == box.id)[[0, -1]], [[8, 20], [31, 39]])
    assert_close([picture.depth[20, 30], *picture.normals[20, 30]], [2.5, 0, 0, 1], 1e-3)
    assert (picture.color[0, 0, 3], picture.depth[0, 0], picture.ids[0, 0]) == (0, 0, 0)
    assert_close(picture.intrinsics, intrinsics)
    assert_close(picture.camera_to_world, camera.world)
    assert picture.revision == scene.revision
    assert picture.color.flags.writeable


@pytest.mark.parametrize(
    "lens", [Camera(), Camera("orthographic", height=3), Camera("pinhole", fx=70, fy=50, cx=9, cy=20)]
)
def test_pixels_unproject_onto_the_surface_that_they_show(scene, lens):
    scene.add_sphere("/ball", 1, position=(1, 2, 3))
    picture = scene.render(position=(3, 4, 6), target=(1, 2, 3), lens=lens, width=48, height=32, outputs="depth")
    points = picture.world_points()
    assert np.array_equal(np.isnan(points[..., 0]), picture.depth == 0)
    assert (picture.depth > 0).sum() > 100
    assert_close(np.linalg.norm(points[picture.depth > 0] - [1, 2, 3], axis=1), 1, 0.01)
    with pytest.raises(diorama.Conflict, match="has no color"):
        _ = picture.color


def test_cameras_share_the_revision_that_their_batch_made(scene, join):
    box, other = scene.add_box("/box"), join()
    shots = [Shot(position=eye, width=9, height=9, outputs="depth") for eye in ((0, 5, 0), (0, -5, 0))]
    pending = []
    for height in range(3):
        with scene.draft() as batch:
            box.position = (0, height, 0)
        pending.append((batch, scene.start_render(shots, batch=batch)))
        other["/box"].position = (50, 0, 0)
    for height, (batch, wait) in enumerate(pending):
        above, below = wait()
        assert above.revision == below.revision == batch.wait().revision
        assert_close([above.depth[4, 4], below.depth[4, 4]], [4.5 - height, 4.5 + height], 1e-3)


def test_a_frame_may_be_asked_for_at_a_revision_or_later(scene):
    scene.add_box("/box")
    assert scene.render(width=8, height=8, at_least=scene.revision).revision == scene.revision


def test_a_render_fails_for_its_batch_its_camera_or_its_size(scene):
    with scene.draft() as batch:
        scene["/missing"].destroy()
    with pytest.raises(diorama.NotFound):
        scene.render(batch=batch)
    with pytest.raises(diorama.NotFound):
        scene.render("/missing")
    with pytest.raises(diorama.LimitExceeded):
        scene.render(width=100_000)
    with pytest.raises(diorama.InvalidArgument, match="outputs: must be some of color"):
        scene.render(outputs=["rgb"])
    scene.flush()


def test_a_picture_is_saved_and_shown_as_a_png(scene, tmp_path):
    scene.add_cone("/cone")
    picture = scene.render(width=31, height=17)
    picture.save(tmp_path / "frame.png")
    with PIL.Image.open(tmp_path / "frame.png") as saved:
        assert np.array_equal(saved, picture.color)
    assert picture._repr_png_() == (tmp_path / "frame.png").read_bytes()


def test_a_mesh_is_seen_from_both_sides_in_its_srgb_vertex_colours(scene):
    scene.add_mesh("/sheet", SQUARE, FACES, colors=np.full((4, 3), [200, 100, 50], np.uint8), unlit=True)
    for z in (5, -5):
        assert scene.render(**FRONT | {"position": (0, 0, z)}).color[16, 16].tolist() == [200, 100, 50, 255]


@pytest.mark.parametrize("form", ["uint8", "float", "path", "bytes", "palette"])
def test_a_texture_is_the_right_way_up(scene, tmp_path, form):
    pixels, file = QUARTERS.repeat(16, axis=0).repeat(16, axis=1), tmp_path / "texture.png"
    PIL.Image.fromarray(pixels).save(file)
    forms = {"uint8": pixels, "float": pixels / 255, "path": file, "bytes": file.read_bytes()}
    texture = forms.get(form, PIL.Image.fromarray(pixels).quantize())
    scene.add_mesh("/sheet", SQUARE, FACES, uv=[[0, 1], [1, 1], [1, 0], [0, 0]], texture=texture, unlit=True)
    assert np.array_equal(scene.render(**FRONT).color[8::16, 8::16, :3], QUARTERS)
    scene["/sheet"].destroy()
    scene.add_sprite("/sprite", (2, 2), texture, position=(-1, -1, 0))
    assert np.array_equal(scene.render(**FRONT).color[8::16, 8::16, :3], QUARTERS)


def test_points_lines_and_instances_land_where_they_were_put(scene):
    cloud = scene.add_points("/cloud", [[-0.5, 0.5, 0], [0.5, 0.5, 0]], QUARTERS[0], point_size=4)
    lines = scene.add_lines("/lines", [[[-1, 0.03, 0], [-0.5, 0.03, 0]], [[0.5, 0.03, 0], [1, 0.03, 0]]], "#0000ff")
    boxes = scene.add_box("/boxes", 0.25, instances=[[-0.5, -0.5, 0], [0.5, -0.5, 0]])
    picture = scene.render(**FRONT)
    assert np.array_equal(picture.color[8, [8, 24], :3], QUARTERS[0])
    assert (picture.ids == cloud.id).sum() == 2 * 4 * 4
    assert picture.ids[15, [4, 16, 28]].tolist() == [lines.id, 0, lines.id]
    assert picture.ids[24, [8, 16, 24]].tolist() == [boxes.id, 0, boxes.id]


def test_a_frames_own_points_make_a_cloud_and_an_empty_cloud_clears_it(scene):
    box = scene.add_box("/box", color="#336699", unlit=True)
    before = scene.render(**FRONT)
    box.destroy()
    cloud = scene.add_points("/cloud", before.world_points(), before.color, point_size=1)
    assert np.array_equal(scene.render(**FRONT).color, before.color)
    assert scene.add_points("/cloud", []) == cloud
    assert cloud.entities == ()


def test_the_shapes_have_the_sizes_that_they_were_given(scene):
    shapes = {
        lambda: scene.add_sphere("/shape", 2): [2, 2, 2],
        lambda: scene.add_cylinder("/shape", 1, 6): [1, 3, 1],
        lambda: scene.add_plane("/shape", (2, 4)): [1, 0, 2],
        lambda: scene.add_grid("/shape", 6): [3, 0, 3],
        lambda: scene.add_axes("/shape", 2): [2, 2, 2],
    }
    for add, corner in shapes.items():
        add()
        assert_close(route(scene, "stats")["bounds"][1], corner)


def test_an_asset_of_several_chunks_comes_back_whole(scene):
    data = np.random.default_rng(1).bytes(5 << 20)
    assert scene.download(scene.upload(data)) == data
    with pytest.raises(diorama.NotFound):
        scene.download("0" * 64)


def test_picks_and_box_queries(scene):
    near, far = scene.add_box("/near"), scene.add_box("/far", position=(3, 0, -4))
    hit = scene.pick((0, 0, 5), (0, 0, -2))
    assert (hit.node, hit.entity, hit.distance, hit.normal.tolist()) == (near, near.entities[0].id, 4.5, [0, 0, 1])
    hits = scene.pick_many([[3, 0, 5], [9, 0, 5]], (0, 0, -1))
    assert [hit and hit.node for hit in hits] == [far, None]
    assert scene.nodes_in_box((2, -1, -5), (4, 1, 0)) == [far]


def write_model(folder, uri, **extra):
    folder.mkdir()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "sail", "mesh": 0, "translation": [0, 0, 1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": uri, "byteLength": 36}],
    }
    (folder / "boat.gltf").write_text(json.dumps(document | extra))
    (folder / "sail data.bin").write_bytes(SQUARE[:3].astype("<f4").tobytes())
    return folder / "boat.gltf"


def test_a_model_with_a_side_file_is_imported_and_exported(scene, tmp_path):
    model = write_model(tmp_path / "model", "sail%20data.bin", extensionsUsed=["EXT_unknown"])
    with pytest.warns(diorama.ModelWarning, match="EXT_unknown"):
        boat = scene.import_model(model, parent=scene.add("/sea", position=(5, 0, 0)))
    assert_close(scene["/sea/boat.gltf/sail"].world_position, [5, 0, 1])
    data = scene.export_model(tmp_path / "boat.glb", boat)
    assert data == (tmp_path / "boat.glb").read_bytes()
    scene["/sea"].destroy()
    assert scene.import_model(data, "again").path == "/again"
    assert route(scene, "stats")["bounds"] == [[4, -1, 1], [6, 1, 1]]


@pytest.mark.parametrize("name", ["boat.obj", "boat.GLTF"])
def test_a_glb_is_not_written_under_another_format_s_name(scene, tmp_path, name):
    with pytest.raises(diorama.InvalidArgument, match=r"gets a \.glb"):
        scene.export_model(tmp_path / name)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("uri", ["../outside.bin", "..%2Foutside.bin", "{outside}", "file://{outside}", "link.bin"])
def test_a_model_cannot_name_a_file_outside_its_folder(scene, tmp_path, uri):
    outside = tmp_path / "outside.bin"
    outside.write_bytes(bytes(36))
    model = write_model(tmp_path / "model", uri.format(outside=outside))
    (model.parent / "link.bin").symlink_to(outside)
    with pytest.raises(diorama.Forbidden, match="outside the model's own folder"):
        scene.import_model(model)


def test_a_missing_or_broken_model_says_so(scene, tmp_path):
    with pytest.raises(diorama.NotFound, match=r"gone\.bin"):
        scene.import_model(write_model(tmp_path / "model", "gone.bin"))
    with pytest.raises(diorama.DioramaError, match="JSON"):
        scene.import_model(b"not a model")
