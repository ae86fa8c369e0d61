#include "server/gltf/glb_writer.hpp"

#include <cstring>
#include <diorama/json.hpp>
#include <limits>

#include "protocol/model_file/model_file.hpp"
#include "protocol/support.hpp"
#include "server/gltf/decompose.hpp"
#include "server/gltf/limits.hpp"

namespace diorama::server::gltf {
namespace {

struct Extent {
    std::vector<float> least;
    std::vector<float> greatest;
    bool finite = true;
};

Extent extent_of(std::span<const std::uint8_t> floats, std::size_t components) {
    constexpr float endless = std::numeric_limits<float>::infinity();
    Extent extent{std::vector(components, endless), std::vector(components, -endless)};
    for (std::size_t at = 0; at < floats.size() / sizeof(float); ++at) {
        float value = 0;
        std::memcpy(&value, &floats[at * sizeof value], sizeof value);
        const std::size_t part = at % components;
        extent.least[part] = std::min(extent.least[part], value);
        extent.greatest[part] = std::max(extent.greatest[part], value);
        extent.finite = extent.finite && std::isfinite(value);
    }
    return extent;
}

}  // namespace

Object& Object::raw(std::string_view key, std::string_view json) {
    members_.append(members_.empty() ? "" : ",").append(json_string(key)).append(":").append(json);
    return *this;
}

Object& Object::text(std::string_view key, std::string_view value) {
    return value.empty() ? *this : raw(key, json_string(value));
}

std::size_t GlbWriter::add(const std::string& list, const Object& entry) {
    auto& [indices, entries] = lists_[list];
    const auto [found, is_new] = indices.try_emplace(entry.json(), entries.size());
    if (is_new) {
        entries.emplace_back(found->first);
        json_bytes_ += entry.bytes();
    }
    return found->second;
}

std::size_t GlbWriter::add_view(std::span<const std::uint8_t> bytes, Use use) {
    Object view;
    view.value("buffer", 0).value("byteOffset", binary_.size()).value("byteLength", bytes.size());
    if (use != Use::other) view.value("target", raw(use));
    binary_.insert(binary_.end(), bytes.begin(), bytes.end());
    binary_.resize((binary_.size() + 3) / 4 * 4);
    return add("bufferViews", view);
}

std::size_t GlbWriter::add_accessor(std::span<const std::uint8_t> bytes, const AccessorKind& kind) {
    const auto [found, is_new] = accessors_.try_emplace({asset_id(bytes), kind});
    if (!is_new) return found->second;
    const std::size_t element = kind.components * (kind.component == Component::u16 ? 2 : 4);
    Object accessor;
    accessor.value("bufferView", add_view(bytes, kind.use))
        .value("componentType", raw(kind.component))
        .value("count", bytes.size() / element)
        .text("type", type_name(kind.components));
    if (kind.component == Component::f32) {
        const Extent extent = extent_of(bytes, kind.components);
        overflowed_ = overflowed_ || !extent.finite;
        if (kind.bounded) accessor.list("min", extent.least).list("max", extent.greatest);
    }
    return found->second = add("accessors", accessor);
}

std::size_t GlbWriter::add_node(std::optional<std::size_t> parent, const Pose& pose) {
    overflowed_ = overflowed_ || !is_finite(pose);
    const Quat& turn = pose.orientation;
    Node node{.parent = parent, .top = parent ? nodes_[*parent].top : nodes_.size()};
    node.fields.unless_default("translation", pose.position, Vec3{0})
        .unless_default("rotation", Vec4{turn.x, turn.y, turn.z, turn.w}, Vec4{0, 0, 0, 1})
        .unless_default("scale", pose.scale, Vec3{1});
    json_bytes_ += node.fields.bytes();
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
}

bool GlbWriter::afford_channel(std::size_t numbers, std::size_t tracks) {
    if (!status()) return false;
    largest_channel_bytes_ = std::max(largest_channel_bytes_, numbers * sizeof(float));
    samples_ += numbers * tracks;
    return static_cast<bool>(status());
}

Status GlbWriter::status() const {
    if (overflowed_) return invalid("a transform, a vertex or a key would be beyond the range of a 32-bit float");
    DIORAMA_TRY(check_limit(samples_, limits::export_samples, "numbers sampled from the tracks of an export"));
    const std::size_t bytes = std::max(json_bytes_ + binary_.size(), largest_channel_bytes_);
    return check_limit(bytes, bytes_max_, "bytes in an exported model");
}

std::vector<std::string> GlbWriter::finish_nodes(std::vector<std::size_t>& roots) {
    std::vector<std::vector<std::size_t>> children(nodes_.size());
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        const auto parent = nodes_[index].parent;
        (parent ? children[*parent] : roots).push_back(index);
    }
    if (common_root_) children.push_back(std::exchange(roots, {add_node({})}));
    std::vector<std::string> entries;
    entries.reserve(nodes_.size());
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
        Node node = std::move(nodes_[index]);
        entries.push_back(node.fields.list("children", children[index]).object("extensions", node.extensions).json());
    }
    return entries;
}

Result<Bytes> GlbWriter::finish(Object scene) {
    DIORAMA_TRY(status());
    Object document;
    document.object("asset", Object{}.text("version", "2.0").text("generator", "Diorama"));
    std::vector<std::string> used;
    std::ranges::transform(extensions_, std::back_inserter(used), json_string);
    document.list("extensionsUsed", used);

    std::vector<std::size_t> roots;
    document.list("nodes", finish_nodes(roots));
    document.value("scene", 0).list("scenes", std::array{scene.list("nodes", roots).json()});
    if (!binary_.empty()) add("buffers", Object{}.value("byteLength", binary_.size()));
    for (const auto& [name, list] : lists_) {
        if (name == "lights") {
            document.object("extensions", Object{}.object(extension::lights, Object{}.list(name, list.entries)));
        } else {
            document.list(name, list.entries);
        }
    }
    json_bytes_ = document.bytes();
    DIORAMA_TRY(status());
    return protocol::join_glb({document.json(), binary_});
}

}  // namespace diorama::server::gltf
