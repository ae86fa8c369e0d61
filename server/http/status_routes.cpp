#include <fmt/format.h>

#include <diorama/json.hpp>

#include "server/http/routes.hpp"

namespace diorama::server {
namespace {

/// Prometheus's text format.
class Exposition {
public:
    void counter(std::string_view name, std::string_view help, const Counter& counter) {
        const auto total = fmt::format("{}_total", name);
        family(total, "counter", help);
        sample(total, "", counter.value());
    }

    void gauge(std::string_view name, std::string_view help, auto value) {
        family(name, "gauge", help);
        sample(name, "", value);
    }

    void histogram(std::string_view name, std::string_view help, const Histogram& histogram) {
        family(name, "histogram", help);
        std::uint64_t count = 0;
        for (std::size_t at = 0; at < histogram.buckets.size(); ++at) {
            const auto bound = at < Histogram::bounds_s.size() ? fmt::to_string(Histogram::bounds_s[at]) : "+Inf";
            count += histogram.buckets[at].value();
            sample(name, fmt::format(R"(_bucket{{le="{}"}})", bound), count);
        }
        sample(name, "_sum", static_cast<double>(histogram.sum_ns.value()) / 1e9);
        sample(name, "_count", count);
    }

    void per_scene(std::string_view name, std::string_view help, const std::vector<Directory::SceneReport>& scenes,
                   auto SceneGauges::* figure) {
        family(name, "gauge", help);
        for (const auto& scene : scenes) {
            // A name has no control characters, so JSON and Prometheus escape it alike.
            sample(name, fmt::format("{{scene={}}}", json_string(scene.name)), scene.gauges.*figure);
        }
    }

    std::string text;

private:
    void family(std::string_view name, std::string_view type, std::string_view help) {
        text += fmt::format("# HELP diorama_{0} {1}\n# TYPE diorama_{0} {2}\n", name, help, type);
    }

    void sample(std::string_view name, std::string_view suffix, auto value) {
        text += fmt::format("diorama_{}{} {}\n", name, suffix, value);
    }
};

void expose_network(Exposition& out, const Metrics& metrics) {
    out.gauge("connections", "Open connections of every kind.", metrics.connections.value());
    out.gauge("backlog_bytes", "Bytes queued for clients and not yet written.", metrics.backlog_bytes.value());
    out.counter("received_bytes", "Bytes read from clients.", metrics.bytes_received);
    out.counter("sent_bytes", "Bytes written to clients.", metrics.bytes_sent);
    out.counter("http_requests", "HTTP requests, WebSocket handshakes included.", metrics.http_requests);
}

void expose_scene_work(Exposition& out, const Metrics& metrics) {
    out.counter("batches_applied", "Batches applied.", metrics.batches_applied);
    out.counter("batches_refused", "Batches that a scene refused.", metrics.batches_refused);
    out.counter("batches_repeated", "Resent batches that were answered and not applied.", metrics.batches_repeated);
    out.counter("deltas_encoded", "Deltas encoded. Equal subscribers share one.", metrics.deltas_encoded);
    out.counter("deltas_sent", "Deltas sent, summed over subscribers.", metrics.deltas_sent);
    out.counter("snapshots_sent", "Deltas that held a whole view.", metrics.snapshots_sent);
    out.counter("catch_ups", "Merged deltas sent to subscribers that fell behind.", metrics.catch_ups);
    out.counter("resumes", "Subscriptions resumed with no snapshot.", metrics.resumes);
    out.histogram("tick_seconds", "The time that ticks took.", metrics.tick_time);
    out.counter("tick_overruns", "Ticks that took longer than their period.", metrics.tick_overruns);
    out.counter("ticks_dropped", "Ticks skipped by scenes too far behind to catch up.", metrics.ticks_dropped);
}

void expose_store(Exposition& out, const Metrics& metrics) {
    out.histogram("commit_seconds", "The time that commits to the store took.", metrics.commit_time);
    out.gauge("journal_lag_bytes", "Bytes of records that await the disk.", metrics.journal_lag_bytes.value());
    out.counter("journal_records", "Records written to the store.", metrics.journal_records);
    out.counter("journal_bytes", "Bytes of records written to the store.", metrics.journal_bytes);
    out.counter("checkpoints", "Checkpoints written.", metrics.checkpoints);
    out.counter("store_failures", "Store operations that failed.", metrics.store_failures);
    out.gauge("assets", "Assets that the server has.", metrics.assets.value());
    out.gauge("asset_bytes", "Their size.", metrics.asset_bytes.value());
    out.counter("assets_collected", "Assets removed because nothing referred to them.", metrics.assets_collected);
}

void expose_frames(Exposition& out, const Metrics& metrics) {
    out.histogram("render_seconds", "The time that shots took to draw and read back.", metrics.render_time);
    out.gauge("render_queue", "Frame requests admitted and not yet encoded.", metrics.render_queue.value());
    out.counter("frames_rendered", "Shots drawn.", metrics.frames_rendered);
    out.counter("frames_refused", "Frame requests refused before they reached a scene.", metrics.frames_refused);
    out.counter("draw_calls", "Draw calls made.", metrics.draw_calls);
    out.counter("render_upload_bytes", "Bytes sent to the render device.", metrics.render_upload_bytes);
}

void expose_cluster(Exposition& out, const Metrics& metrics) {
    out.gauge("forwarded_connections", "Connections passed on to another daemon.",
              metrics.forwarded_connections.value());
    out.counter("forwarded_requests", "HTTP requests passed on to another daemon.", metrics.forwarded_requests);
    out.counter("scenes_taken", "Scenes taken over from a daemon that died or drained.", metrics.scenes_taken);
    out.counter("scenes_lost", "Scenes dropped because the lease ran out or an append was fenced.",
                metrics.scenes_lost);
    out.gauge("followed_scenes", "Scenes followed from their owners.", metrics.followed_scenes.value());
}

void expose_scenes(Exposition& out, const Directory& directory) {
    const auto loaded = directory.report();
    out.gauge("scenes", "Scenes, loaded or not.", directory.list().size());
    out.gauge("scenes_loaded", "Scenes in memory.", loaded.size());
    out.per_scene("scene_nodes", "Nodes, the root left out.", loaded, &SceneGauges::nodes);
    out.per_scene("scene_clients", "Connected clients.", loaded, &SceneGauges::clients);
    out.per_scene("scene_subscribers", "Clients that take deltas.", loaded, &SceneGauges::subscribers);
    out.per_scene("scene_revision", "The present revision.", loaded, &SceneGauges::revision);
    out.per_scene("scene_lag_revisions", "How far the slowest subscriber is behind.", loaded,
                  &SceneGauges::lag_revisions);
}

HttpResponse metrics_response(const Directory& directory, const Metrics& metrics) {
    Exposition out;
    expose_network(out, metrics);
    expose_scene_work(out, metrics);
    expose_store(out, metrics);
    expose_frames(out, metrics);
    expose_cluster(out, metrics);
    expose_scenes(out, directory);
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(out.text)};
}

HttpResponse index_response(const Router& router) {
    auto routes = router.routes();
    for (auto& route : routes) route = json_string(route);
    return json_response(fmt::format(R"({{"name":"diorama","version":"{}","websocket":"/v1/ws","routes":[{}]}})",
                                     DIORAMA_VERSION, fmt::join(routes, ",")));
}

Router::Handler answered_by(std::function<HttpResponse()> answer) {
    return [answer = std::move(answer)](const SharedCall& call) -> Status {
        call->reply(answer());
        return {};
    };
}

}  // namespace

void add_status_routes(Router& router, const Directory& directory, const Metrics& metrics) {
    router.add({"GET", "/v1", need::token()}, answered_by([&router] { return index_response(router); }));
    router.add({.method = "GET", .pattern = "/healthz", .need = need::nothing, .immediate = true},
               answered_by([] { return json_response(R"({"status":"ok"})"); }));
    router.add({"GET", "/metrics", need::all_scenes(Role::viewer)},
               answered_by([&] { return metrics_response(directory, metrics); }));
}

}  // namespace diorama::server
