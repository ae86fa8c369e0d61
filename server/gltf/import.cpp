#include "server/gltf/import.hpp"

#include <fmt/format.h>

#include "protocol/model_file/model_file.hpp"
#include "protocol/support.hpp"
#include "server/gltf/hierarchy.hpp"
#include "server/gltf/read_animation.hpp"
#include "server/gltf/read_assets.hpp"
#include "server/gltf/read_node.hpp"

namespace diorama::server::gltf {
namespace {

constexpr NodeId group_id{0};
/// It leaves room for a camera and a light.
constexpr std::size_t primitives_per_node = limits::entities_per_node - 2;

void check_version(const Field& asset) {
    const Field version = asset.required()["version"].required();
    const Field least = asset["minVersion"];
    if (!version.text().starts_with("2.")) {
        version.fail(fmt::format("is {}, and only glTF 2 can be read", quote(version.text())), Errc::unsupported);
    }
    if (least.text("2.0") != "2.0") {
        least.fail(fmt::format("is {}, and only glTF 2.0 can be read", quote(least.text())), Errc::unsupported);
    }
}

std::vector<std::string> unsupported_in(const Field& extensions) {
    std::vector<std::string> names;
    for (const Field& name : extensions.elements()) {
        if (names.size() > Warnings::most) break;
        if (std::ranges::count(extension::supported, name.text()) == 0) names.push_back(quote(name.text()));
    }
    return names;
}

void check_extensions(const Field& root) {
    if (const auto missing = unsupported_in(root["extensionsRequired"]); !missing.empty()) {
        root["extensionsRequired"].fail(
            fmt::format("the model needs {}, which Diorama does not support", fmt::join(missing, " and ")),
            Errc::unsupported);
    }
    for (const std::string& name : unsupported_in(root["extensionsUsed"])) {
        root.document().warnings.add(fmt::format("the extension {} is not supported, and was ignored", name));
    }
}

Field default_scene(const Field& root) {
    const Field scene = root["scene"] ? root["scene"].follow("scenes") : root["scenes"].at(0);
    if (!scene) root.document().warnings.add("the model has no scene, so the group is empty");
    return scene;
}

class Importer {
public:
    Importer(Document& document, Buffers& buffers)
        : document_{document}, root_{document.root()}, nodes_{root_["nodes"]}, buffers_{buffers}, assets_{buffers} {}

    Result<Model> run(const ReadOptions& options) {
        const Field scene = default_scene(root_);
        const auto order = read_hierarchy(nodes_, scene);
        DIORAMA_TRY(document_.status());
        ids_.resize(nodes_.size());
        batch_.emplace_back(op::Create{options.parent, {.name = options.name, .metadata = read_extras(scene)}});
        batch_.emplace_back();  // For the nodes, once they are all known.

        for (const Placed& placed : order) add_node(placed);
        for (const Placed& placed : order) add_entities(placed.node);
        const auto animations = root_["animations"].elements();
        for (std::size_t index = 0; index < animations.size(); ++index) add_clip(animations[index], index);
        assets_.check_images();
        DIORAMA_TRY(document_.status());
        batch_[1] = std::move(rows_);
        return Model{assets_.take_assets(), std::move(batch_), document_.warnings.take()};
    }

private:
    /// The nodes that hold a mesh with morph targets.
    struct Morphed {
        std::size_t targets = 0;
        std::vector<NodeId> holders{};
    };

    NodeId add_row(NodeId parent, std::string name, const Pose& pose) {
        rows_.parents.push_back(parent);
        rows_.names.push_back(std::move(name));
        rows_.positions.push_back(pose.position);
        rows_.orientations.push_back(pose.orientation);
        rows_.scales.push_back(pose.scale);
        return NodeId{rows_.parents.size()};
    }

    void add_command(const Field& place, Command command) {
        if (batch_.size() == limits::batch_commands) {
            place.fail(check_limit(batch_.size() + 1, limits::batch_commands, "commands in an import").error());
        }
        if (place.spend(1, sizeof(Command))) batch_.push_back(std::move(command));
    }

    void add_node(const Placed& placed) {
        const Field node = nodes_.at(placed.node);
        const auto [pose, remainder] = read_transform(node);
        ids_[placed.node] = add_row(placed.parent ? ids_[*placed.parent] : group_id, read_name(node), pose);

        Properties rest{.metadata = read_extras(node)};
        if (remainder) rest.pre_matrix = {remainder};
        if (!node.extension(extension::visibility)["visible"].flag(true)) rest.visible = false;
        if (rest.metadata || rest.pre_matrix || rest.visible)
            add_command(node, op::Set{ids_[placed.node], std::move(rest)});
    }

    void add_entities(std::size_t index) {
        if (!document_.ok()) return;
        const Field node = nodes_.at(index);
        if (const Field mesh = node["mesh"].follow("meshes")) add_mesh(index, mesh);
        if (const Field camera = node["camera"].follow("cameras")) {
            add_command(node, op::Attach{ids_[index], read_camera(camera)});
        }
        const Field lights = root_.extension(extension::lights)["lights"];
        if (const auto light = node.extension(extension::lights)["light"].index_in(lights)) {
            add_command(node, op::Attach{ids_[index], read_light(lights.at(*light))});
        }
    }

    void add_mesh(std::size_t index, const Field& mesh) {
        const Field node = nodes_.at(index);
        const auto& primitives = assets_.primitives(mesh);
        if (primitives.empty()) return;
        const std::size_t targets = std::ranges::max(primitives, {}, &Primitive::morph_targets).morph_targets;
        const auto weights =
            targets == 0 ? std::vector<float>{} : (node["weights"] ? node : mesh)["weights"].numbers(targets);

        std::vector<NodeId> holders{ids_[index]};
        for (std::size_t at = 0; at < primitives.size() && document_.ok(); ++at) {
            if (at > 0 && at % primitives_per_node == 0) holders.push_back(add_row(ids_[index], {}, {}));
            const Primitive& primitive = primitives[at];
            Mesh entity{.material = primitive.material, .morph_weights = weights, .geometry = primitive.geometry};
            entity.morph_weights.resize(primitive.morph_targets);
            add_skin_or_instances(node, primitive, entity);
            if (!node.spend(1, entity.joints.size() * sizeof(NodeId) + entity.morph_weights.size() * sizeof(float)))
                return;
            add_command(node, op::Attach{holders.back(), {.data = std::move(entity)}});
        }
        if (targets > 0) morphed_[index] = {targets, std::move(holders)};
    }

    void add_skin_or_instances(const Field& node, const Primitive& primitive, Mesh& entity) {
        const Field skin = node["skin"].follow("skins");
        const Field instancing = node.extension(extension::instancing);
        if (!skin || primitive.joints == 0) {
            if (instancing) entity.instances = assets_.instances(instancing);
            return;
        }
        if (instancing) document_.warnings.add("the instances of a skinned mesh were left out");
        const Field joints = skin["joints"].required();
        if (const auto fits = check_limit(joints.size(), limits::joints, "joints in a skin"); !fits) {
            return joints.fail(fits.error());
        }
        if (joints.size() < primitive.joints) {
            return joints.fail(
                fmt::format("has {} joints, but its mesh uses joint {}", joints.size(), primitive.joints - 1));
        }
        for (const Field& joint : joints.elements()) {
            if (const auto index = joint.index_in(nodes_)) entity.joints.push_back(ids_[*index]);
        }
        entity.inverse_binds = assets_.inverse_binds(skin);
    }

    void add_clip(const Field& animation, std::size_t index) {
        op::AddClip clip{.mode = ClipMode::absolute, .node = group_id};
        for (const Field& channel : animation["channels"].required().elements()) {
            add_tracks(channel, animation["samplers"], clip.tracks);
        }
        if (clip.tracks.empty())
            return document_.warnings.add("an animation that moves nothing in the scene was left out");
        const std::string name = read_name(animation);
        clip.name = unique_clip_name(name.empty() ? fmt::format("animation {}", index) : name);
        add_command(animation, std::move(clip));
    }

    void add_tracks(const Field& channel, const Field& samplers, std::vector<Track>& tracks) {
        const Field target = channel["target"].required();
        const auto node = target["node"].index_in(nodes_);
        const auto sampler = channel["sampler"].required().index_in(samplers);
        if (!node || !sampler || ids_[*node] == group_id) return;
        const auto path = static_cast<Path>(target["path"].required().choice(path_names));
        const Morphed driven = path == Path::weights ? morphed_[*node] : Morphed{.holders = {ids_[*node]}};
        for (const NodeId holder : driven.holders) {
            tracks.push_back(read_track(buffers_, samplers.at(*sampler), path, driven.targets));
            tracks.back().node = holder;
        }
    }

    /// A second clip of one name would replace the first.
    std::string unique_clip_name(const std::string& wanted) {
        std::string name = wanted;
        while (!clip_names_.try_emplace(name, 1).second) name = fmt::format("{} {}", wanted, ++clip_names_[wanted]);
        return name;
    }

    Document& document_;
    Field root_;
    Field nodes_;
    Buffers& buffers_;
    AssetReader assets_;

    /// By the model's index. A node that is not imported has the group's.
    std::vector<NodeId> ids_;
    std::map<std::size_t, Morphed> morphed_;
    /// Each with the last number that was put after it.
    std::map<std::string, std::size_t> clip_names_;
    op::CreateMany rows_;
    Batch batch_;
};

}  // namespace

Result<Bytes> missing_side_file(std::string_view uri) {
    return make_error(Errc::not_found, "the side file {} was not sent; `diorama import` sends a model's side files",
                      quote(uri));
}

Result<Model> read_model(ByteView file, const ReadOptions& options) {
    DIORAMA_LET(parts, protocol::split_model(file));
    Document document{options.decoded_bytes_max};
    DIORAMA_TRY(document.parse(parts.json));
    check_version(document.root()["asset"]);
    check_extensions(document.root());
    DIORAMA_TRY(document.status());
    Buffers buffers{parts.binary, options.load};
    return Importer{document, buffers}.run(options);
}

void bind_ids(Batch& batch, std::uint64_t first_id) {
    const auto bind = [first_id](NodeId& id) { id = NodeId{first_id + raw(id)}; };
    const auto bind_node = [&](auto& holder) {
        if (holder.node.id) bind(*holder.node.id);
    };
    for (Command& command : batch) {
        if (auto* rows = std::get_if<op::CreateMany>(&command.op)) {
            std::ranges::for_each(rows->parents, bind);
        } else if (auto* set = std::get_if<op::Set>(&command.op)) {
            bind_node(*set);
        } else if (auto* attach = std::get_if<op::Attach>(&command.op)) {
            bind_node(*attach);
            if (auto* mesh = std::get_if<Mesh>(&attach->entity.data)) std::ranges::for_each(mesh->joints, bind);
        } else if (auto* clip = std::get_if<op::AddClip>(&command.op)) {
            bind_node(*clip);
            std::ranges::for_each(clip->tracks, bind_node);
        }
    }
}

}  // namespace diorama::server::gltf
