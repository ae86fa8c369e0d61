#include "tests/simulation/daemon.hpp"

#include "server/host/session.hpp"
#include "server/owner/scene_owner.hpp"

namespace diorama::simulation {
namespace {

/// A daemon that has crashed runs on until it is taken apart, but nothing that it does then is real.
class WhileAlive final : public server::Auditor {
public:
    WhileAlive(const Disk::Mount& mount, Witness& witness, server::Authority& scene)
        : mount_{mount}, witness_{witness}, scene_{scene} {}

    void on_start() override {
        if (!mount_.is_cut_off()) witness_.on_start(scene_);
    }
    void on_answer(const server::BatchOrigin& origin, const Result<Receipt>& answer) override {
        if (!mount_.is_cut_off()) witness_.on_answer(scene_, origin, answer);
    }
    void on_revision() override {
        if (!mount_.is_cut_off()) witness_.on_revision(scene_);
    }

private:
    const Disk::Mount& mount_;
    Witness& witness_;
    server::Authority& scene_;
};

/// Counts the resumes that meet the oldest revision which the log of moves still reaches.
class EdgeCounter final : public server::SessionService {
public:
    EdgeCounter(Tally& tally, const Revision& loaded_at, server::SessionContext context)
        : tally_{tally}, loaded_at_{loaded_at}, context_{std::move(context)} {}

    bool handle(protocol::Message& message, server::InputTicket& /*ticket*/) override {
        const auto* const request = std::get_if<protocol::Subscribe>(&message);
        if (request == nullptr || !request->resume) return false;
        context_.post([&tally = tally_, &loaded_at = loaded_at_, from = request->resume->revision](auto& owner) {
            const Revision edge = owner.authority().editor().index().horizon;
            if (from <= loaded_at) return;
            if (from == edge) tally.add(Sighting::resume_at_the_edge);
            if (raw(from) + 1 == raw(edge)) tally.add(Sighting::resume_past_the_edge);
        });
        return false;
    }

private:
    Tally& tally_;
    const Revision& loaded_at_;
    server::SessionContext context_;
};

}  // namespace

struct Daemon::Process {
    std::shared_ptr<Disk::Mount> mount;
    std::uint64_t earlier_store_failures = 0;
    std::size_t loads = 0;
    /// No earlier load has a revision beyond this.
    Revision loaded_at{};
    server::Tokens tokens{};
    std::unique_ptr<server::Journal> journal{};
    std::unique_ptr<server::Directory> directory{};
};

Daemon::Daemon(World& world, Disk& disk, Witness& witness) : world_{world}, disk_{disk}, witness_{witness} {}
Daemon::~Daemon() = default;

void Daemon::found() {
    start();
    bool created = false;
    process_->directory->create({scene_name, world_.plan.settings}, nullptr, [&](const auto&) { created = true; });
    world_.loop.run_until([&] { return created; });
    scene_ = process_->directory->find(scene_name).value().uid;
}

void Daemon::start() {
    auto process = std::make_unique<Process>();
    process->mount = std::make_shared<Disk::Mount>(disk_, true);
    process->earlier_store_failures = metrics_.store_failures.value();
    const auto open = [&]() -> Status {
        server::JournalOptions journal_options = world_.plan.journal;
        journal_options.runtime = &world_.loop;
        DIORAMA_LET(journal, server::Journal::start(process->mount, journal_options, metrics_));
        process->journal = std::move(journal);
        const server::DirectoryOptions options{
            .idle_time = world_.plan.idle_time,
            .prepare = [this, own = process.get()](const auto&, server::Authority& scene) { prepare(*own, scene); },
            .runtime = &world_.loop};
        DIORAMA_LET(directory, server::Directory::start(options, process->journal.get(), metrics_));
        process->directory = std::move(directory);
        return {};
    };
    if (!open()) return world_.loop.between_jobs(10ms, [this] { start(); });
    world_.note("the daemon is up");
    process_ = std::move(process);
    going_down_ = false;
}

void Daemon::prepare(Process& process, server::Authority& scene) {
    if (process.mount->is_cut_off()) return;
    if (++process.loads > 1) world_.tally.add(Sighting::reload_after_idling);
    process.loaded_at = witness_.head_revision();
    witness_.on_recovered(scene);
    scene.remember_at_most(world_.plan.remembered);
    scene.audit_with(std::make_unique<WhileAlive>(*process.mount, witness_, scene));
}

Connection* Daemon::connect(Receiver client) {
    if (!up()) return nullptr;
    const server::ServiceFactory count_edges = [this](server::SessionContext context) {
        return std::make_unique<EdgeCounter>(world_.tally, process_->loaded_at, std::move(context));
    };
    const auto accept = [&](std::shared_ptr<server::Link> link) {
        return server::make_session(*process_->directory, process_->tokens, std::move(link), {}, {count_edges});
    };
    return &connections_.emplace_back(world_, std::move(client), metrics_.backlog_bytes, accept);
}

void Daemon::with_scene(std::function<void(server::SceneOwner&)> job) {
    if (!up()) return;
    process_->directory->open(scene_name, {}, [job = std::move(job)](const Result<server::SharedLease>& scene) {
        if (scene) (*scene)->post(job);
    });
}

void Daemon::crash() {
    if (!process_) return;
    process_->mount->cut_off();
    witness_.allow_loss();
    for (Connection& connection : connections_) connection.die();
    restart();
}

void Daemon::restart() {
    if (std::exchange(going_down_, true)) return;
    world_.loop.between_jobs(0us, [this] {
        stop();
        world_.loop.between_jobs(world_.random.between(1ms, 80ms), [this] { start(); });
    });
}

void Daemon::stop() {
    // Whether all was saved shows at the next load.
    static_cast<void>(process_->directory->stop());
    for (Connection& connection : connections_) connection.close();
    process_->directory.reset();
    process_->journal.reset();
    if (metrics_.store_failures.value() > process_->earlier_store_failures) witness_.allow_loss();
    process_.reset();
    world_.note("the daemon is down");
}

void Daemon::halt() {
    if (!process_) return;
    going_down_ = true;
    crash();
    stop();
}

}  // namespace diorama::simulation
