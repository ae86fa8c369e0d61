// Imports and exports. It reads and writes models on workers, and visits a scene only to apply a batch or pin a state.
#pragma once

#include <atomic>
#include <diorama/assets.hpp>
#include <diorama/commands.hpp>
#include <map>

#include "server/access/caller.hpp"
#include "server/host/directory.hpp"
#include "server/owner/authority.hpp"

namespace diorama::server {

class AssetRights;

/// Imports and exports that have begun and are not yet answered, over all connections.
inline constexpr std::size_t model_jobs_max = 64;

struct ImportRequest {
    /// The file itself, which must last until the answer, or its asset.
    std::variant<std::span<const std::uint8_t>, AssetId> model{};
    /// By URI, as the model spells it.
    std::map<std::string, AssetId, std::less<>> side_files{};
    NodeRef parent{};
    /// Of the group. By default, "model".
    std::string name{};
    Caller caller{};
    BatchOrigin origin{};
};

struct ImportOutcome {
    Receipt receipt{};
    std::vector<std::string> warnings{};
};

struct ExportOutcome {
    Revision revision{};
    Bytes glb{};
    std::vector<std::string> warnings{};
};

/// Any thread may call it, and no call blocks. It must outlive the directory's threads.
class ModelService {
public:
    /// Runs a job on the thread of one scene.
    using ReachScene = std::function<void(std::function<void(SceneOwner&)>)>;

    ModelService(Directory& directory, AssetRights& assets, Metrics& metrics)
        : directory_{directory}, assets_{assets}, metrics_{metrics} {}

    /// `done` is called once the batch is durable or refused. A success comes on a worker.
    void import_model(ImportRequest request, ReachScene reach, Directory::Done<ImportOutcome> done);
    /// On the scene's thread. A success comes on a worker.
    void export_model(SceneOwner& owner, const Rights& rights, const NodeRef& node,
                      Directory::Done<ExportOutcome> done);

    [[nodiscard]] AssetRights& assets() const { return assets_; }

private:
    struct ImportJob;

    /// The job counts until the result dies.
    Result<std::shared_ptr<const void>> admit();
    Status prepare(ImportJob& job);
    void apply(SceneOwner& owner, const std::shared_ptr<ImportJob>& job);

    Directory& directory_;
    AssetRights& assets_;
    Metrics& metrics_;
    /// Shared, because a dropped job can die after this object.
    std::shared_ptr<std::atomic<std::size_t>> jobs_ = std::make_shared<std::atomic<std::size_t>>(0);
};

}  // namespace diorama::server
