#include "tests/simulation/simulation.hpp"

#include <algorithm>

#include "server/owner/scene_owner.hpp"
#include "tests/simulation/historian.hpp"
#include "tests/simulation/log_watch.hpp"
#include "tests/simulation/user.hpp"
#include "tests/simulation/workload.hpp"

namespace diorama::simulation {
namespace {

/// Once the faults have ended, all must be well within this. A client takes a minute to notice a silent server.
constexpr Duration recovery_time = 90s;

class Run {
public:
    explicit Run(const Options& options) : world_{options} {}

    Outcome play() {
        begin();
        world_.faulty = true;
        for (std::size_t step = 0; step < world_.plan.steps && !world_.failure; ++step) {
            take_step();
            strike();
            pass(gap());
        }
        world_.faulty = false;
        come_to_rest();
        end();
        daemon_.halt();
        count_metrics();
        return {world_.failure, world_.tally};
    }

private:
    /// In a burst, batches share a delta and a commit. In a lull, motion gathers with no batch to cut it.
    Duration gap() {
        if (random_.one_in(40)) return random_.between(50ms, 250ms);
        return random_.one_in(3) ? random_.between(1us, 300us) : random_.between(1ms, 22ms);
    }

    void pass(Duration time) {
        const Instant end = world_.loop.now() + time;
        world_.loop.after(time, [] {});
        world_.loop.run_until([&] { return world_.loop.now() >= end; });
    }

    void await(std::string_view what, const std::function<bool()>& ready) {
        const Instant deadline = world_.loop.now() + recovery_time;
        for (Duration pause = 2ms; !world_.failure && !ready(); pause = std::min<Duration>(2 * pause, 1s)) {
            if (world_.loop.now() > deadline) world_.fail("long after the last fault, {}", what);
            pass(pause);
        }
    }

    void begin() {
        const Plan& plan = world_.plan;
        const bool manual = plan.settings.clock == ClockKind::manual;
        world_.note("seed {}: a {} clock at {} Hz, a window of {}, and a memory of {} moves and {} bytes of events",
                    world_.options.seed, manual ? "manual" : "real-time", plan.settings.tick_rate,
                    plan.remembered.window_deltas, plan.remembered.moves, plan.remembered.event_bytes);
        world_.tally.add(manual ? Sighting::manual_clock : Sighting::realtime_clock);
        daemon_.found();
        if (plan.large) write_ballast();
        while (present_.size() < plan.users) present_.push_back(&join());
    }

    void write_ballast() {
        const BatchId id{"operator", 1};
        ledger_.on_submitted(id, Workload::ballast(), 0);
        daemon_.with_scene([id](server::SceneOwner& owner) {
            owner.apply(Workload::ballast(), {.author = id.user, .sequence = id.sequence}, [](const auto&) {});
        });
        await("the scene is still empty", [&] { return disk_.synced() != Revision{}; });
    }

    User& join() {
        ClientOptions options{.scene = scene_name, .user = fmt::format("user{}", users_.size() + 1)};
        const auto view = Workload{random_, world_.plan, chronicle_.head()}.view();
        options.view.assign(view.begin(), view.end());
        options.subscribe = !random_.one_in(10);
        options.encoding = random_.among({Encoding::plain, Encoding::packed, Encoding::quantised});
        if (random_.one_in(3)) options.rate = random_.among({4.0, 15.0, 50.0});
        options.compress = random_.one_in(2);
        options.optimistic = random_.one_in(3);
        options.interpolate = random_.one_in(8);
        world_.note("{} joins: subscribes {}, encoding {}, {} roots, rate {}, optimistic {}", options.user,
                    options.subscribe, raw(options.encoding), view.size(), options.rate.value_or(0),
                    options.optimistic);
        return users_.emplace_back(world_, chronicle_, ledger_, daemon_, std::move(options));
    }

    void take_step() {
        User*& user = random_.pick(present_);
        if (user->closed()) user = &join();
        Workload workload{random_, world_.plan, chronicle_.head(), [user] { return user->mint(); }};
        const bool steppable = world_.plan.settings.clock == ClockKind::manual || chronicle_.head().model.paused;
        if (steppable && world_.plan.schedules && random_.one_in(4)) user->step_clock();
        if (random_.one_in(12)) user->set_view(workload.view());
        if (random_.one_in(25)) user->sync();
        if (random_.one_in(150)) historian_.restore();
        const bool transient = random_.one_in(8);
        user->submit(transient ? workload.transient_batch() : workload.batch(), transient);
        if (world_.plan.undoes && random_.one_in(10)) think_again(*user);
        if (random_.one_in(120)) user->leave();
    }

    /// With no other revision between, the model knows what these must do.
    void think_again(User& user) {
        user.submit({op::Undo{}}, false);
        if (random_.one_in(2)) user.submit({op::Redo{}}, false);
    }

    void strike() {
        if (Connection* const connection = random_.pick(present_)->connection()) {
            if (world_.strikes(Fault::disconnect, 14)) connection->cut();
            if (world_.strikes(Fault::half_open, 40)) connection->cut_half_open();
            if (world_.strikes(Fault::stall, 20)) connection->stall(random_.between(50ms, 600ms));
            if (world_.strikes(Fault::silence, 300)) connection->fall_silent();
        }
        if (world_.strikes(Fault::network_outage, 120)) {
            for (const User* const user : present_) {
                if (user->connection() != nullptr) user->connection()->cut();
            }
        }
        if (world_.strikes(Fault::store_outage, 150)) disk_.fail_for(random_.between(10ms, 150ms));
        if (daemon_.up() && world_.strikes(Fault::restart, 150)) daemon_.restart();
        // From inside the loop, so that it can fall in the middle of a commit, or of a stop.
        if (world_.strikes(Fault::crash, world_.plan.large ? 15 : 60)) {
            world_.loop.after(random_.between(1us, 6ms), [this] { daemon_.crash(); });
        }
        if (daemon_.metrics().journal_lag_bytes.value() > static_cast<std::int64_t>(world_.plan.journal.lag_bytes)) {
            world_.tally.add(Sighting::journal_lag);
        }
    }

    bool all_users(const std::function<bool(User&)>& holds) const {
        return std::ranges::all_of(present_, [&](User* user) { return user->closed() || holds(*user); });
    }

    /// With no Sync to prod it, the server must send each subscriber all that it lacks.
    void come_to_rest() {
        world_.note("the faults end");
        pass(200ms);
        await("a client still lacks an answer", [&] { return daemon_.up() && all_users(&User::at_rest); });
        const Revision goal = chronicle_.head().revision;
        await("a replica is still behind",
              [&] { return all_users([&](User& user) { return user.at_rest() && user.caught_up_with(goal); }); });
    }

    /// One more start shows what the disk holds.
    void end() {
        for (User* const user : present_) user->leave();
        random_.one_in(2) ? daemon_.crash() : daemon_.restart();
        await("the daemon is still down", [&] { return daemon_.up(); });
        daemon_.with_scene([this](server::SceneOwner&) { reloaded_ = true; });
        await("the scene cannot be loaded", [&] { return reloaded_; });
        if (const auto& tied = chronicle_.head().model.tied; !tied.empty()) {
            world_.fail("node {} has outlived the connection that it was tied to", raw(*tied.begin()));
        }
        ledger_.audit();
        historian_.check_history();
    }

    void count_metrics() {
        const server::Metrics& metrics = daemon_.metrics();
        world_.tally.add(Sighting::batch_repeated, metrics.batches_repeated.value());
        world_.tally.add(Sighting::merged_catch_up, metrics.catch_ups.value());
        world_.tally.add(Sighting::resume, metrics.resumes.value());
        world_.tally.add(Sighting::checkpoint, metrics.checkpoints.value());
    }

    World world_;
    Random& random_ = world_.random;
    LogWatch log_watch_{world_};
    Disk disk_{world_};
    Chronicle chronicle_;
    Ledger ledger_{world_, chronicle_, disk_};
    Witness witness_{world_, chronicle_, ledger_};
    Daemon daemon_{world_, disk_, witness_};
    Historian historian_{world_, disk_, ledger_, witness_, daemon_};
    std::deque<User> users_;
    /// One that closes gives its place to a new one.
    std::vector<User*> present_;
    bool reloaded_ = false;
};

}  // namespace

Outcome simulate(const Options& options) { return Run{options}.play(); }

std::string replay_command(const Options& options) {
    return fmt::format("'{}' --seed {} --trace{}", DIORAMA_SIMULATOR, options.seed,
                       options.lying_disk ? " --lying-disk" : "");
}

}  // namespace diorama::simulation
