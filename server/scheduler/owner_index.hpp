// Finds clips and timers by their owner and by their name.
#pragma once

#include <map>
#include <set>

#include "server/scheduler/stage.hpp"

namespace diorama::server {

/// An index for a Ledger whose values point at something with an `id`, a `node` and a `name`.
template <class Id>
class OwnerIndex {
public:
    void add(const auto& value) {
        by_owner_.emplace(value->node, value->id);
        if (!value->name.empty()) by_name_[{value->name, value->node}] = value->id;
    }

    void remove(const auto& value) {
        by_owner_.erase({value->node, value->id});
        by_name_.erase({value->name, value->node});
    }

    /// Oldest first.
    [[nodiscard]] std::vector<Id> owned_by(NodeId node) const {
        std::vector<Id> ids;
        for (auto at = by_owner_.lower_bound({node, Id{}}); at != by_owner_.end() && at->first == node; ++at) {
            ids.push_back(at->second);
        }
        return ids;
    }

    [[nodiscard]] std::optional<Id> named(const std::string& name, NodeId owner) const {
        const auto found = by_name_.find({name, owner});
        return found == by_name_.end() ? std::nullopt : std::optional{found->second};
    }

    /// Resolves a command's reference among `values`. `owner` may be empty. `kind` is also the field's name.
    Result<Id> resolve(Transaction& transaction, const auto& values, const Ref<Id>& ref, const NodeRef& owner,
                       std::string_view kind) const {
        if (ref.empty()) return invalid_field(kind, "is required");
        std::optional<NodeId> node;
        if (!owner.empty()) {
            DIORAMA_LET(slot, transaction.resolve(owner));
            node = transaction.state().ids[slot];
        }
        if (ref.id) {
            const auto found = values.find(*ref.id);
            if (found != values.end() && node.value_or(found->second->node) == found->second->node &&
                transaction.find(found->second->node)) {
                return *ref.id;
            }
        } else if (node) {
            if (const auto id = named(ref.name, *node)) return *id;
        } else {
            std::vector<Id> fits;
            for (auto at = by_name_.lower_bound({ref.name, NodeId{}}); has_name(at, ref.name) && fits.size() < 2;
                 ++at) {
                DIORAMA_TRY(transaction.spend(1));
                if (transaction.find(at->first.second)) fits.push_back(at->second);
            }
            if (fits.size() == 1) return fits.front();
            if (!fits.empty()) {
                return make_error(Errc::ambiguous_name, R"(several {}s are named {}; give the owner as "node")", kind,
                                  quote(ref.name))
                    .in_field(kind);
            }
        }
        return make_error(Errc::not_found, "{} no {} {}", node ? "the node owns" : "there is", kind,
                          ref.id ? fmt::format("with id {}", raw(*ref.id)) : "named " + quote(ref.name))
            .in_field(kind);
    }

private:
    using Names = std::map<std::pair<std::string, NodeId>, Id>;

    [[nodiscard]] bool has_name(typename Names::const_iterator entry, const std::string& name) const {
        return entry != by_name_.end() && entry->first.first == name;
    }

    std::set<std::pair<NodeId, Id>> by_owner_;
    Names by_name_;
};

}  // namespace diorama::server
