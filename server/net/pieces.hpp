// A write whose frames are to be cut up, which only a test asks for.
#pragma once

#include <span>
#include <vector>

#include "server/service.hpp"

namespace diorama::server {

struct Piece {
    std::span<const std::uint8_t> bytes;
    bool starts_frame = true;
    bool ends_frame = true;
};

/// Shows each frame to the handler. There are no pieces if it cuts none.
inline std::vector<Piece> pieces_of(std::span<const protocol::Frame> frames, FrameHandler& handler) {
    std::vector<Piece> pieces;
    std::size_t whole_from = 0;
    const auto add_whole_until = [&](std::size_t end) {
        for (; whole_from < end; ++whole_from) pieces.push_back({frames[whole_from].bytes()});
    };
    for (std::size_t index = 0; index < frames.size(); ++index) {
        const Cuts cuts = handler.on_write(frames[index]);
        if (cuts.empty()) continue;
        add_whole_until(index);
        const auto bytes = frames[whole_from++].bytes();
        std::size_t start = 0;
        for (const std::size_t cut : cuts) {
            pieces.push_back({bytes.subspan(start, cut - start), start == 0, false});
            start = cut;
        }
        pieces.push_back({bytes.subspan(start), false, true});
    }
    if (!pieces.empty()) add_whole_until(frames.size());
    return pieces;
}

}  // namespace diorama::server
