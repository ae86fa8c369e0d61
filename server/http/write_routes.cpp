#include <diorama/json.hpp>

#include "protocol/codec/json_object.hpp"
#include "server/http/routes.hpp"
#include "server/http/scene_calls.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::server {
namespace {

Status create_scene(Directory& directory, const SharedCall& call) {
    DIORAMA_LET(settings, protocol::parse_settings(call->body()));
    directory.create({call->scene(), settings}, nullptr, [call](const Result<Directory::Created>& created) {
        if (!created) return call->reply(created.error());
        auto json = to_json(created->info);
        json.insert(json.size() - 1, fmt::format(R"(,"created":{})", created->is_new));
        call->reply(json_response(std::move(json)));
    });
    return {};
}

Status delete_scene(Directory& directory, const SharedCall& call) {
    directory.remove(call->scene(), call->caller().scene_uid(), [call](const Status& removed) {
        if (!removed) return call->reply(removed.error());
        call->reply(json_response(fmt::format(R"({{"deleted":{}}})", json_string(call->scene()))));
    });
    return {};
}

void reply_with_receipt(Directory& directory, const SharedCall& call, Result<Receipt> receipt) {
    if (!receipt) return call->reply(receipt.error());
    // It can list millions of ids, which the scene's thread has no time to spell.
    directory.work([call, receipt = std::move(*receipt)] { call->reply(json_response(to_json(receipt))); });
}

Status apply_commands(Directory& directory, const SharedCall& call) {
    DIORAMA_LET(transient, call->flag("transient"));
    DIORAMA_LET(origin, origin_of(*call));
    DIORAMA_LET(parsed, parse_batch(call->body(), BatchSyntax::array));
    origin.transient = transient;
    const auto batch = std::make_shared<Batch>(std::move(parsed));
    on_scene(directory, call, [&directory, call, batch, origin](SceneOwner& owner) -> Status {
        owner.apply(std::move(*batch), origin, [&directory, call](Result<Receipt> receipt) {
            reply_with_receipt(directory, call, std::move(receipt));
        });
        return {};
    });
    return {};
}

Status step_clock(Directory& directory, const SharedCall& call) {
    DIORAMA_LET(step, protocol::parse_step(call->body()));
    on_scene(directory, call, [call, step](SceneOwner& owner) -> Status {
        owner.step(
            step,
            [call](const Result<Receipt>& receipt) {
                if (!receipt) return call->reply(receipt.error());
                call->reply(json_response(fmt::format(R"({{"revision":{}}})", raw(receipt->revision))));
            },
            call->caller().rights());
        return {};
    });
    return {};
}

}  // namespace

void add_write_routes(Router& router, Directory& directory) {
    router.add({"PUT", "/v1/scenes/{scene}", need::all_scenes(Role::admin)},
               std::bind_front(create_scene, std::ref(directory)));
    router.add({"DELETE", "/v1/scenes/{scene}", need::whole_scene(Role::admin)},
               std::bind_front(delete_scene, std::ref(directory)));
    router.add({"POST", "/v1/scenes/{scene}/commands", need::scene(Role::editor), {"transient", "user", "gesture"}},
               std::bind_front(apply_commands, std::ref(directory)));
    router.add({"POST", "/v1/scenes/{scene}/step", need::whole_scene(Role::editor)},
               std::bind_front(step_clock, std::ref(directory)));
}

}  // namespace diorama::server
