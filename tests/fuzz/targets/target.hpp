// What the fuzzer and the ordinary tests both know of a fuzz target.
#pragma once

#include <diorama/assets.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace diorama::fuzz {

/// A file of the corpus is one byte of options, and then pieces that each follow their 32-bit size.
struct Input {
    /// Each target gives the bits its own meaning.
    std::uint8_t options = 0;
    std::vector<Bytes> pieces{};

    /// Any bytes will do: the last piece takes what is left.
    static Input parse(std::span<const std::uint8_t> file);
    [[nodiscard]] Bytes file() const;
    [[nodiscard]] bool has(unsigned option) const { return (options & option) != 0; }
};

/// What a target's pieces hold, which tells the mutator how to change one and keep it readable.
enum class Syntax : std::uint8_t { message, record, batch, json, bytes };

struct Target {
    std::string_view name;
    Syntax syntax = Syntax::bytes;
    /// Returns whether the product accepted all of the input. Throws if it broke an invariant.
    bool (*run)(const Input&) = nullptr;
    /// Inputs that it accepts.
    std::vector<Input> (*seeds)() = nullptr;
};

Target wire_target();
Target replica_target();
Target commands_target();
Target journal_target();
Target recording_target();
Target model_target();
Target asset_target();

std::vector<Target> all_targets();

Bytes to_bytes(const auto& range) { return {range.begin(), range.end()}; }
inline std::string_view text_of(const Bytes& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace diorama::fuzz
