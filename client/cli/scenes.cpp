// Commands on whole scenes.
#include <diorama/json.hpp>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

std::string describe(const SceneInfo& scene) {
    const auto& settings = scene.settings;
    return fmt::format("{}  {}, {} Hz{}", scene.name, settings.clock == ClockKind::manual ? "manual" : "realtime",
                       settings.tick_rate, settings.in_memory ? ", in memory" : "");
}

void print_summary(const Context& context, std::string_view verb, const RecordingSummary& summary) {
    context.print(fmt::format("{} {} delta{} over {:.2f} s", verb, summary.deltas, summary.deltas == 1 ? "" : "s",
                              summary.seconds),
                  fmt::format(R"({{"deltas":{},"seconds":{}}})", summary.deltas, summary.seconds));
}

}  // namespace

Status list_scenes(Context& context, const Arguments& /*arguments*/) {
    DIORAMA_LET(client, context.connect_without_scene());
    DIORAMA_LET(scenes, client->list_scenes());
    if (!context.options().json) {
        if (scenes.empty()) print_note("diorama: the server has no scenes yet");
        for (const auto& scene : scenes) print_text(describe(scene));
        return {};
    }
    std::string items;
    for (const auto& scene : scenes) items += (items.empty() ? "" : ",") + to_json(scene);
    print_json(fmt::format(R"({{"scenes":[{}]}})", items));
    return {};
}

Status create_scene(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.connect_without_scene());
    DIORAMA_LET(scene, client->create_scene(arguments.scene, arguments.settings));
    SceneSettings wanted = arguments.settings;
    if (wanted.tick_rate == 0) wanted.tick_rate = scene.settings.tick_rate;
    if (scene.settings != wanted) print_note("diorama: the scene already exists, and keeps its settings");
    context.print(describe(scene), to_json(scene));
    return {};
}

Status delete_scene(Context& context, const Arguments& arguments) {
    DIORAMA_LET(client, context.connect_without_scene());
    if (auto deleted = client->delete_scene(arguments.scene); !deleted) {
        return context.explain(std::move(deleted).error(), arguments.scene);
    }
    context.print("deleted " + arguments.scene, fmt::format(R"({{"deleted":{}}})", json_string(arguments.scene)));
    return {};
}

Status record(Context& context, const Arguments& arguments) {
    if (arguments.file == "-") return invalid("a recording needs a file, and cannot go to stdout");
    auto recorder = context.record(arguments.scene, to_refs(arguments.nodes), arguments.file,
                                   arguments.force ? IfExists::overwrite : IfExists::refuse);
    if (!recorder) {
        auto error = std::move(recorder).error();
        if (error.code == Errc::conflict) error.message += ". Use --force to overwrite it";
        return error;
    }
    DIORAMA_TRY(run_until_interrupted(fmt::format("diorama: recording {}; Ctrl-C ends it", quote(arguments.scene)),
                                      arguments.seconds, [&] { return recorder->health(); }));
    DIORAMA_LET(summary, recorder->finish());
    print_summary(context, "recorded", summary);
    return {};
}

Status replay(Context& context, const Arguments& arguments) {
    DIORAMA_LET(recording, Recording::open(arguments.file));
    DIORAMA_LET(client, context.connect_to_write(arguments.scene, IfMissing::create));
    DIORAMA_LET(summary, std::move(recording).replay(*client, arguments.speed));
    print_summary(context, "replayed", summary);
    return {};
}

}  // namespace diorama::cli
