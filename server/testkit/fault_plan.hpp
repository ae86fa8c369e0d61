// Which faults strike which frames. It is all decided by the seed.
#pragma once

#include <array>
#include <cstdint>
#include <diorama/result.hpp>
#include <string>
#include <string_view>

namespace diorama::server {

enum class Fault : std::uint8_t { delay, stall, disconnect, split, resync };
inline constexpr std::array all_faults{Fault::delay, Fault::stall, Fault::disconnect, Fault::split, Fault::resync};

std::string_view to_string(Fault fault);

enum class Sender : std::uint8_t { client, server };

/// Tells a frame from all others, in a way that is the same on every run.
struct FramePlace {
    /// From connection_key().
    std::uint64_t connection = 0;
    Sender sender = Sender::client;
    std::uint64_t number = 0;
};

/// Stands for the connection that a user made after `earlier` others.
std::uint64_t connection_key(std::string_view user, std::uint64_t earlier);

class FaultPlan {
public:
    /// `list` is "all", "none", or such as "split=0.5,disconnect". Fails with `invalid_argument`.
    static Result<FaultPlan> parse(std::string_view list, std::uint64_t seed);

    [[nodiscard]] bool strikes(Fault fault, const FramePlace& frame) const;
    /// From `least` to `most`: how long the fault lasts, or where it cuts. Each `turn` is a draw of its own.
    [[nodiscard]] std::uint64_t extent(Fault fault, const FramePlace& frame, std::uint64_t least, std::uint64_t most,
                                       std::uint64_t turn = 0) const;

    /// In the form that parse() takes, with every chance.
    [[nodiscard]] std::string list() const;
    [[nodiscard]] std::uint64_t seed() const { return seed_; }

private:
    Status add(std::string_view item);
    [[nodiscard]] std::uint64_t draw(Fault fault, const FramePlace& frame, std::uint64_t turn) const;

    std::array<double, all_faults.size()> chances_{};
    std::uint64_t seed_ = 0;
};

}  // namespace diorama::server
