// Invariants that several targets share. Each throws if it does not hold.
#pragma once

#include "tests/unit/owner/fixtures.hpp"

namespace diorama::fuzz {

void require(bool holds, std::string_view invariant);
void require_equal(std::string_view first, std::string_view second, std::string_view invariant);
void require_equal(const server::Portrait& first, const server::Portrait& second, std::string_view invariant);

/// An error can be shown to a person. Returns whether there was none.
bool accepted(const auto& outcome) {
    if (outcome) return true;
    const Error& error = outcome.error();
    require(!error.message.empty() && is_utf8(error.to_string()), "an error has a message in UTF-8");
    return false;
}

/// Every node hangs from the root exactly once, and is found by its id.
void check_tree(const protocol::Scene& scene);
/// The same, and its world values and draw order can be worked out.
void check_readable(protocol::Scene& scene);

}  // namespace diorama::fuzz
