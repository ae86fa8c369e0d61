#include "tests/fuzz/targets/scripted_client.hpp"

#include "tests/fuzz/targets/samples.hpp"
#include "tests/fuzz/targets/served_scene.hpp"
#include "tests/fuzz/targets/target.hpp"

namespace diorama::fuzz {

ScriptedClient::ScriptedClient(std::uint8_t options, Encoding encoding)
    : core_{{.scene = served_scene_name,
             .user = "a",
             .encoding = encoding,
             .optimistic = (options & optimistic) != 0,
             .interpolate = (options & interpolating) != 0}},
      episode_{episodes()[options % episodes().size()]} {
    core_.report_changes((options & unreported) == 0);
    core_.on_connected(now_);
}

template <class Outcome>
client::Reply<Outcome> ScriptedClient::counted() {
    return [this](const Outcome& outcome) {
        --unanswered_;
        all_well_ &= static_cast<bool>(outcome);
    };
}

void ScriptedClient::request(std::size_t step) {
    const auto expect = [this](const Result<client::Ticket>& ticket, std::ptrdiff_t answers = 1) {
        if (ticket) unanswered_ += answers;
    };
    if (step == 0) {
        all_well_ &= core_.follow_roster() && core_.set_presence(Presence{.name = "a", .selection = {NodeId{1}}});
        expect(core_.lock("box", 30, [](const Error&) {}, counted<Result<NodeId>>()));
    } else if (step <= episode_.size()) {
        expect(core_.submit(episode_[step - 1], {counted<Result<Receipt>>(), counted<Result<Receipt>>()}), 2);
        expect(core_.step(0.13, 2, counted<Result<Revision>>()));
    } else if (step == episode_.size() + 1) {
        expect(core_.set_view({"box"}, counted<Status>()));
    }
}

void ScriptedClient::deliver() {
    for (const client::Notice& notice : core_.take_notices()) {
        if (const auto* completion = std::get_if<client::Completion>(&notice)) (*completion)();
    }
}

void ScriptedClient::act() {
    if (core_.status().state == ConnectionState::connected) request(steps_taken_++);
    deliver();
    const client::Lens usual = core_.look_through({.confirmed = steps_taken_ % 2 == 0, .time = now_});
    check_tree(core_.replica().scene());
    core_.look_through(usual);
}

void ScriptedClient::hear(std::span<const std::uint8_t> frame) {
    core_.advance(now_ += std::chrono::milliseconds{17});
    core_.on_frame(frame, now_);
    deliver();
    if (core_.take_hang_up()) {
        all_well_ = false;
        core_.on_connected(now_);
    }
    act();
}

bool ScriptedClient::close_and_check() {
    const bool succeeded = all_well_ && unanswered_ == 0 && core_.status().state == ConnectionState::connected;
    const Tree tree = core_.replica().tree();
    require(tree.nodes().size() == tree.size() && !tree.to_json().empty(), "a replica can be read");
    core_.advance(core_.next_wake().value_or(now_));
    core_.close({Errc::unavailable, "the input has ended"});
    deliver();
    require(unanswered_ == 0, "each callback is called once");
    return succeeded;
}

Conversation converse(std::uint8_t options, Encoding encoding) {
    ServedScene server;
    ScriptedClient client{options, encoding};
    Conversation said;
    for (auto frames = client.take_frames(); !frames.empty(); frames = client.take_frames()) {
        for (const protocol::Frame& frame : frames) {
            said.from_client.push_back(to_bytes(frame.bytes()));
            for (Bytes& answer : server.exchange(frame.bytes())) {
                client.hear(answer);
                said.from_server.push_back(std::move(answer));
            }
        }
    }
    server.hang_up();
    return said;
}

}  // namespace diorama::fuzz
