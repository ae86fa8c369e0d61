// What came of one try at a socket that never blocks.
#pragma once

#include <cstddef>
#include <cstdint>

namespace diorama::sockets {

struct Attempt {
    enum class Outcome : std::uint8_t { done, needs_input, needs_room, ended, failed };

    Outcome outcome = Outcome::done;
    std::size_t bytes = 0;
    /// With `failed`: an errno value.
    int cause = 0;
};

}  // namespace diorama::sockets
