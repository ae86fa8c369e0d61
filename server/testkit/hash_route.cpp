#include "server/testkit/hash_route.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "protocol/hash/scene_hash.hpp"
#include "server/http/scene_calls.hpp"
#include "server/owner/confined_view.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// The view that a subscriber with these rights would get. As for one that resumes, an id need not be alive.
Result<View> view_asked_by(const Call& call, protocol::Scene& scene) {
    protocol::Subscribe by_name;
    protocol::Subscribe by_id{.resume = protocol::ResumePoint{}};
    const std::string words = call.value("roots").value_or("");
    for (const auto word : absl::StrSplit(words, ',', absl::SkipEmpty{})) {
        NodeRef root = node_in_url(std::string{word});
        (root.id ? by_id : by_name).roots.push_back(std::move(root));
    }
    if (!by_name.roots.empty()) {
        DIORAMA_LET(named, resolve_view(scene, by_name, call.caller().rights()));
        by_id.roots.insert(by_id.roots.end(), named.roots.begin(), named.roots.end());
    }
    return resolve_view(scene, by_id, call.caller().rights());
}

Status answer_with_hash(Directory& directory, const SharedCall& call, SceneOwner& owner) {
    protocol::Scene& scene = owner.authority().scene();
    DIORAMA_LET(view, view_asked_by(*call, scene));
    std::vector<std::uint64_t> ids;
    std::vector<Slot> slots;
    for (const NodeId root : view.roots) {
        if (!view.whole()) ids.push_back(raw(root));
        if (const auto slot = scene.find(root)) slots.push_back(*slot);
    }
    read_on_worker(directory, call, [state = scene.pin(), revision = owner.authority().revision(), ids, slots] {
        return json_response(fmt::format(R"({{"revision":{},"roots":[{}],"hash":"{}"}})", raw(revision),
                                         fmt::join(ids, ","), protocol::scene_hash(state, slots)));
    });
    return {};
}

}  // namespace

void add_hash_route(Router& router, Directory& directory) {
    router.add({"GET", "/v1/scenes/{scene}/hash", need::scene(Role::viewer), {"roots"}},
               [&directory](const SharedCall& call) -> Status {
                   on_scene(directory, call, std::bind_front(answer_with_hash, std::ref(directory), call));
                   return {};
               });
}

}  // namespace diorama::server
