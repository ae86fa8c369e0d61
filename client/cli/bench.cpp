// `diorama bench`: its scene, its progress and its report.
#include "client/cli/bench.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <diorama/limits.hpp>
#include <random>
#include <thread>

#include "client/cli/commands.hpp"
#include "client/cli/terminal.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

using Elapsed = std::chrono::duration<double>;

constexpr double default_bench_s = 10;
constexpr std::size_t bench_clients_max = 10'000;
constexpr std::size_t bench_nodes_per_batch_max = 1'000'000;

struct Percentile {
    const char* name;
    double share;
};
constexpr std::array<Percentile, 5> percentiles{
    {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p999", 0.999}, {"max", 1}}};

Status check_load(const LoadOptions& load) {
    DIORAMA_TRY(check_limit(load.nodes, limits::nodes, "nodes"));
    DIORAMA_TRY(check_limit(std::max(load.writers, load.subscribers), bench_clients_max, "writers or subscribers"));
    DIORAMA_TRY(check_limit(load.nodes_per_batch, bench_nodes_per_batch_max, "nodes in a batch"));
    if (load.writers == 0 || load.nodes_per_batch == 0) return invalid("--writers and --batch must be at least 1");
    if (load.writers * load.nodes_per_batch <= load.nodes) return {};
    return invalid("each writer moves nodes of its own, so --nodes must be at least --writers times --batch");
}

/// Each client takes several descriptors.
void allow_many_files() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// Fails with `conflict`, having changed nothing, if the scene is somebody's.
Status create_own_scene(Context& context, Client& manager, const std::string& name, const SceneSettings& settings) {
    const auto taken = make_error(Errc::conflict, "the scene {} exists, and a benchmark needs a new one", quote(name));
    DIORAMA_LET(scenes, manager.list_scenes());
    if (std::ranges::count(scenes, name, &SceneInfo::name) > 0) return taken;
    DIORAMA_TRY(manager.create_scene(name, settings));

    // Someone may have made it since the list, and creating a scene keeps one that exists.
    auto options = context.client_options(name);
    options.subscribe = false;
    auto probe = Client::connect(options);
    const auto revision = probe ? probe->sync() : probe.error();
    return revision && *revision != Revision{} ? Status{taken} : Status{};
}

std::string milliseconds(std::optional<double> time, std::string_view none) {
    return time ? fmt::format("{:.3f}", *time) : std::string{none};
}

/// Returns how long it sent for.
Result<Elapsed> keep_sending(Load& load, Elapsed duration, bool shows_progress) {
    constexpr std::chrono::milliseconds interrupt_check{50};
    const auto start = Load::Clock::now();
    auto progress_due = start + std::chrono::seconds{1};
    auto batch_due = start;
    for (auto now = start; now - start < duration && !was_interrupted(); now = Load::Clock::now()) {
        if (now >= batch_due) {
            DIORAMA_LET(next, load.send_batch(start));
            batch_due = next;
        }
        if (shows_progress && now >= progress_due) {
            const auto& figures = load.figures();
            print_note(fmt::format("{:4.0f} s  {} batches applied, {} skipped; p99 {} ms to subscribers",
                                   Elapsed{now - start}.count(), figures.applied.count(), figures.skipped.load(),
                                   milliseconds(figures.delivered.percentile_ms(0.99), "-")));
            progress_due += std::chrono::seconds{1};
        }
        std::this_thread::sleep_until(std::min(batch_due, now + interrupt_check));
    }
    return Elapsed{Load::Clock::now() - start};
}

void print_figures(const Context& context, const LoadOptions& options, const Load::Figures& figures, Elapsed time) {
    const std::uint64_t batches = figures.durable.count();
    const double per_s = static_cast<double>(batches) / time.count();
    const double updates_per_s = per_s * static_cast<double>(options.nodes_per_batch);
    const std::uint64_t missed = batches * options.subscribers - figures.delivered.count();

    std::vector<std::string> lines{
        fmt::format("{} batches in {:.1f} s: {:.0f} batches and {:.0f} node updates a second", batches, time.count(),
                    per_s, updates_per_s),
        fmt::format("{} batches skipped, {} deliveries missed", figures.skipped.load(), missed), "", "ms to be  "};
    for (const auto& percentile : percentiles) lines.back() += fmt::format("{:>10}", percentile.name);
    std::vector<std::string> objects;
    for (const auto& [stage, latencies] :
         {std::pair{"applied", &figures.applied}, {"durable", &figures.durable}, {"delivered", &figures.delivered}}) {
        lines.push_back(fmt::format("{:<10}", stage));
        std::vector<std::string> fields;
        for (const auto& [name, share] : percentiles) {
            lines.back() += fmt::format("{:>10}", milliseconds(latencies->percentile_ms(share), "-"));
            fields.push_back(fmt::format(R"("{}":{})", name, milliseconds(latencies->percentile_ms(share), "null")));
        }
        objects.push_back(fmt::format(R"("{}":{{{}}})", stage, fmt::join(fields, ",")));
    }

    if (!context.options().json) return static_cast<void>(std::ranges::for_each(lines, print_text));
    print_json(fmt::format(R"({{"nodes":{},"writers":{},"subscribers":{},"seconds":{:.3f},"batches":{},)"
                           R"("batches_per_s":{:.1f},"updates_per_s":{:.1f},"skipped":{},"deliveries":{},"missed":{},)"
                           R"("latency_ms":{{{}}}}})",
                           options.nodes, options.writers, options.subscribers, time.count(), batches, per_s,
                           updates_per_s, figures.skipped.load(), figures.delivered.count(), missed,
                           fmt::join(objects, ",")));
}

Status run_load(Context& context, const Arguments& arguments, const std::string& scene) try {
    const bool shows_progress = !context.options().json;
    const LoadOptions& options = arguments.load;
    if (shows_progress) {
        print_note(fmt::format("Preparing the scene {}: {} nodes, {} writing and {} subscribed. Ctrl-C ends early.",
                               quote(scene), options.nodes, options.writers, options.subscribers));
    }
    Load load{options, context.client_options(scene)};
    DIORAMA_TRY(load.prepare(was_interrupted));
    if (was_interrupted()) return {};

    DIORAMA_LET(time, keep_sending(load, Elapsed{arguments.seconds.value_or(default_bench_s)}, shows_progress));
    DIORAMA_LET(draining, load.finish());
    print_figures(context, options, load.figures(), time + draining);
    return {};
} catch (const std::exception& error) {
    // Out of threads or descriptors. The scene must still be deleted.
    return make_error(Errc::limit_exceeded, "this machine cannot run such a load: {}", error.what());
}

}  // namespace

Status bench(Context& context, const Arguments& arguments) {
    DIORAMA_TRY(check_load(arguments.load));
    std::random_device chance;
    const auto scene =
        arguments.scene.empty() ? fmt::format("bench-{:08x}{:08x}", chance(), chance()) : arguments.scene;
    allow_many_files();
    DIORAMA_LET(manager, context.connect_without_scene());

    catch_interrupts();
    DIORAMA_TRY(create_own_scene(context, *manager, scene, arguments.settings));
    auto outcome = run_load(context, arguments, scene);
    auto deleted = manager->delete_scene(scene);
    if (!deleted) print_note(fmt::format("diorama: the scene {} is left on the server", quote(scene)));
    DIORAMA_TRY(std::move(outcome));
    return deleted;
}

}  // namespace diorama::cli
