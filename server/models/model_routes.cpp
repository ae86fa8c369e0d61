#include "server/models/model_routes.hpp"

#include <fmt/format.h>

#include <diorama/json.hpp>

#include "protocol/model_file/model_file.hpp"
#include "server/http/scene_calls.hpp"
#include "server/models/model_service.hpp"
#include "server/owner/storage.hpp"

namespace diorama::server {
namespace {

Status post_import(Directory& directory, ModelService& models, const SharedCall& call) {
    DIORAMA_LET(origin, origin_of(*call));
    DIORAMA_TRY(find_scene(directory, *call));
    const std::span body{reinterpret_cast<const std::uint8_t*>(call->body().data()), call->body().size()};
    const auto reach = [&directory, call](std::function<void(SceneOwner&)> job) {
        on_scene(directory, call, [job = std::move(job)](SceneOwner& owner) {
            job(owner);
            return Status{};
        });
    };
    const auto answer = [call](const Result<ImportOutcome>& outcome) {
        if (!outcome) return call->reply(outcome.error());
        call->reply(json_response(protocol::with_warnings(to_json(outcome->receipt), outcome->warnings)));
    };
    models.import_model({body, {}, call->node("parent"), call->value("name").value_or(""), call->caller(), origin},
                        reach, answer);
    return {};
}

Result<HttpResponse> glb_response(const Result<ExportOutcome>& outcome) {
    if (!outcome) return outcome.error();
    HttpResponse response{.content_type = "model/gltf-binary", .body = {outcome->glb.begin(), outcome->glb.end()}};
    response.headers.emplace_back("Diorama-Revision", std::to_string(raw(outcome->revision)));
    response.headers.emplace_back("Access-Control-Expose-Headers", "*");
    // An export's warnings are fixed sentences, with none of the user's text.
    if (!outcome->warnings.empty()) {
        response.headers.emplace_back("Diorama-Warnings", fmt::to_string(fmt::join(outcome->warnings, "; ")));
    }
    return response;
}

Status get_export(Directory& directory, ModelService& models, const SharedCall& call) {
    on_scene(directory, call, [&models, call](SceneOwner& owner) {
        models.export_model(owner, call->caller().rights(), call->node("node"),
                            [call](const Result<ExportOutcome>& outcome) { call->reply(glb_response(outcome)); });
        return Status{};
    });
    return {};
}

}  // namespace

void add_model_routes(Router& router, Directory& directory, ModelService& models) {
    router.add({.method = "POST",
                .pattern = "/v1/scenes/{scene}/import",
                .need = need::scene(Role::editor),
                .query = {"parent", "name", "user"},
                .takes_files = true},
               std::bind_front(post_import, std::ref(directory), std::ref(models)));
    router.add({"GET", "/v1/scenes/{scene}/export", need::scene(Role::viewer), {"node"}},
               std::bind_front(get_export, std::ref(directory), std::ref(models)));
}

}  // namespace diorama::server
