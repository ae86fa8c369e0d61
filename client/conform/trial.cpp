#include "client/conform/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <diorama/limits.hpp>
#include <thread>

#include "protocol/support.hpp"

namespace diorama::conform {
namespace {

constexpr std::array<std::string_view, 11> known_abilities{"attributes", "metadata",  "entities", "world",
                                                           "hash",       "removals",  "events",   "view",
                                                           "write",      "reconnect", "quantised"};

template <class T>
Status status_of(const Result<T>& result) {
    return result ? Status{} : Status{result.error()};
}

}  // namespace

void Trial::begin(const std::string& first_batch) {
    apply(first_batch);
    read_scene();
    if (!going()) return;
    try {
        subject_.emplace(options_, daemon_.url());
    } catch (const std::system_error& failure) {
        error_ = invalid(failure.what());
        return;
    }
    hear_abilities();
    if (failure_) failure_->action = "the client starts";
    step_ = 1;
}

void Trial::hear_abilities() {
    const Json greeting = accept(subject_->hear("its first line"));
    const Json& list = member_of(greeting, "can");
    if (!list.is_array()) {
        return fail({Failure::Kind::garbage, R"(its first line is not {"can": [...]}, but )" + quote(greeting.dump())});
    }
    for (const Json& ability : list) {
        const std::string name = ability.is_string() ? ability.get<std::string>() : ability.dump();
        // A misspelling would quietly turn a check off.
        if (std::ranges::count(known_abilities, name) == 0) {
            return fail({Failure::Kind::garbage, fmt::format("it says that it can {}, which is not one of {}",
                                                             quote(name), fmt::join(known_abilities, ", "))});
        }
        abilities_.insert(name);
    }
}

Status Trial::finish(Outcome& outcome) {
    set_faults("none", 0);
    if (auto parting = going() ? subject_->dismiss() : std::nullopt) {
        parting->action = "the end of its input";
        fail(std::move(*parting));
    }
    if (error_) return *error_;
    // A client is not to blame for a daemon that has died.
    if (const auto health = daemon_.request("GET", "/healthz"); !health) {
        return make_error(Errc::unavailable, "the daemon failed: {}\n{}", health.error().message, daemon_.log());
    }
    outcome.steps = step_ - 1;
    outcome.failure = failure_;
    if (failure_) outcome.client_log = subject_->log();
    return {};
}

Ids Trial::named(const std::vector<std::string>& names) const {
    Ids ids;
    for (const Json& node : nodes_) {
        if (std::ranges::count(names, node.at("name").get<std::string>()) > 0) ids.insert(id_of(node));
    }
    return ids;
}

bool Trial::succeeded(const Status& status) {
    if (!status) error_ = status.error();
    return going();
}

void Trial::fail(Failure failure) {
    if (!going()) return;
    failure.step = step_;
    failure.revision = revision_;
    failure_ = std::move(failure);
}

void Trial::fail(std::optional<Difference> difference) {
    if (!difference) return;
    const auto& [node, field, expected, found] = *difference;
    auto message = fmt::format("{}{}{}: expected {}, found {}", node, node.empty() ? "" : " ", field, expected, found);
    fail({Failure::Kind::differs, std::move(message), std::move(difference)});
}

Json Trial::accept(std::variant<Json, Failure> answer) {
    if (auto* const json = std::get_if<Json>(&answer)) return std::move(*json);
    fail(std::get<Failure>(std::move(answer)));
    return nullptr;
}

Json Trial::get(std::string_view route) {
    const auto body = daemon_.request("GET", fmt::format("/v1/scenes/{}/{}", scene_name, route));
    succeeded(status_of(body));
    return body ? Json::parse(*body) : Json(nullptr);
}

void Trial::read_scene() {
    Json scene = get("nodes");
    if (scene.is_null()) return;
    revision_ = scene.at("revision").get<std::uint64_t>();
    nodes_ = std::move(scene.at("nodes"));
}

void Trial::apply(std::string_view commands) {
    if (going()) succeeded(status_of(daemon_.apply(scene_name, fmt::format("[{}]", commands))));
}

void Trial::attempt(std::string_view commands) {
    apply(commands);
    // The rest come of a daemon that is not there, or of a scenario that is misspelt.
    if (error_ && error_->code != Errc::unavailable && error_->code != Errc::timed_out &&
        error_->code != Errc::malformed) {
        error_.reset();
    }
}

void Trial::step(double dt) {
    if (going()) succeeded(status_of(daemon_.step(scene_name, dt)));
}

void Trial::set_faults(std::string_view faults, std::uint64_t seed) {
    if (going()) succeeded(daemon_.set_faults(faults, seed));
}

void Trial::stall(testkit::Stall which) { stalled_ = going() && succeeded(daemon_.stall(which)); }

void Trial::release() {
    if (std::exchange(stalled_, false) && going()) succeeded(daemon_.release());
}

void Trial::lag() {
    stall();
    // The root is in every view. A few more than the window, since two batches may share a delta.
    constexpr std::size_t fillers = limits::window_deltas + 8;
    for (std::size_t count = 0; count < fillers; ++count) {
        apply(fmt::format(R"({{"op": "set", "node": 0, "visible": {}}})", count % 2 == 1));
    }
}

void Trial::disconnect() {
    if (going()) succeeded(daemon_.disconnect());
}

void Trial::resync() {
    if (going()) succeeded(daemon_.resync());
}

void Trial::view(const Ids& roots) {
    release();
    if (!going()) return;
    roots_ = roots;
    accept(subject_->ask(roots.empty() ? "view" : fmt::format("view {}", fmt::join(roots, " "))));
}

void Trial::nudge(std::uint64_t node) {
    if (!going()) return;
    ++nudges_[node];
    accept(subject_->ask(fmt::format("translate {} 1 0 0", node)));
}

std::optional<Difference> Trial::misapplied_nudge() const {
    for (const Json& node : nodes_) {
        const auto count = nudges_.find(id_of(node));
        if (count == nudges_.end()) continue;
        auto difference =
            first_difference_in("position on the server", Json::array({count->second, 0, 0}), node.at("position"));
        if (!difference) continue;
        difference->node = label_of(node);
        return difference;
    }
    return std::nullopt;
}

void Trial::await_nudges() {
    if (!going()) return;
    const Instant deadline = Instant::clock::now() + subject_->timeout();
    for (read_scene(); going() && misapplied_nudge(); read_scene()) {
        if (Instant::clock::now() > deadline) return fail({Failure::Kind::hangs, "its batch did not reach the server"});
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
}

void Trial::check(std::string action, const AlsoCheck& also) {
    release();
    if (going()) {
        // The client goes first, since it may still have batches on their way.
        auto answer = subject_->ask("dump");
        read_scene();
        const Json replica = accept(std::move(answer));
        if (going()) compare_replica(replica, also);
    }
    if (failure_ && failure_->action.empty()) failure_->action = std::move(action);
    if (going()) ++step_;
}

void Trial::compare_replica(const Json& replica, const AlsoCheck& also) {
    const auto compare_member = [&](const std::string& key, const Json& expected) {
        fail(first_difference_in(key, expected, member_of(replica, key)));
    };
    const Json expected = view_of(nodes_, roots_);
    fail(misapplied_nudge());
    compare_member("revision", revision_);
    fail(first_difference(expected, member_of(replica, "nodes"), abilities_));
    if (going() && can("hash") && !can("quantised")) {
        compare_member("hash", member_of(get(fmt::format("hash?roots={}", fmt::join(roots_, ","))), "hash"));
    }
    Ids now = ids_in(expected);
    if (also.removals && can("removals")) compare_removals(replica, now);
    if (also.events && can("events")) compare_member("events", *also.events);
    held_ = std::move(now);
}

void Trial::compare_removals(const Json& replica, const Ids& now) {
    const Ids alive = ids_in(nodes_);
    std::map<std::string, Ids> removals{{"destroyed", {}}, {"left", {}}};
    for (const std::uint64_t id : held_) {
        if (!now.contains(id)) removals[alive.contains(id) ? "left" : "destroyed"].insert(id);
    }
    for (const auto& [key, expected] : removals) {
        Json found = member_of(replica, key);
        if (found.is_array()) std::ranges::sort(found.get_ref<Json::array_t&>(), std::less<>{});
        fail(first_difference_in(key, expected, found));
    }
}

}  // namespace diorama::conform
