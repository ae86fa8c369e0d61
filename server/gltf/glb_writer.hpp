// Gathers the entries and the binary data of a .glb.
//
// Its JSON is text from the start: a tree of values would take many times the memory of the scene.
#pragma once

#include <fmt/format.h>

#include <diorama/limits.hpp>
#include <map>
#include <set>
#include <unordered_map>

#include "server/gltf/format.hpp"
#include "server/gltf/warnings.hpp"

namespace diorama::server::gltf {

/// A JSON object. It leaves out empty objects and lists, which glTF forbids.
class Object {
public:
    /// `json` is not checked.
    Object& raw(std::string_view key, std::string_view json);
    Object& text(std::string_view key, std::string_view value);
    Object& object(std::string_view key, const Object& value) { return value.empty() ? *this : raw(key, value.json()); }

    /// A number or a flag.
    Object& value(std::string_view key, auto value) { return raw(key, fmt::to_string(value)); }
    template <class T>
    Object& value(std::string_view key, const std::optional<T>& given) {
        return given ? value(key, *given) : *this;
    }
    /// Of numbers, or of JSON.
    Object& list(std::string_view key, const auto& items) {
        return items.empty() ? *this : raw(key, fmt::format("[{}]", fmt::join(items, ",")));
    }
    template <int Length>
    Object& value(std::string_view key, glm::vec<Length, float> vector) {
        std::array<float, Length> numbers{};
        for (int index = 0; index < Length; ++index) numbers[index] = vector[index];
        return list(key, numbers);
    }
    template <class T>
    Object& unless_default(std::string_view key, const T& given, const T& usual) {
        return given == usual ? *this : value(key, given);
    }

    [[nodiscard]] bool empty() const { return members_.empty(); }
    [[nodiscard]] std::size_t bytes() const { return members_.size() + 2; }
    [[nodiscard]] std::string json() const { return '{' + members_ + '}'; }

private:
    std::string members_;
};

/// What a buffer view is for.
enum class Use : std::uint16_t { other = 0, vertices = 34962, indices = 34963 };

struct AccessorKind {
    Component component = Component::f32;
    std::size_t components = 1;
    Use use = Use::other;
    /// It states its least and greatest values, as positions and times must.
    bool bounded = false;

    auto operator<=>(const AccessorKind&) const = default;
};

class GlbWriter {
public:
    struct Node {
        Object fields{};
        Object extensions{};
        std::optional<std::size_t> parent{};
        /// The node at the top of its tree.
        std::size_t top = 0;
    };

    explicit GlbWriter(std::size_t bytes_max) : bytes_max_{bytes_max} {}

    // Each of these returns an index. An entry or an accessor that equals an earlier one gets the earlier one's.
    std::size_t add(const std::string& list, const Object& entry);
    std::size_t add_view(std::span<const std::uint8_t> bytes, Use use);
    template <class T>
    std::size_t add_accessor(const std::vector<T>& values, const AccessorKind& kind) {
        return add_accessor({reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T)}, kind);
    }

    std::size_t add_node(std::optional<std::size_t> parent, const Pose& pose = {});
    /// Valid until the next add_node().
    Node& node(std::size_t index) { return nodes_[index]; }

    /// Lists the extension as used, and returns its name.
    std::string_view use(std::string_view extension) { return *extensions_.insert(extension).first; }
    /// Puts the whole scene under one node.
    void need_common_root() { common_root_ = true; }

    /// Call it before working out a channel of `numbers`, each a sum over `tracks`. False if status() then fails.
    [[nodiscard]] bool afford_channel(std::size_t numbers, std::size_t tracks);

    /// Fails once the file would be too large or too much work, or would hold a number that is not finite.
    [[nodiscard]] Status status() const;
    /// `scene` has the scene's fields, apart from its nodes.
    Result<Bytes> finish(Object scene);

    Warnings warnings;

private:
    struct List {
        std::unordered_map<std::string, std::size_t> indices;
        /// The keys of `indices`.
        std::vector<std::string_view> entries;
    };

    std::size_t add_accessor(std::span<const std::uint8_t> bytes, const AccessorKind& kind);
    std::vector<std::string> finish_nodes(std::vector<std::size_t>& roots);

    std::size_t bytes_max_;
    std::size_t json_bytes_ = 0;
    std::size_t largest_channel_bytes_ = 0;
    std::size_t samples_ = 0;
    bool overflowed_ = false;
    bool common_root_ = false;
    std::vector<Node> nodes_;
    std::map<std::string, List> lists_;
    std::set<std::string_view> extensions_;
    Bytes binary_;
    /// By the hash of their bytes.
    std::map<std::pair<AssetId, AccessorKind>, std::size_t> accessors_;
};

}  // namespace diorama::server::gltf
