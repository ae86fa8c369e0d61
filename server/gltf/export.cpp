#include "server/gltf/export.hpp"

#include <unordered_set>

#include "protocol/model/order.hpp"
#include "protocol/support.hpp"
#include "server/gltf/node_chain.hpp"
#include "server/gltf/write_animation.hpp"
#include "server/gltf/write_entities.hpp"

namespace diorama::server::gltf {
namespace {

using protocol::root_slot;
using protocol::Slot;

Object extras_of(const Metadata& metadata) {
    Object extras;
    for (const auto& [key, json] : metadata.entries) extras.raw(key, json.text);
    return extras;
}

class Exporter {
public:
    Exporter(const protocol::SceneState& state, const SchedulerChanges& motion, Slot top, std::size_t bytes_max)
        : state_{state}, motion_{motion}, top_{top}, glb_{bytes_max}, inherited_(state.slot_end) {
        for (const auto& clip : motion.clips.added) {
            for (const ClipTrack& track : clip->tracks) animated_.insert(track.node);
        }
    }

    Result<WrittenModel> run(AssetLibrary& library) {
        const auto slots = protocol::listing_order(state_, top_);
        for (const Slot slot : slots) {
            slot == root_slot ? write_root() : write_node(slot);
            DIORAMA_TRY(at_node(slot, glb_.status()));
        }
        EntityWriter entities{glb_, library, state_, nodes_};
        for (const Slot slot : slots) {
            if (state_.entities[slot]->items.empty()) continue;
            if (inherited_[slot].hidden) {
                // Most readers do not know KHR_node_visibility, and would draw them.
                glb_.warnings.add("the entities of invisible nodes were left out");
            } else {
                DIORAMA_TRY(at_node(slot, entities.write(nodes_[state_.ids[slot]])));
            }
        }
        for (const auto& clip : motion_.clips.added) write_animation(glb_, *clip, state_, nodes_);
        warn_of_other_motion();
        DIORAMA_LET(glb, glb_.finish(std::move(scene_)));
        return WrittenModel{std::move(glb), glb_.warnings.take()};
    }

private:
    /// True of a node if it is of the node itself, or of an ancestor in the export.
    struct Inherited {
        bool hidden = false;
        bool animated = false;
    };

    Status at_node(Slot slot, Status status) const {
        if (status || status.error().code == Errc::limit_exceeded) return status;
        return make_error(status.error().code, "cannot export node {} ({}): {}", raw(state_.ids[slot]),
                          quote(state_.names[slot]), status.error().message);
    }

    /// The root is the file's scene, which cannot hold entities.
    void write_root() {
        inherited_[root_slot].hidden = !state_.attributes[root_slot]->visible;
        scene_.object("extras", extras_of(*state_.metadata[root_slot]));
        if (!state_.entities[root_slot]->items.empty()) nodes_[root_id].node = glb_.add_node({});
    }

    void write_node(Slot slot) {
        const Slot parent = state_.parents[slot];
        const Inherited above = inherited_[parent];
        const bool visible = state_.attributes[slot]->visible;
        const bool animated = animated_.contains(state_.ids[slot]);
        inherited_[slot] = {above.hidden || !visible, above.animated || animated};

        const Chain chain = chain_of(state_, slot, slot == top_ || parent == root_slot, animated);
        if (chain.cancels_parent && above.animated) {
            glb_.warnings.add(R"(a "components" node under an animated one may move differently while the clip plays)");
        }
        WrittenNode written{.slot = slot};
        auto outer = chain.from_world ? std::nullopt : std::optional{nodes_[state_.ids[parent]].node};
        for (const ChainLink& link : chain.links) {
            outer = written.node = glb_.add_node(outer, link.pose);
            for (std::size_t part = 0; part < written.driven.size(); ++part) {
                if (link.driven[part]) written.driven[part] = written.node;
            }
        }
        GlbWriter::Node& node = glb_.node(written.node);
        node.fields.text("name", state_.names[slot]).object("extras", extras_of(*state_.metadata[slot]));
        if (!visible) node.extensions.object(glb_.use(extension::visibility), Object{}.value("visible", false));
        nodes_[state_.ids[slot]] = std::move(written);
    }

    void warn_of_other_motion() {
        const auto exported = [&](NodeId node) { return node == root_id ? top_ == root_slot : nodes_.contains(node); };
        if (std::ranges::any_of(motion_.actions.started, exported, &StartedAction::node)) {
            glb_.warnings.add("running actions were left out");
        }
        if (std::ranges::any_of(motion_.timers.added, exported, [](const auto& timer) { return timer->node; })) {
            glb_.warnings.add("timers were left out");
        }
    }

    const protocol::SceneState& state_;
    const SchedulerChanges& motion_;
    Slot top_;
    GlbWriter glb_;
    Object scene_;
    WrittenNodes nodes_;
    std::unordered_set<NodeId> animated_;
    std::vector<Inherited> inherited_;
};

}  // namespace

Result<WrittenModel> write_model(AssetLibrary& library, const protocol::SceneState& state,
                                 const SchedulerChanges& motion, Slot top, std::size_t bytes_max) {
    return Exporter{state, motion, top, bytes_max}.run(library);
}

}  // namespace diorama::server::gltf
