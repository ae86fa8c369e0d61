// What the commands of one batch work with.
#pragma once

#include <diorama/commands.hpp>
#include <diorama/scene_info.hpp>
#include <functional>

#include "protocol/edit/editor.hpp"

namespace diorama::protocol {

/// Refuses an entity whose assets are missing, or do not fit it. It must not wait for the disk.
using AssetCheck = std::function<Status(const Entity&)>;

/// Hands out ids for one batch.
class IdSource {
public:
    virtual ~IdSource() = default;
    virtual Result<std::uint64_t> mint() = 0;
    /// Takes an id that the client minted. Fails unless it was granted to that client, and is unused.
    virtual Status claim(std::uint64_t id) = 0;
};

class Transaction {
public:
    Transaction(Editor& editor, IdSource& ids, const SceneClock& clock, std::string_view author)
        : editor{editor}, clock{clock}, author{author}, ids_{ids}, first_step_{editor.scene().steps()} {}

    [[nodiscard]] const SceneState& state() const { return editor.state(); }

    /// An empty reference is refused as missing. Errors name `field`.
    Result<Slot> resolve(const NodeRef& node, std::string_view field = "node");
    /// An empty reference means "/".
    Result<Slot> resolve_or_root(const NodeRef& node, std::string_view field = "node");
    /// Nothing for a node that is dead, or outside `subtree`.
    [[nodiscard]] std::optional<Slot> find(NodeId node) {
        const auto slot = editor.scene().find(node);
        return slot && (!confined() || reaches(*slot)) ? slot : std::nullopt;
    }
    [[nodiscard]] bool reaches(Slot slot);
    [[nodiscard]] bool confined() const { return subtree != root_id; }
    /// Refuses the top of `subtree`, whose place belongs to the outside. `verb` is as in "cannot be moved".
    [[nodiscard]] Status check_below_top(Slot slot, std::string_view verb) const;

    /// The id that the client gave, or else a new one.
    template <class Id>
    Result<Id> new_id(std::optional<Id> given = {}) {
        auto id = take_id(given ? std::optional{raw(*given)} : std::nullopt);
        if (!id) return std::move(id).error();
        return Id{*id};
    }

    /// Uses up an id that the client minted and the batch has no use for.
    void discard_id(std::uint64_t id) { static_cast<void>(ids_.claim(id)); }

    /// Counts work, in steps of about one node visited, and memory taken outside the editor.
    /// Fails with `limit_exceeded` once the batch has had too much of either.
    Status spend(std::size_t steps, std::size_t bytes = 0);
    [[nodiscard]] std::size_t steps_spent() const;

    Editor& editor;
    /// These three take effect only if the batch does.
    SceneClock clock;
    Receipt receipt;
    std::vector<Event> events;
    std::string_view author;
    /// References resolve only inside it, and "/" is its top.
    NodeId subtree = root_id;
    /// Null in a scene that has no assets to refer to.
    const AssetCheck* check_assets = nullptr;

private:
    Result<std::uint64_t> take_id(std::optional<std::uint64_t> given);

    IdSource& ids_;
    std::uint64_t first_step_;
    std::size_t steps_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace diorama::protocol
