// Timers, update callbacks and emitters.
#include <diorama/limits.hpp>

#include "tests/unit/scheduler/world.hpp"

namespace diorama::server {
namespace {

op::Translate nudge() { return {"a", Vec3{1, 0, 0}}; }

/// Adds a callback that notes its name, and then does `more`.
CallbackId note(World& world, Names& calls, const std::string& name, int priority = 0, const char* node = nullptr,
                const std::function<void()>& more = {}) {
    std::optional<Slot> slot;
    if (node) slot = world.authority.scene().resolve(node).value();
    return world.authority.scheduler().add_callback(priority, slot, [&calls, name, more](double /*dt*/) {
        calls.push_back(name);
        if (more) more();
    });
}

EntityId attach(World& world, const Emitter& emitter, const char* node = "a") {
    return world.apply(Batch{op::Attach{node, {.data = emitter}}}).entities.at(0);
}

const ParticleSystem* system_of(World& world, EntityId id) { return world.authority.scheduler().particles(id); }

}  // namespace

TEST_CASE("a timer fires after its delay and then at its interval until its count") {
    World world;
    world.apply("{'op':'add_timer','name':'t','node':'a','delay':0.5,'interval':1,'count':3,'event':'e','data':[1]}");
    world.tick(0.4);
    CHECK(world.take_events().empty());
    world.tick(0.1);
    CHECK(world.take_events() ==
          std::vector<Event>{
              {EventKind::timer_fired, world.authority.revision(), world.node().id(), "e", {"[1]"}, "ada"}});
    world.tick(0.9);
    CHECK(world.take_events().empty());
    world.tick(100);
    CHECK(world.take_events().size() == 2);
    CHECK(world.idle());
}

TEST_CASE("a timer with no interval fires once") {
    World world;
    world.apply("{'op':'add_timer','name':'t','delay':1}");
    world.tick(1, 3);
    CHECK(world.take_event_names() == Names{"t"});
}

TEST_CASE("a timer does not drift") {
    World world;
    world.apply(Batch{op::AddTimer{.interval = 0.1, .commands = {nudge()}}});
    world.tick(0.07, 999);
    CHECK(world.position().x == 699);
    world.tick(0.07);
    CHECK(world.position().x == 700);
}

TEST_CASE("timers fire in the order they were due") {
    World world;
    world.apply("{'op':'add_timer','name':'3','interval':3} {'op':'add_timer','name':'2','interval':2}");
    world.tick(6);
    CHECK(world.take_event_names() == Names{"2", "3", "2", "3", "2"});
}

TEST_CASE("past its limit for a tick a timer skips firings and keeps its beat") {
    World world;
    world.apply("{'op':'add_timer','interval':0.5} {'op':'add_timer','interval':1e-320,'count':1500}");
    world.tick(1e9 - 0.25);
    CHECK(world.take_events().size() == 2 * limits::timer_firings_per_tick);
    world.tick(0.125);
    CHECK(world.take_events().size() == 500);
    world.tick(0.125);
    CHECK(world.take_events().size() == 1);
}

TEST_CASE("a timer that spends the budget does not starve another") {
    World world;
    const JsonText heavy{'"' + std::string(limits::event_data_bytes - 2, 'x') + '"'};
    world.apply(Batch{op::AddTimer{.name = "greedy", .interval = 0.001, .data = heavy},
                      op::AddTimer{.name = "modest", .delay = 0.9}});
    world.tick(1);
    CHECK(std::ranges::count(world.take_event_names(), "modest") == 0);
    world.tick(0.001);
    CHECK(world.take_event_names() == Names{"modest", "greedy"});
}

TEST_CASE("a timer is held by its node and ends with it or by name") {
    World world;
    world.apply("{'op':'add_timer','name':'t','node':'a','interval':1} {'op':'pause','node':'a'}");
    world.tick(5);
    world.apply("{'op':'resume','node':'a'}");
    world.tick(1);
    CHECK(world.take_events().size() == 1);
    world.apply("{'op':'add_timer','name':'t','node':'a','interval':2}");
    world.tick(2);
    CHECK(world.take_events().size() == 1);
    world.apply(GENERATE(as<std::string>{}, "{'op':'destroy','node':'a'}", "{'op':'remove_timer','timer':'t'}"));
    CHECK(world.idle());
}

TEST_CASE("a timer whose batch is refused changes nothing and goes on") {
    World world;
    world.apply(
        Batch{op::AddTimer{.name = "t", .interval = 1, .commands = {nudge(), op::RemoveTimer{"t"}, op::Destroy{"b"}}}});
    world.tick(3);
    CHECK(world.position().x == 0);
    CHECK(world.take_events().size() == 3);
    world.apply("{'op':'create','name':'b'}");
    world.tick(3);
    CHECK(world.position().x == 1);
    CHECK(world.idle());
}

TEST_CASE("a timer may destroy its own node and with it a timer that was also due") {
    World world;
    world.apply(Batch{op::AddTimer{.name = "first", .interval = 1, .commands = {op::Destroy{"a"}}, .node = "a"},
                      op::AddTimer{.name = "never", .interval = 1, .node = "a"}});
    world.tick(10);
    CHECK(world.take_event_names() == Names{"first"});
    CHECK(world.idle());
}

TEST_CASE("what a timer starts counts from the next tick") {
    World world;
    world.apply(Batch{op::AddTimer{
        .name = "t",
        .commands = {op::AddTimer{.name = "t", .event = "inner"}, op::RunAction{"a", action::move_by(2, {2, 0, 0})}}}});
    world.tick(1);
    CHECK(world.take_event_names() == Names{"t"});
    CHECK(world.position().x == 0);
    world.tick(1);
    CHECK(world.take_event_names() == Names{"inner"});
    CHECK(world.position().x == 1);
}

TEST_CASE("a tick runs actions then clips then callbacks then timers") {
    World world;
    world.apply(
        Batch{op::AddTimer{.name = "timer"}, op::AddClip{.name = "clip"}, op::Play{.clip = "clip", .loop = false}});
    world.authority.scheduler().add_callback(0, {}, [&](double /*dt*/) { world.apply(Batch{op::Emit{"callback"}}); });
    world.run(action::hide(), "action");
    world.tick(1);
    CHECK(world.take_event_names() == Names{"action", "clip", "callback", "timer"});
}

TEST_CASE("callbacks run by priority and then by registration") {
    World world;
    Names calls;
    note(world, calls, "late", 5);
    note(world, calls, "first", 0, nullptr, [&] { note(world, calls, "added", 9); });
    note(world, calls, "second", 0, "a");
    note(world, calls, "early", -5);
    world.tick(1);
    CHECK(std::exchange(calls, {}) == Names{"early", "first", "second", "late"});
    world.apply("{'op':'pause','node':'a'}");
    world.tick(1);
    CHECK(calls == Names{"early", "first", "late", "added"});
}

TEST_CASE("a callback that is removed in a tick is not called again") {
    World world;
    world.apply("{'op':'create','name':'b'}");
    Scheduler& scheduler = world.authority.scheduler();
    Names calls;
    CallbackId self{};
    CallbackId victim{};
    self = note(world, calls, "removes itself", 0, nullptr, [&] {
        scheduler.remove_callback(self);
        scheduler.remove_callback(victim);
    });
    victim = note(world, calls, "never");
    note(world, calls, "destroys both", 0, "a", [&] { world.apply(Batch{op::Destroy{"a"}, op::Destroy{"b"}}); });
    note(world, calls, "never", 0, "a");
    note(world, calls, "never", 1, "b");
    world.tick(1, 2);
    CHECK(calls == Names{"removes itself", "destroys both"});
    CHECK_FALSE(scheduler.has_callbacks());
}

TEST_CASE("a callback that throws is dropped and the rest go on") {
    World world;
    Names calls;
    note(world, calls, "error", 0, nullptr, [] { throw std::runtime_error{"on purpose"}; });
    note(world, calls, "number", 0, nullptr, [] { throw 7; });
    note(world, calls, "sound");
    world.tick(1, 2);
    CHECK(calls == Names{"error", "number", "sound", "sound"});
}

TEST_CASE("a callback outlives a death that is rolled back") {
    World world;
    Names calls;
    note(world, calls, "kept", 0, "a");
    world.refusal("{'op':'destroy','node':'a'} {'op':'destroy','node':'a'}");
    world.apply("{'op':'create','name':'b'}");
    world.tick(1);
    CHECK(calls == Names{"kept"});
}

TEST_CASE("the tick runs an emitter as a client would") {
    World world;
    world.apply("{'op':'set','node':'a','position':[5,0,0]}");
    world.tick(7);
    const EntityId id = attach(world, {.seed = 3, .speed = {1, 0.5}});
    const Revision attached = world.authority.revision();
    world.tick(0.1, 15);
    CHECK(raw(world.authority.revision()) == raw(attached) + 15);

    const auto& emitter = std::get<Emitter>(world.node().entities()[0].data);
    ParticleSystem joiner{emitter};
    joiner.advance_to(emitter.clock(world.authority.clock().time), birth_frame(emitter, world.node()));
    REQUIRE(system_of(world, id));
    CHECK(system_of(world, id)->particles() == joiner.particles());
    CHECK(joiner.live_count() == 100);
    CHECK(joiner.particles().back().position == Vec3{5, 0, 0});
}

TEST_CASE("an emitter costs no ticks while it is paused or once it is over or gone") {
    World world;
    const EntityId id = attach(world, {.duration = 1});
    world.tick(0.5);
    world.apply("{'op':'pause','node':'a'}");
    world.tick(10);
    CHECK(world.idle());
    CHECK(system_of(world, id)->live_count() == 51);
    world.apply("{'op':'resume','node':'a'}");
    world.refusal("{'op':'destroy','node':'a'} {'op':'destroy','node':'a'}");
    world.tick(0.25);
    CHECK(system_of(world, id)->live_count() == 76);

    SECTION("over") { world.tick(2); }
    SECTION("detached") { world.apply(Batch{op::Detach{.entity = id}}); }
    SECTION("destroyed") { world.apply(Batch{op::Destroy{"a"}}); }
    CHECK(world.idle());
    CHECK_FALSE(system_of(world, id));
}

TEST_CASE("particles stay in the space that their emitter names") {
    World world;
    world.apply(
        "{'op':'set','node':'a','position':[10,0,0]} {'op':'create','name':'b','parent':'a','position':[1,0,0]}");
    const auto [space, x] = GENERATE(table<ParticleSpace, float>(
        {{ParticleSpace::world, 11}, {ParticleSpace::parent, 1}, {ParticleSpace::local, 0}}));
    const EntityId id = attach(world, {.space = space, .speed = {0}}, "b");
    world.tick(0.1);
    world.apply("{'op':'translate','node':'b','by':[100,0,0]}");
    world.tick(0.1);
    const auto particles = system_of(world, id)->particles();
    CHECK(particles.front().position.x == x);
    CHECK(particles.back().position.x == (space == ParticleSpace::local ? 0 : x + 100));
}

TEST_CASE("an emitter beyond the scene's particles waits for room") {
    World world;
    const Emitter large{.max_particles = limits::particles_per_emitter, .rate = 10};
    std::vector<EntityId> ids;
    while (ids.size() <= limits::particles / limits::particles_per_emitter) ids.push_back(attach(world, large));
    world.tick(0.5);
    CHECK_FALSE(system_of(world, ids.back()));
    world.apply(Batch{op::Detach{.entity = ids.front()}});
    world.tick(0.25);
    REQUIRE(system_of(world, ids.back()));
    CHECK(system_of(world, ids.back())->live_count() == 8);
}

}  // namespace diorama::server
