// Which assets the cluster has, and which of them it may let go.
#pragma once

#include "server/postgres/claims.hpp"
#include "server/postgres/sessions.hpp"
#include "server/store/shared_assets.hpp"

namespace diorama::server::postgres {

class AssetLedger final : public store::SharedAssets {
public:
    AssetLedger(const Database& database, Readers& readers, const Claims& claims)
        : database_{database}, readers_{readers}, claims_{claims} {}

    Result<store::AssetChanges> changes_after(store::Serial serial) override;
    Result<store::HoldingChanges> holdings_after(store::Serial serial) override;
    Result<std::vector<AssetId>> keep(const std::vector<AssetId>& ids) override;
    Status sweep(store::Serial heeded, milliseconds grace) override;

private:
    const Database& database_;
    Readers& readers_;
    const Claims& claims_;
    Session keeping_{database_, "keep"};
    Session sweeping_{database_, "sweep"};
};

}  // namespace diorama::server::postgres
