#include "server/testkit/fault_plan.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "protocol/support.hpp"

namespace diorama::server {
namespace {

constexpr std::array<std::string_view, all_faults.size()> fault_names{"delay", "stall", "disconnect", "split",
                                                                      "resync"};
constexpr std::array<double, all_faults.size()> default_chances{0.1, 0.01, 0.02, 0.2, 0.02};

Result<double> chance_in(std::string_view text) {
    double chance = 0;
    const auto parsed = std::from_chars(text.begin(), text.end(), chance);
    if (parsed.ec == std::errc{} && parsed.ptr == text.end() && chance >= 0 && chance <= 1) return chance;
    return invalid_field("faults", fmt::format("a chance must be from 0 to 1, not {}", quote(text)));
}

}  // namespace

std::string_view to_string(Fault fault) { return fault_names.at(raw(fault)); }

std::uint64_t connection_key(std::string_view user, std::uint64_t earlier) {
    return XXH64(user.data(), user.size(), earlier);
}

Result<FaultPlan> FaultPlan::parse(std::string_view list, std::uint64_t seed) {
    FaultPlan plan;
    plan.seed_ = seed;
    for (const auto item : absl::StrSplit(absl::string_view{list.data(), list.size()}, ',')) {
        const auto bare = absl::StripAsciiWhitespace(item);
        DIORAMA_TRY(plan.add({bare.data(), bare.size()}));
    }
    return plan;
}

Status FaultPlan::add(std::string_view item) {
    if (item == "all" || item == "none") {
        chances_ = item == "all" ? default_chances : decltype(chances_){};
        return {};
    }
    const std::string_view name = item.substr(0, item.find('='));
    const auto index = static_cast<std::size_t>(std::ranges::find(fault_names, name) - fault_names.begin());
    if (index == fault_names.size()) {
        return invalid_field(
            "faults", fmt::format("{} is not all, none, or one of {}", quote(name), fmt::join(fault_names, ", ")));
    }
    DIORAMA_LET(chance,
                name == item ? Result<double>{default_chances[index]} : chance_in(item.substr(name.size() + 1)));
    chances_[index] = chance;
    return {};
}

bool FaultPlan::strikes(Fault fault, const FramePlace& frame) const {
    constexpr int fraction_bits = 53;
    const std::uint64_t bits = draw(fault, frame, 0) >> (64U - fraction_bits);
    return std::ldexp(static_cast<double>(bits), -fraction_bits) < chances_.at(raw(fault));
}

std::uint64_t FaultPlan::extent(Fault fault, const FramePlace& frame, std::uint64_t least, std::uint64_t most,
                                std::uint64_t turn) const {
    return least + draw(fault, frame, turn + 1) % (most - least + 1);
}

// With no generator to advance, one fault never shifts another.
std::uint64_t FaultPlan::draw(Fault fault, const FramePlace& frame, std::uint64_t turn) const {
    const std::array<std::uint64_t, 5> words{frame.connection, raw(frame.sender), frame.number, raw(fault), turn};
    return XXH64(words.data(), sizeof(words), seed_);
}

std::string FaultPlan::list() const {
    std::vector<std::string> items;
    for (const Fault fault : all_faults) {
        const double chance = chances_.at(raw(fault));
        if (chance > 0) items.push_back(fmt::format("{}={}", to_string(fault), chance));
    }
    return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ","));
}

}  // namespace diorama::server
