#include "server/asset_service/asset_routes.hpp"

#include <fmt/format.h>

#include "protocol/codec/found_json.hpp"
#include "protocol/codec/json_assets.hpp"
#include "protocol/codec/json_values.hpp"
#include "server/http/scene_calls.hpp"
#include "server/spatial/queries.hpp"

namespace diorama::server {
namespace {

std::string json_of(const auto& value) {
    std::string json;
    protocol::append_json(json, value);
    return json;
}

/// The routes that take and give assets.
struct Transfers {
    Status keep(const SharedCall& call, Bytes bytes) const {
        rights.upload(directory, call->caller(), std::move(bytes), [&library = rights.library(), call](auto id) {
            if (!id) return call->reply(id.error());
            const AssetInfo info = library.info(*id).value_or(AssetInfo{});
            call->reply(json_response(
                fmt::format(R"({{"id":"{}","kind":"{}","size":{}}})", *id, to_string(info.kind), info.size)));
        });
        return {};
    }

    /// With an id in the path, the bytes must have it.
    Status upload_bytes(const SharedCall& call) const {
        Bytes bytes{call->body().begin(), call->body().end()};
        if (const auto claimed = call->value("id"); claimed && *claimed != asset_id(bytes)) {
            return invalid_field("id", fmt::format("must be the SHA-256 of the body, which is {}", asset_id(bytes)));
        }
        return keep(call, std::move(bytes));
    }

    template <class T>
    Router::Handler upload_json(Result<T> (*parse)(std::string_view)) const {
        return [self = *this, parse](const SharedCall& call) -> Status {
            DIORAMA_TRY(check_limit(call->body().size(), asset_json_bytes, "bytes in an asset spelled as JSON"));
            DIORAMA_LET(asset, parse(call->body()));
            DIORAMA_LET(bytes, encode(asset));
            return self.keep(call, std::move(bytes));
        };
    }

    [[nodiscard]] Result<HttpResponse> bytes_of(const AssetId& id, const Call& call) const {
        DIORAMA_TRY(call.budget().check());
        DIORAMA_LET(bytes, rights.library().bytes(id));
        // Users choose the bytes, so no type that a browser would run may ever be given.
        const bool is_image = rights.library().info(id).value_or(AssetInfo{}).kind == AssetKind::image;
        return HttpResponse{
            .content_type = std::string{is_image ? image_media_type(bytes) : "application/octet-stream"},
            .body = {bytes.begin(), bytes.end()},
            .headers = {{"Cache-Control", "private, max-age=31536000, immutable"}, {"Vary", "Authorization, Cookie"}}};
    }

    Status download(const SharedCall& call) const {
        const AssetId id = call->value("id").value_or("");
        rights.when_allowed(directory, call->caller(), {id}, [self = *this, call, id](const Status& allowed) {
            call->reply(allowed ? self.bytes_of(id, *call) : allowed.error());
        });
        return {};
    }

    AssetRights& rights;
    Directory& directory;
};

std::string entity_counts_json(const protocol::SceneState& state) {
    std::map<std::string_view, std::size_t> counts;
    const Overloaded count{[](std::monostate /*none*/) {}, [&](const auto& data) { ++counts[data.json_name]; }};
    state.walk(protocol::root_slot, [&](protocol::Slot slot) {
        for (const auto& entity : state.entities[slot]->items) std::visit(count, entity.data);
        return true;
    });
    std::vector<std::string> members;
    members.reserve(counts.size());
    for (const auto& [type, number] : counts) members.push_back(fmt::format(R"("{}":{})", type, number));
    return fmt::format("{{{}}}", fmt::join(members, ","));
}

Status read_stats(AssetLibrary& library, Directory& directory, const SharedCall& call) {
    read_scene(directory, call, [&library](const PinnedScene& scene) -> Result<HttpResponse> {
        DIORAMA_LET(drawn, measure(library, scene.state));
        const Bounds& box = drawn.bounds;
        return json_response(
            fmt::format(R"({{"revision":{},"nodes":{},"triangles":{},"bounds":{},"entities":{}}})", raw(scene.revision),
                        scene.state.node_count, drawn.triangles,
                        box.empty() ? "null" : fmt::format("[{},{}]", json_of(box.min), json_of(box.max)),
                        entity_counts_json(scene.state)));
    });
    return {};
}

Status query_scene(AssetLibrary& library, Directory& directory, const SharedCall& call) {
    std::vector<Ray> rays;
    std::optional<Box> box;
    DIORAMA_TRY(check_limit(call->body().size(), asset_json_bytes, "bytes in a query"));
    DIORAMA_TRY(protocol::parse_spatial_query(call->body(), rays, box));
    read_scene(directory, call,
               [&library, rays = std::move(rays), box](const PinnedScene& scene) -> Result<HttpResponse> {
                   DIORAMA_LET(hits, cast_rays(library, scene.state, rays));
                   DIORAMA_LET(nodes, box ? nodes_touching(library, scene.state, *box) : std::vector<NodeId>{});
                   return json_response(protocol::found_json(scene.revision, hits, nodes));
               });
    return {};
}

}  // namespace

void add_asset_routes(Router& router, AssetRights& rights, Directory& directory) {
    const Transfers transfers{rights, directory};
    constexpr Need uploader = need::token(Role::editor);
    const auto upload = std::bind_front(&Transfers::upload_bytes, transfers);
    router.add({.method = "POST", .pattern = "/v1/assets", .need = uploader, .takes_files = true}, upload);
    router.add({.method = "PUT", .pattern = "/v1/assets/{id}", .need = uploader, .takes_files = true}, upload);
    router.add({"GET", "/v1/assets/{id}", need::token()}, std::bind_front(&Transfers::download, transfers));
    router.add({"POST", "/v1/assets/geometry", uploader}, transfers.upload_json(protocol::parse_geometry));
    router.add({"POST", "/v1/assets/surface", uploader}, transfers.upload_json(protocol::parse_surface));
    router.add({"POST", "/v1/assets/matrices", uploader}, transfers.upload_json(protocol::parse_matrices));
    router.add({"GET", "/v1/scenes/{scene}/stats", need::scene(Role::viewer)},
               std::bind_front(read_stats, std::ref(rights.library()), std::ref(directory)));
    router.add({"POST", "/v1/scenes/{scene}/query", need::scene(Role::viewer)},
               std::bind_front(query_scene, std::ref(rights.library()), std::ref(directory)));
}

}  // namespace diorama::server
