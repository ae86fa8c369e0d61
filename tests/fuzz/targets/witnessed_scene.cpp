#include "tests/fuzz/targets/witnessed_scene.hpp"

#include <set>

#include "protocol/codec/json_values.hpp"
#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/stored_records.hpp"

namespace diorama::fuzz {
namespace {

std::shared_ptr<server::TestPeer> witness(server::Theatre& theatre, std::vector<NodeRef> view, Encoding encoding) {
    auto peer = std::make_shared<server::TestPeer>();
    // With a token of its own, no input can end its connection by claiming to be it.
    peer->rights = {server::TokenId{1}, Role::viewer};
    peer->wishes.encoding = encoding;
    peer->connect(*theatre.owner);
    peer->watch(std::move(view));
    return peer;
}

std::string describe_work(const server::SchedulerChanges& work) {
    std::set<std::string> lines;
    for (const auto& action : work.actions.started) lines.insert(fmt::format(" action {}", raw(action.serial)));
    for (const auto& clip : work.clips.added) lines.insert(fmt::format(" clip {}", raw(clip->id)));
    for (const auto& timer : work.timers.added) lines.insert(fmt::format(" timer {}", raw(timer->id)));
    for (const auto& playback : work.clips.played) {
        lines.insert(fmt::format(" playback {} at {} x{}", raw(playback.clip), playback.time + 0, playback.speed + 0));
    }
    std::string text;
    for (const std::string& line : lines) text += line;
    return text;
}

}  // namespace

WitnessedScene::WitnessedScene(ClockKind clock) : theatre_{{.clock = clock}} {
    theatre_.apply(furniture()).value();
    sees_all_ = witness(theatre_, {}, Encoding::packed);
    sees_arm_ = witness(theatre_, {"arm"}, Encoding::quantised);
    settle();
}

void WitnessedScene::settle() {
    theatre_.run(std::chrono::milliseconds{17});
    theatre_.sync_journal();
    for (const auto& peer : {sees_all_, sees_arm_}) peer->read();
}

void WitnessedScene::close_and_check() {
    settle();
    require(!sees_all_->closed && !sees_arm_->closed, "one connection cannot end another's");
    server::Authority& scene = owner().authority();
    check_readable(scene.scene());
    check_tree(sees_arm_->replica);
    require_equal(server::portray(theatre_.state(), protocol::Detail::shared),
                  server::portray(sees_all_->replica.state(), protocol::Detail::shared), "a replica equals its scene");

    owner().close({Errc::unavailable, "the input has ended"});
    theatre_.sync_journal();
    server::Authority reopened;
    for (const server::Record& record : journal()) reopened.replay(read_stored(stored_form(record)).value()).value();
    require_equal(portray_all(scene), portray_all(reopened), "a journal gives back its scene");
}

server::Portrait portray_all(server::Authority& scene) {
    server::Portrait portrait = server::portray(scene.scene().state());
    std::string& whole = portrait[root_id];
    whole += fmt::format(" revision {} clock ", raw(scene.revision()));
    protocol::append_json(whole, scene.clock());
    whole += describe_work(scene.scheduler().whole());
    return portrait;
}

}  // namespace diorama::fuzz
