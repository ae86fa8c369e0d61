// The real client core, acting out an episode: it takes the next step each time that a frame arrives.
#pragma once

#include <diorama/assets.hpp>

#include "client/cpp/core.hpp"

namespace diorama::fuzz {

class ScriptedClient {
public:
    /// The bits below these choose the episode.
    enum Option : std::uint8_t { optimistic = 8, interpolating = 16, unreported = 32 };

    explicit ScriptedClient(std::uint8_t options, Encoding encoding = Encoding::plain);

    /// It reconnects if the frame makes it hang up.
    void hear(std::span<const std::uint8_t> frame);
    std::vector<protocol::Frame> take_frames() { return core_.take_frames(now_); }
    /// Returns whether it stayed connected, and all its requests had succeeded.
    bool close_and_check();

private:
    void act();
    void request(std::size_t step);
    void deliver();
    template <class Outcome>
    client::Reply<Outcome> counted();

    client::Core core_;
    const std::vector<Batch>& episode_;
    Instant now_{std::chrono::hours{1}};
    std::size_t steps_taken_ = 0;
    std::ptrdiff_t unanswered_ = 0;
    bool all_well_ = true;
};

/// What each end sent when such a client met a real scene.
struct Conversation {
    std::vector<Bytes> from_client;
    std::vector<Bytes> from_server;
};

Conversation converse(std::uint8_t options, Encoding encoding);

/// The encodings take turns.
inline Encoding encoding_for(std::size_t seed) { return static_cast<Encoding>(seed % 3); }

}  // namespace diorama::fuzz
