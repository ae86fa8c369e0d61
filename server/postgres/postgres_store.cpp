#include "server/postgres/postgres_store.hpp"

#include "server/postgres/asset_ledger.hpp"
#include "server/postgres/commit.hpp"
#include "server/postgres/format.hpp"
#include "server/postgres/membership.hpp"
#include "server/postgres/snapshot.hpp"
#include "server/postgres/watcher.hpp"
#include "server/random_id.hpp"

namespace diorama::server::postgres {
namespace {

class PostgresStore final : public store::SharedStore {
public:
    PostgresStore(Database database, std::string key) : database_{std::move(database)}, key_{std::move(key)} {}

    Result<std::unique_ptr<store::Snapshot>> read() override { return take_snapshot(readers_); }
    Status commit(std::span<const store::Write> writes) override { return commit_writes(writer_, claims_, writes); }

    Result<store::MemberId> join(const store::Member& self, milliseconds lease) override {
        DIORAMA_LET(id, membership_.join(self, lease));
        watcher_.wake();
        DIORAMA_TRY(membership_.await_followers(id));
        return id;
    }
    Status renew(const store::Member& self, milliseconds lease) override { return membership_.renew(self, lease); }
    Status leave() override { return membership_.leave(); }
    Status set_draining(store::MemberId member, bool draining) override {
        return membership_.set_draining(member, draining);
    }

    Result<store::Census> census() override { return membership_.census(); }
    Result<store::Ownership> ownership(const std::string& name) override { return membership_.ownership(name); }
    Result<store::Ownership> claim(store::SceneUid scene) override { return membership_.claim(scene); }
    Status release(std::span<const store::SceneUid> scenes, bool wanted) override {
        return membership_.release(scenes, wanted);
    }

    std::unique_ptr<store::Following> follow(store::Topic topic, std::function<Status()> refresh) override {
        return watcher_.follow(topic, std::move(refresh));
    }
    Status await_members() override { return membership_.await_followers({}); }

    Status exclusively(const std::function<Status()>& work) override {
        DIORAMA_LET(connection, database_.connect("lock", database_.options.silence_max));
        DIORAMA_TRY(connection->run(take_lock(AdvisoryLock::exclusive_work)));
        return work();
    }

    [[nodiscard]] const std::string& cluster_key() const override { return key_; }
    [[nodiscard]] store::MemberId self() const override { return claims_.member(); }
    store::SharedAssets& assets() override { return assets_; }

private:
    Database database_;
    std::string key_;
    Claims claims_;
    Readers readers_{database_};
    Session writer_{database_, "write"};
    MemberTable membership_{database_, readers_, claims_};
    AssetLedger assets_{database_, readers_, claims_};
    Watcher watcher_{database_, claims_};
};

}  // namespace

bool is_url(std::string_view text) { return text.starts_with("postgresql://") || text.starts_with("postgres://"); }

Result<std::unique_ptr<store::SharedStore>> open_store(const std::string& url, const Options& options) {
    if (!is_url(url)) return invalid("the store's URL must start with postgresql://");
    DIORAMA_TRY(check_url(url));
    Database database{url, options, std::to_string(random_id())};
    DIORAMA_LET(key, prepare_schema(database));
    return std::unique_ptr<store::SharedStore>{std::make_unique<PostgresStore>(std::move(database), std::move(key))};
}

}  // namespace diorama::server::postgres
