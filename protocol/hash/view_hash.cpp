#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <boost/endian/conversion.hpp>
#include <diorama/limits.hpp>
#include <diorama/view_hash.hpp>
#include <ranges>

#include "protocol/codec/descriptions.hpp"
#include "protocol/hash/scene_hash.hpp"
#include "protocol/model/order.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// How many fields each type had in protocol version 1. Later ones must not change anyone's hash.
template <class T>
constexpr std::size_t hashed_fields = 0;
// clang-format off
template <> constexpr std::size_t hashed_fields<Pose> = 3;
template <> constexpr std::size_t hashed_fields<Attributes> = 13;
template <> constexpr std::size_t hashed_fields<NodeCamera> = 3;
template <> constexpr std::size_t hashed_fields<MetadataEntry> = 2;
template <> constexpr std::size_t hashed_fields<Entity> = 3;
template <> constexpr std::size_t hashed_fields<Material> = 5;
template <> constexpr std::size_t hashed_fields<Mesh> = 8;
template <> constexpr std::size_t hashed_fields<Sprite> = 4;
template <> constexpr std::size_t hashed_fields<Camera> = 9;
template <> constexpr std::size_t hashed_fields<Light> = 6;
template <> constexpr std::size_t hashed_fields<Emitter> = 25;
template <class T> constexpr std::size_t hashed_fields<Varied<T>> = 2;
// clang-format on

class ViewHasher {
public:
    ViewHasher() { DIORAMA_ASSERT(context_ && EVP_DigestInit(context_.get(), EVP_sha256()) == 1); }

    void add_node(NodeId id, NodeId parent, const std::string& name, const Pose& pose, const Attributes& attributes,
                  const Metadata& metadata, const std::vector<Entity>& entities) {
        add(id);
        add(parent);
        add(name);
        add(pose);
        add(attributes);
        add(metadata.entries);
        add(entities);
        if (pending_.size() >= pending_bytes_enough) flush();
    }

    std::string finish() {
        flush();
        std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
        DIORAMA_ASSERT(EVP_DigestFinal(context_.get(), digest.data(), nullptr) == 1);
        return fmt::format("{:02x}", fmt::join(digest, ""));
    }

private:
    static constexpr std::size_t pending_bytes_enough = 64 * limits::kibibyte;

    template <Scalar T>
    void add(T value) {
        if constexpr (std::is_enum_v<T>) {
            add(raw(value));
        } else {
            const double number = value == T{} ? 0.0 : static_cast<double>(value);  // Never -0.
            const auto bits = boost::endian::native_to_little(std::bit_cast<std::uint64_t>(number));
            pending_.append(reinterpret_cast<const char*>(&bits), sizeof(bits));
        }
    }

    void add(const std::string& text) {
        add(text.size());
        pending_ += text;
    }

    void add(const JsonText& json) { add(json.text); }
    void add(std::monostate /*nothing*/) {}

    void add(const FloatTuple auto& tuple) {
        for (const float number : to_floats(tuple)) add(number);
    }

    template <class T>
    void add(const std::vector<T>& items) {
        add(items.size());
        for (const T& item : items) add(item);
    }

    template <class T>
    void add(const std::optional<T>& value) {
        add(value.has_value());
        if (value) add(*value);
    }

    void add(const EntityData& data) {
        add(data.index());
        std::visit([this](const auto& alternative) { add(alternative); }, data);
    }

    template <Described T>
    void add(const T& value) {
        static_assert(hashed_fields<T> > 0, "state how many of the type's fields are hashed");
        std::size_t count = 0;
        for_each_member<T>([&](auto member) {
            if (count++ < hashed_fields<T>) add(value.*member.pointer);
        });
    }

    void flush() {
        DIORAMA_ASSERT(EVP_DigestUpdate(context_.get(), pending_.data(), pending_.size()) == 1);
        pending_.clear();
    }

    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
    std::string pending_;
};

absl::flat_hash_set<Slot> ancestors_of(const SceneState& state, std::span<const Slot> roots) {
    absl::flat_hash_set<Slot> ancestors{root_slot};
    for (Slot slot : roots) {
        while (slot != root_slot && ancestors.insert(state.parents[slot]).second) slot = state.parents[slot];
    }
    return ancestors;
}

}  // namespace

// It shares no code with the making of deltas, which it is there to check.
std::string scene_hash(const SceneState& state, std::span<const Slot> roots) {
    const absl::flat_hash_set<Slot> tops(roots.begin(), roots.end());
    const auto ancestors = ancestors_of(state, roots);
    const auto parent_id = [&](Slot slot) { return slot == root_slot ? root_id : state.ids[state.parents[slot]]; };
    ViewHasher hasher;
    for (std::vector<Slot> stack{root_slot}; !stack.empty();) {
        const Slot top = stack.back();
        stack.pop_back();
        if (tops.contains(top)) {
            for (const Slot slot : listing_order(state, top)) {
                hasher.add_node(state.ids[slot], parent_id(slot), state.names[slot], state.poses[slot],
                                *state.attributes[slot], *state.metadata[slot], state.entities[slot]->items);
            }
        } else if (ancestors.contains(top)) {
            hasher.add_node(state.ids[top], parent_id(top), {}, state.poses[top], *state.attributes[top], {}, {});
            std::ranges::reverse_copy(sorted_children(state, top), std::back_inserter(stack));
        }
    }
    return hasher.finish();
}

}  // namespace diorama::protocol

std::string diorama::view_hash(const Tree& tree) {
    protocol::ViewHasher hasher;
    const auto add = [&](const Node& node) {
        hasher.add_node(node.id(), node.parent().value_or(node).id(), node.name(), node.pose(), node.attributes(),
                        node.metadata(), node.entities());
    };
    add(tree.root());
    for (const Node& node : tree.nodes()) add(node);
    return hasher.finish();
}
