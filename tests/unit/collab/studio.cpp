#include "tests/unit/collab/studio.hpp"

namespace diorama::server {

Batch commands_in(std::string json) {
    std::ranges::replace(json, '\'', '"');
    return batch("[" + json + "]");
}

Studio::Studio(const std::vector<Record>& stored, std::function<bool(TokenId)> token_lives)
    : Theatre{{.clock = ClockKind::manual}, stored, std::move(token_lives)} {
    if (stored.empty()) apply({op::Ensure{"/room/desk/lamp"}, op::Ensure{"/yard/tree"}}).value();
}

void Studio::tick(double dt) {
    owner->authority().tick(dt);
    run();
}

std::vector<Record> Studio::stored() {
    owner->authority().cut_motion();
    sync_journal();
    return journal;
}

User::User(Studio& studio, std::string name, Rights rights) : studio_{studio} {
    peer->user = std::move(name);
    peer->rights = rights;
    reconnect();
}

void User::reconnect() {
    peer->connect(*studio_.owner);
    studio_.run();
    peer->read();
}

void User::leave() {
    peer->disconnect();
    studio_.run();
}

void User::tell(protocol::Message message) {
    peer->tell(std::move(message));
    studio_.run();
    peer->read();
}

Result<Receipt> User::send(protocol::Submit submit) {
    if (submit.sequence == 0) submit.sequence = ++sequence;
    tell(std::move(submit));
    if (const auto refused = peer->take<protocol::Refused>(); !refused.empty()) return refused.front().error;
    return peer->take<protocol::Applied>().at(0).receipt;
}

std::string User::outcome(const std::string& json) { return code_of(attempt(json)); }

void User::set_x(const std::string& node, int x, std::uint64_t gesture, bool transient) {
    send({.commands = {op::Set{node, {.position = Vec3{x, 0, 0}}}}, .transient = transient, .gesture = gesture})
        .value();
}

Texts User::turn(Command command) {
    Texts skipped;
    const Receipt receipt = send({.commands = {std::move(command)}}).value();
    for (const Obstacle& obstacle : receipt.skipped) {
        skipped.push_back(obstacle.property + "=" + obstacle.value.text + " by " + obstacle.user);
    }
    return skipped;
}

Result<Lock> User::lock(NodeRef node, double seconds) {
    tell(protocol::TakeLock{1, std::move(node), seconds});
    if (const auto failed = peer->take<protocol::Failure>(); !failed.empty()) return failed.front().error;
    return peer->take<protocol::LockTaken>().at(0).lock;
}

Status User::unlock(NodeRef node, bool force) {
    tell(protocol::ReleaseLock{1, std::move(node), force});
    if (const auto failed = peer->take<protocol::Failure>(); !failed.empty()) return failed.front().error;
    REQUIRE(peer->take<protocol::Done>().size() == 1);
    return {};
}

std::optional<protocol::Roster> User::roster(milliseconds passed) {
    peer->tell(protocol::NextRoster{});
    studio_.run(passed);
    const auto rosters = peer->take<protocol::Roster>();
    REQUIRE(rosters.size() <= 1);
    return rosters.empty() ? std::nullopt : std::optional{rosters.front()};
}

}  // namespace diorama::server
