// The random choices of one mutation.
#pragma once

#include <algorithm>
#include <random>

#include "tests/fuzz/driver/libfuzzer.hpp"

namespace diorama::fuzz {

class Dice {
public:
    explicit Dice(unsigned seed) : random_{seed} {}

    std::size_t below(std::size_t end) { return random_() % end; }
    bool one_in(std::size_t count) { return below(count) == 0; }
    auto& pick(auto& choices) { return choices[below(choices.size())]; }

    /// Removes, repeats or swaps items of a list that has some.
    void rearrange(auto& items) {
        const auto any = [&] { return items.begin() + static_cast<std::ptrdiff_t>(below(items.size())); };
        switch (below(3)) {
            case 0: items.erase(any()); break;
            case 1: items.insert(any(), std::remove_cvref_t<decltype(*any())>(*any())); break;
            default: std::iter_swap(any(), any());
        }
    }

private:
    std::minstd_rand random_;
};

/// For a string or a vector of bytes.
void mutate_bytes(auto& bytes) {
    constexpr std::size_t growth_bytes = 64;
    const std::size_t size = bytes.size();
    bytes.resize(size + growth_bytes);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
}

}  // namespace diorama::fuzz
