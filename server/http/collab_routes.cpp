#include <fmt/format.h>

#include "protocol/codec/collab_json.hpp"
#include "server/http/routes.hpp"
#include "server/http/scene_calls.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

/// Answers with one list of the roster, under `key`.
template <class T>
Router::Handler roster_list(Directory& directory, std::string_view key, std::vector<T> protocol::Roster::* list) {
    return [&directory, key, list](const SharedCall& call) -> Status {
        on_scene(directory, call, [&directory, key, list, call](SceneOwner& owner) -> Status {
            read_on_worker(directory, call, [key, items = owner.roster(call->caller().rights()).*list] {
                std::vector<std::string> spelled;
                spelled.reserve(items.size());
                for (const T& item : items) spelled.push_back(to_json(item));
                return json_response(fmt::format(R"({{"{}":[{}]}})", key, fmt::join(spelled, ",")));
            });
            return {};
        });
        return {};
    };
}

Status break_lock(Directory& directory, const SharedCall& call) {
    on_scene(directory, call, [call](SceneOwner& owner) -> Status {
        DIORAMA_LET(lock, owner.break_lock(call->node("node"), call->caller().rights()));
        call->reply(json_response(fmt::format(R"({{"broken":{}}})", to_json(lock))));
        return {};
    });
    return {};
}

}  // namespace

void add_collab_routes(Router& router, Directory& directory) {
    router.add({"GET", "/v1/scenes/{scene}/participants", need::scene(Role::viewer)},
               roster_list(directory, "participants", &protocol::Roster::participants));
    router.add({"GET", "/v1/scenes/{scene}/locks", need::scene(Role::viewer)},
               roster_list(directory, "locks", &protocol::Roster::locks));
    router.add({"DELETE", "/v1/scenes/{scene}/locks/{node}", need::scene(Role::admin)},
               std::bind_front(break_lock, std::ref(directory)));
}

}  // namespace diorama::server
