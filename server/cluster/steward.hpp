// Decides which scenes are this daemon's: it claims and releases them, takes over orphans, and drains.
#pragma once

#include <set>

#include "server/cluster/picture.hpp"
#include "server/cluster/tenure.hpp"
#include "server/host/claims.hpp"
#include "server/host/directory.hpp"

namespace diorama::server {

/// Any thread may call it.
class Steward final : public Claims {
public:
    Steward(store::SharedStore& store, Tenure& tenure, Metrics& metrics)
        : store_{store}, tenure_{tenure}, metrics_{metrics} {}

    /// Before any claim. Both must outlive the calls that follow.
    void begin(HomeDirectory& directory, Storage& storage);

    Status check() const override { return tenure_.check(); }
    Status check_room() const override;
    Result<std::vector<SceneInfo>> list() override;
    Result<StoredScene> find(const std::string& name) override;
    Result<StoredScene> claim(const std::string& name) override;
    void release(const StoredScene& scene, bool was_running) override;

    // For the tenure and the atlas.
    [[nodiscard]] std::uint64_t weigh() const;
    void on_picture(const ClusterPicture& picture);
    void drop_scenes(const Error& cause, const std::function<void()>& dropped);

    /// Takes no more scenes, and hands over those that it has. It waits for the database only to say so.
    void drain(const std::function<void(Status)>& done);

private:
    void settle_strays(const ClusterPicture& picture, const Directory& directory);
    void take_over(const std::string& scene);

    store::SharedStore& store_;
    Tenure& tenure_;
    Metrics& metrics_;
    Storage* storage_ = nullptr;
    std::atomic<HomeDirectory*> directory_ = nullptr;

    std::mutex mutex_;
    /// Those that are being taken over, and those that could not be loaded and are to be tried again.
    std::set<std::string> taking_;
    std::set<std::string> unloaded_;
    /// Those that the last picture gave to this daemon, though its directory did not have them.
    std::set<std::string> strays_;
};

}  // namespace diorama::server
