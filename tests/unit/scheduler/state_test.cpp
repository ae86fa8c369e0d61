// Properties of the scheduler's state: it follows elapsed time, it rolls back, and it survives being stored.
#include "tests/unit/scheduler/random_action.hpp"
#include "tests/unit/scheduler/world.hpp"

namespace diorama::server {
namespace {

using Keeping = Authority::Keeping;

/// Makes batches of scheduler commands for the nodes "a", "b" and "c". Some of them are refused.
class RandomBatches {
public:
    explicit RandomBatches(unsigned seed) : random_{seed, false} {}

    Batch next() {
        Batch batch{op::Ensure{"/a"}, op::Ensure{"/b"}, op::Ensure{"/c"}};
        for (unsigned count = 1 + random_.below(4); count > 0; --count) {
            std::ranges::move(commands(), std::back_inserter(batch));
        }
        return batch;
    }
    double dt() { return random_.number(0, 0.3); }

private:
    Batch commands() {
        const std::string node{'/', "abc"[random_.below(3)]};
        const std::string name{"xy"[random_.below(2)]};
        const double seconds = random_.number(0.1, 1);
        const op::AddClip clip{.name = name, .tracks = {{node, {{0}, {seconds, Vec3{1}, turned(50)}}}}, .node = node};
        const op::Play play{name, node, 0.5, random_.below(2) == 0};
        const Batch nudge{op::Translate{node, Vec3{1}}, op::RunAction{node, action::move_by(1, Vec3{1}), "nudge"}};
        switch (random_.below(20)) {
            case 0: return {op::StopAction{node, name}};
            case 1: return {op::StopAllActions{node}};
            case 2: return {op::Destroy{node}};
            case 3: return {op::Set{node, {.paused = random_.below(2) == 0}}};
            case 4: return {op::RemoveClip{name, node}};
            case 5: return {op::Stop{name, node}};
            case 6: return {op::Seek{name, node, seconds}};
            case 7: return {play};
            case 8: return {op::RemoveTimer{name, node}};
            case 9: return {op::Attach{node, {.name = name, .data = Sprite{Color{0.5}}}}};
            case 10: return {op::RunAction{node, action::sequence({action::delay(1), action::remove_self()})}};
            case 11:
            case 12: return {op::AddTimer{name, {}, seconds, 4, {}, {}, nudge, node}};
            case 13:
            case 14: return {clip, play};
            default: return {op::RunAction{node, random_.next(), random_.below(2) == 0 ? name : ""}};
        }
    }

    RandomActions random_;
};

std::string scheduled(World& world) { return stored_bytes(world.authority.scheduler().whole()); }

void stir(World& world, RandomBatches& random, int rounds) {
    for (int round = 0; round < rounds; ++round) {
        std::ignore = world.authority.apply(random.next());
        world.tick(random.dt(), round % 3);
    }
}

std::vector<Record> take_records(World& world) {
    world.authority.cut_motion();
    return world.authority.take_records();
}

void replay(World& world, std::vector<Record> records) {
    for (Record& record : records) {
        record.scheduler = reread(record.scheduler);
        world.authority.replay(record).value();
    }
}

void check_same_future(World& left, World& right) {
    left.take_events();
    right.take_events();
    for (int tick = 0; tick < 12; ++tick) {
        REQUIRE(left.dump() == right.dump());
        left.tick(0.13);
        right.tick(0.13);
        REQUIRE(left.take_event_names() == right.take_event_names());
    }
}

}  // namespace

TEST_CASE("a lone action depends on elapsed time and not on how it is cut into ticks") {
    for (unsigned seed = 0; seed < 300; ++seed) {
        RandomActions random{seed, true};
        const Command command = op::RunAction{"a", random.next()};
        CAPTURE(seed, to_json(command));
        World whole;
        World cut;
        for (World* world : {&whole, &cut}) world->apply(Batch{op::Attach{"a", {.data = Sprite{}}}, command});

        double elapsed = 0;
        for (unsigned ticks = 1 + random.below(60); ticks > 0; --ticks) {
            const double dt = random.number(0, 0.1);
            cut.tick(dt);
            elapsed += dt;
        }
        whole.tick(elapsed);

        const Node left = whole.node();
        const Node right = cut.node();
        const double margin = 1e-3;
        CHECK(left.pose().position == Near{right.pose().position, margin});
        CHECK(same_orientation(left.pose().orientation, right.pose().orientation, margin));
        CHECK(left.pose().scale == Near{right.pose().scale, margin});
        CHECK(left.attributes().skew == Near{right.attributes().skew, margin});
        CHECK(left.attributes().rotation_2d == Near{right.attributes().rotation_2d, margin});
        CHECK(left.attributes().visible == right.attributes().visible);
        CHECK(std::get<Sprite>(left.entities()[0].data).color ==
              Near{std::get<Sprite>(right.entities()[0].data).color, margin});
        CHECK(whole.take_event_names() == cut.take_event_names());
        CHECK(whole.idle() == cut.idle());
    }
}

TEST_CASE("a refused batch leaves the scheduler exactly as it was") {
    const unsigned seed = GENERATE(range(0U, 10U));
    World world{Keeping::records};
    World undisturbed;
    RandomBatches batches{seed};
    RandomBatches same_batches{seed};
    RandomBatches doomed{seed + 100};
    for (int round = 0; round < 12; ++round) {
        stir(world, batches, 3);
        stir(undisturbed, same_batches, 3);
        Batch batch = doomed.next();
        batch.emplace_back(op::Destroy{"nobody"});
        const std::string before = scheduled(world);
        REQUIRE_FALSE(world.authority.apply(batch));
        REQUIRE(scheduled(world) == before);
        REQUIRE_FALSE(world.authority.scheduler().has_changes());
    }
    check_same_future(world, undisturbed);
}

TEST_CASE("records replayed in mid-motion go on bit for bit") {
    const unsigned seed = GENERATE(range(0U, 20U));
    World original{Keeping::records};
    RandomBatches batches{seed};
    stir(original, batches, 30);
    original.authority.finish();
    const auto records = take_records(original);

    World twin;
    RandomBatches same_batches{seed};
    stir(twin, same_batches, 30);

    World reloaded{World::Unstarted{}};
    replay(reloaded, records);
    reloaded.start(Keeping::records);
    CHECK(scheduled(reloaded) == scheduled(twin));
    CHECK_FALSE(reloaded.authority.scheduler().has_changes());
    check_same_future(reloaded, twin);
}

TEST_CASE("a restore brings back the motion of a checkpoint and is itself replayed") {
    const unsigned seed = GENERATE(range(0U, 10U));
    World world{Keeping::records};
    World twin;
    RandomBatches batches{seed};
    RandomBatches same_batches{seed};
    stir(world, batches, 15);
    stir(twin, same_batches, 15);
    Checkpoint past = world.authority.checkpoint();
    past.rest.scheduler = reread(past.rest.scheduler);
    stir(world, batches, 15);
    world.authority.restore(past, {.author = "ada"}).value();

    World reloaded{World::Unstarted{}};
    replay(reloaded, take_records(world));
    reloaded.start(Keeping::nothing);
    CHECK(scheduled(reloaded) == scheduled(world));
    check_same_future(world, twin);
}

TEST_CASE("a record holds definitions once and only the progress that moved") {
    World world{Keeping::records};
    world.apply(Batch(100, op::RunAction{"a", action::move_by(9, Vec3{1})}));
    take_records(world);
    world.tick(1);
    world.run(action::delay(1));
    const auto records = take_records(world);
    REQUIRE(records.size() == 2);
    CHECK(records[0].scheduler.actions.started.empty());
    CHECK(records[0].scheduler.actions.elapsed == std::vector<double>(100, 1));
    CHECK(records[1].scheduler.actions.started.size() == 1);
    CHECK(records[1].scheduler.actions.serials.size() == 1);
    CHECK(records[1].scheduler.weight_bytes() < records[0].scheduler.weight_bytes());
}

TEST_CASE("stored state that does not fit is refused as damaged") {
    World world{Keeping::records};
    world.apply(Batch{op::RunAction{"a", action::sequence({action::speed(1, action::delay(1)), action::hide()})},
                      op::AddClip{.name = "c", .tracks = {{"a", {{1}}}}}, op::Play{"c"}, op::AddTimer{.interval = 1}});
    auto records = take_records(world);
    using Damage = void (*)(SchedulerChanges&);
    GENERATE(
        as<Damage>{}, +[](SchedulerChanges& changes) { changes.actions.started[0].node = NodeId{999}; },
        +[](SchedulerChanges& changes) { changes.actions.started[0].action = Action{ActionType::repeat}; },
        +[](SchedulerChanges& changes) { changes.actions.started.push_back(changes.actions.started[0]); },
        +[](SchedulerChanges& changes) { changes.actions.serials[0] = Serial{999}; },
        +[](SchedulerChanges& changes) { changes.actions.elapsed[0] = NAN; },
        +[](SchedulerChanges& changes) { changes.actions.words.pop_back(); },
        +[](SchedulerChanges& changes) { changes.actions.words[3] = 1; },
        +[](SchedulerChanges& changes) { changes.clips.added[0] = Clip{.tracks = {ClipTrack{}}}; },
        +[](SchedulerChanges& changes) { changes.clips.added.clear(); },
        +[](SchedulerChanges& changes) { changes.timers.added.clear(); },
        +[](SchedulerChanges& changes) { changes.timers.beats.clear(); })(records.back().scheduler);

    World reloaded{World::Unstarted{}};
    replay(reloaded, {records.begin(), records.end() - 1});
    const Status replayed = reloaded.authority.replay(records.back());
    REQUIRE_FALSE(replayed);
    CHECK(replayed.error().code == Errc::damaged);
}

}  // namespace diorama::server
