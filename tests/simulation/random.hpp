// The one source of chance in a simulation.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace diorama::simulation {

using Duration = std::chrono::microseconds;

/// It uses no standard distribution, since those differ between libraries. Compilers also differ in the order in which
/// they evaluate a function's arguments, so only a braced list may draw twice.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_{seed} {}

    std::uint64_t below(std::uint64_t end) { return engine_() % end; }
    bool one_in(std::uint64_t chances) { return below(chances) == 0; }
    float between(float low, float high) {
        return low + (high - low) * static_cast<float>(below(1U << 20U)) * 0x1p-20F;
    }
    Duration between(Duration low, Duration high) {
        return low + Duration{static_cast<Duration::rep>(below(static_cast<std::uint64_t>((high - low).count())))};
    }

    template <class T>
    T among(std::initializer_list<T> choices) {
        return pick(choices);
    }
    auto& pick(auto& choices) { return std::data(choices)[below(std::size(choices))]; }

private:
    std::mt19937_64 engine_;
};

}  // namespace diorama::simulation
