// Gathers writes into commits small enough to hold up no scene's acknowledgement for long.
#pragma once

#include <algorithm>
#include <utility>

#include "protocol/support.hpp"
#include "server/store/store.hpp"

namespace diorama::server::store {

class SmallCommits {
public:
    explicit SmallCommits(Store& store) : store_{store} {}

    /// Commits what came before, if this would make too much.
    Status add(Write write, std::uint64_t bytes) {
        if (bytes_ + bytes > commit_bytes) DIORAMA_TRY(finish());
        writes_.push_back(std::move(write));
        bytes_ += bytes + row_bytes;
        return {};
    }
    void add_to_last(Write write) { writes_.push_back(std::move(write)); }

    Status add_asset_parts(const AssetId& id, std::span<const std::uint8_t> rest) {
        for (std::uint32_t index = 0; !rest.empty(); ++index) {
            const auto part = rest.first(std::min(rest.size(), asset_part_bytes));
            DIORAMA_TRY(add(AssetPart{id, index, {part.begin(), part.end()}}, part.size()));
            rest = rest.subspan(part.size());
        }
        return {};
    }

    Status finish() {
        bytes_ = 0;
        return writes_.empty() ? Status{} : store_.commit(std::exchange(writes_, {}));
    }

private:
    static constexpr std::size_t commit_bytes = 3 * asset_part_bytes;
    static constexpr std::size_t row_bytes = 1024;

    Store& store_;
    std::vector<Write> writes_;
    std::uint64_t bytes_ = 0;
};

}  // namespace diorama::server::store
