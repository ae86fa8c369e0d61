// What daemons that share a store must agree on about its assets.
#pragma once

#include <chrono>

#include "server/store/store.hpp"

namespace diorama::server::store {

/// Counts the changes to a shared store, in the order of their commits.
using Serial = std::uint64_t;

struct AssetChanges {
    Serial through = 0;
    /// The changes asked for are no longer known, so `listed` is every asset that there is.
    bool replaces = false;
    std::vector<AssetRow> listed{};
    std::vector<AssetId> withdrawn{};
};

struct HoldingChanges {
    Serial through = 0;
    std::vector<Holding> added{};
};

/// An asset goes in two steps, because any daemon may be accepting a batch that names it. First it is withdrawn, and
/// daemons stop accepting it. It is dropped only when each of them has since said what it uses.
class SharedAssets {
public:
    virtual ~SharedAssets() = default;

    virtual Result<AssetChanges> changes_after(Serial serial) = 0;
    virtual Result<HoldingChanges> holdings_after(Serial serial) = 0;

    /// Starts their grace time again, and lists again any that were withdrawn. Returns those that the store has.
    virtual Result<std::vector<AssetId>> keep(const std::vector<AssetId>& ids) = 0;
    /// This member has taken in the changes through `heeded`, and has kept all that it used until then. Withdraws what
    /// nothing has mentioned or kept for `grace`, and drops what every member has heeded the withdrawal of.
    virtual Status sweep(Serial heeded, std::chrono::milliseconds grace) = 0;
};

}  // namespace diorama::server::store
