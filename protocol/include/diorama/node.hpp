/// A node's properties. docs/scene-model.md gives their exact meaning.
///
/// To add a property, add it to Attributes and Properties here, to both in descriptions.hpp, and to both in the
/// schemas. Validation, JSON, deltas, rollback and the store follow from that.
#pragma once

#include <diorama/types.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace diorama {

/// How a node's transform combines with its parent's.
enum class Compose : std::uint8_t {
    matrix,      ///< Matrices multiply, as in glTF and cocos2d. A node may shear.
    components,  ///< Orientation and scale combine separately, as in OGRE. A node never shears.
};

/// A view transform applied inside a node.
struct NodeCamera {
    Vec3 eye{0, 0, 1};
    Vec3 center{0};
    Vec3 up{0, 1, 0};

    bool operator==(const NodeCamera&) const = default;
};

/// The properties that most nodes leave alone.
struct Attributes {
    bool visible = true;
    std::int32_t z_order = 0;
    Compose compose = Compose::matrix;
    bool inherit_orientation = true;
    bool inherit_scale = true;
    Vec2 rotation_2d{0};
    Vec2 skew{0};
    Vec2 size{0};
    Vec2 anchor{0};
    bool ignore_anchor = false;
    std::optional<NodeCamera> node_camera{};
    std::optional<Mat4> pre_matrix{};
    bool paused = false;

    bool operator==(const Attributes&) const = default;
};

struct MetadataEntry {
    std::string key;
    JsonText json;

    bool operator==(const MetadataEntry&) const = default;
};

/// The user's own keys, each with a JSON value. A node's entries are sorted by key.
struct Metadata {
    std::vector<MetadataEntry> entries;

    /// The JSON text under a node's `key`.
    [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;

    bool operator==(const Metadata&) const = default;
};

/// A new value for a property that can be absent. One with no value removes the property.
template <class T>
struct Nullable {
    std::optional<T> value{};
};

/// Properties to set. Those not given are left alone.
///
///     Properties{.name = "arm", .position = Vec3{0, 1, 0}}
struct Properties {
    std::optional<std::string> name{};
    std::optional<Vec3> position{};
    std::optional<Quat> orientation{};
    std::optional<Vec3> scale{};
    std::optional<bool> visible{};
    std::optional<std::int32_t> z_order{};
    std::optional<Compose> compose{};
    std::optional<bool> inherit_orientation{};
    std::optional<bool> inherit_scale{};
    std::optional<Vec2> rotation_2d{};
    std::optional<Vec2> skew{};
    std::optional<Vec2> size{};
    std::optional<Vec2> anchor{};
    std::optional<bool> ignore_anchor{};
    std::optional<Nullable<NodeCamera>> node_camera{};
    std::optional<Nullable<Mat4>> pre_matrix{};
    std::optional<bool> paused{};
    /// Merged by key. The value `null` removes a key.
    std::optional<Metadata> metadata{};
};

/// Names a thing by id or by name. A default one names nothing.
template <class Id>
struct Ref {
    Ref() = default;
    Ref(Id by_id) : id{by_id} {}
    Ref(std::string by_name) : name{std::move(by_name)} {}
    Ref(const char* by_name) : name{by_name} {}

    [[nodiscard]] bool empty() const { return !id && name.empty(); }
    bool operator==(const Ref&) const = default;

    std::optional<Id> id;
    std::string name;
};

/// An id, a path from the root ("/arm/hand"), or a name that exactly one node has ("hand").
/// In a path, write "\/" for a slash inside a name, and "\\" for a backslash.
using NodeRef = Ref<NodeId>;

}  // namespace diorama
