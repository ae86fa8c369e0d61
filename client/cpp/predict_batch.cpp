#include "client/cpp/predict_batch.hpp"

#include <algorithm>

#include "protocol/codec/validate.hpp"
#include "protocol/edit/commands.hpp"
#include "protocol/support.hpp"

namespace diorama::client {
namespace {

template <class Op, class... Ops>
concept AnyOf = (std::same_as<Op, Ops> || ...);

/// They change the tree from what no replica holds: the undo history, and initial states.
template <class Op>
concept Unpredictable = AnyOf<Op, std::monostate, op::Undo, op::Redo, op::ResetToInitial>;

/// They change nothing that a replica holds, or not at once.
template <class Op>
concept Unseen =
    AnyOf<Op, op::SaveInitial, op::RunAction, op::StopAction, op::StopAllActions, op::AddClip, op::RemoveClip, op::Play,
          op::Stop, op::Seek, op::AddTimer, op::RemoveTimer, op::Emit, op::SetClock, op::Expect, op::Tie>;

/// A stand-in id would show a node that no command can name.
class MintedIdsOnly final : public protocol::IdSource {
public:
    Result<std::uint64_t> mint() override { return Error{Errc::unsupported, "only the server knows this id"}; }
    Status claim(std::uint64_t /*id*/) override { return {}; }
};

template <class Op>
void add_named_nodes(protocol::Transaction& transaction, const Op& command, std::vector<NodeId>& named) {
    const auto add = [&](const NodeRef& node) {
        if (node.empty()) return;
        if (const auto slot = transaction.resolve(node)) named.push_back(transaction.state().ids[*slot]);
    };
    if constexpr (requires { command.node; }) add(command.node);
    if constexpr (requires { command.path; }) add(command.path);
    if constexpr (requires { command.nodes; }) named.insert(named.end(), command.nodes.begin(), command.nodes.end());
}

/// A node that the batch has destroyed passes.
Status check_in_view(const protocol::Scene& scene, const std::vector<NodeId>& nodes, const std::vector<NodeId>& view) {
    if (view.empty()) return {};
    const auto& state = scene.state();
    for (const NodeId node : nodes) {
        for (auto slot = scene.find(node); slot && !std::ranges::binary_search(view, state.ids[*slot]);) {
            if (*slot == protocol::root_slot) return Error{Errc::not_found, "the node is outside the view"};
            slot = state.parents[*slot];
        }
    }
    return {};
}

}  // namespace

void mint_missing_ids(Batch& batch, const std::function<std::optional<IdRange>(std::uint64_t count)>& mint) {
    const auto fill = [&]<class Id>(std::optional<Id>& id) {
        if (const auto minted = id ? std::nullopt : mint(1)) id = Id{minted->first};
    };
    for (Command& command : batch) {
        if (auto* const create = std::get_if<op::Create>(&command.op)) fill(create->id);
        if (auto* const clone = std::get_if<op::Clone>(&command.op)) fill(clone->id);
        if (auto* const attach = std::get_if<op::Attach>(&command.op); attach && attach->entity.id == EntityId{}) {
            attach->entity.id = EntityId{mint(1).value_or(IdRange{}).first};
        }
        if (auto* const rows = std::get_if<op::CreateMany>(&command.op); rows && rows->ids.empty()) {
            const auto ids = mint(std::max({rows->parents.size(), rows->names.size(), rows->positions.size(),
                                            rows->orientations.size(), rows->scales.size()}))
                                 .value_or(IdRange{});
            for (auto id = ids.first; id < ids.end; ++id) rows->ids.push_back(NodeId{id});
        }
    }
}

bool predictable(const Batch& batch) {
    return std::ranges::all_of(batch, [](const Command& command) {
        return std::visit([]<class Op>(const Op&) { return !Unpredictable<Op>; }, command.op) &&
               protocol::validate(command);
    });
}

Result<std::vector<NodeId>> predict_batch(protocol::Editor& editor, const Batch& batch, const Surroundings& around) {
    static const protocol::AssetCheck trust_assets = [](const Entity&) { return Status{}; };
    MintedIdsOnly ids;
    protocol::Transaction transaction{editor, ids, around.clock, {}};
    transaction.subtree = around.subtree;
    transaction.check_assets = &trust_assets;

    std::vector<NodeId> named;
    const auto run = [&]<class Op>([[maybe_unused]] const Op& command) -> Status {
        if constexpr (Unpredictable<Op> || Unseen<Op>) {
            return {};
        } else {
            add_named_nodes(transaction, command, named);
            return protocol::apply(transaction, command);
        }
    };
    for (const Command& command : batch) DIORAMA_TRY(std::visit(run, command.op));
    DIORAMA_TRY(check_in_view(editor.scene(), named, around.view));
    DIORAMA_TRY(check_in_view(editor.scene(), transaction.receipt.created, around.view));
    return named;
}

}  // namespace diorama::client
