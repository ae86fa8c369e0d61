#include "tests/unit/scheduler/world.hpp"

#include <algorithm>

namespace diorama::server {
namespace {

Batch parsed(std::string json) {
    std::ranges::replace(json, '\'', '"');
    return parse_batch(json).value();
}

}  // namespace

World::World(Authority::Keeping keeping) {
    start(keeping);
    apply("{'op':'create','name':'a'}");
}

void World::start(Authority::Keeping keeping) {
    authority.start(keeping);
    authority.on_durable(authority.record_count());
    events_seen_ = authority.revision();
}

Result<Receipt> World::try_apply(const Batch& batch) { return authority.apply(batch, {.author = "ada"}); }
Receipt World::apply(const std::string& json) { return apply(parsed(json)); }
Receipt World::apply(const Batch& batch) { return try_apply(batch).value(); }

Error World::refusal(const std::string& json) {
    const auto outcome = try_apply(parsed(json));
    REQUIRE_FALSE(outcome);
    return outcome.error();
}

void World::run(const Action& action, const std::string& tag, const NodeRef& node) {
    apply(Batch{op::RunAction{node, action, tag}});
}

void World::tick(double dt, int ticks) {
    for (int tick = 0; tick < ticks; ++tick) authority.tick(dt);
}

Node World::node(const NodeRef& node) { return Tree{authority.scene(), {}}.find(node).value(); }
bool World::has(const NodeRef& node) { return static_cast<bool>(Tree{authority.scene(), {}}.find(node)); }
std::string World::dump() { return Tree{authority.scene(), {}}.to_json(); }

std::vector<Event> World::take_events() {
    const EventLog& log = authority.events();
    return {log.first_after(std::exchange(events_seen_, authority.revision())), log.end()};
}

Names World::take_event_names() {
    Names names;
    for (const Event& event : take_events()) names.push_back(event.name);
    return names;
}

}  // namespace diorama::server
