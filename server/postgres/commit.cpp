#include "server/postgres/commit.hpp"

#include <set>

#include "server/postgres/appends.hpp"
#include "server/postgres/format.hpp"

namespace diorama::server::postgres {
namespace {

using store::Epoch;
using store::Topic;

/// The server holds several copies of a statement's blobs, and takes no statement of more than a gibibyte.
constexpr std::size_t statement_bytes = std::size_t{16} << 20U;

// A statement about a scene takes the scene, the epoch and the member first.

constexpr const char* create_scene = R"(
INSERT INTO scenes (uid, epoch, owner, name, live, info) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (uid) DO NOTHING)";

constexpr const char* update_scene = R"(
WITH updated AS (
  UPDATE scenes SET name = $4, live = $5, info = $6 WHERE uid = $1 AND epoch = $2 AND owner = $3 RETURNING uid)
SELECT fence($1, 0, $3, 0) WHERE NOT EXISTS (SELECT FROM updated))";

constexpr const char* put_version = R"(
INSERT INTO versions VALUES (fence($1, $2, $3, 0), $4, $5, $6, $7, $8)
ON CONFLICT (scene, name) DO UPDATE SET position = $5, revision = $6, time_us = $7, checksum = $8)";

constexpr const char* drop_version = R"(
WITH gone AS (DELETE FROM versions WHERE scene = $1 AND name = $4) SELECT fence($1, $2, $3, 0))";

constexpr const char* drop_entries = R"(
WITH no_entries AS (DELETE FROM entries WHERE scene = $1 AND series = $4 AND position BETWEEN $5 AND $6),
no_parts AS (DELETE FROM parts WHERE scene = $1 AND series = $4 AND position BETWEEN $5 AND $6),
no_mentions AS (DELETE FROM mentions WHERE scene = $1 AND series = $4 AND position BETWEEN $5 AND $6)
SELECT fence($1, $2, $3, 0))";

constexpr const char* empty_scene = R"(
WITH no_entries AS (DELETE FROM entries WHERE scene = $1), no_parts AS (DELETE FROM parts WHERE scene = $1),
no_mentions AS (DELETE FROM mentions WHERE scene = $1), no_versions AS (DELETE FROM versions WHERE scene = $1),
no_tokens AS (DELETE FROM tokens WHERE scene = $1 RETURNING id),
no_holdings AS (DELETE FROM holdings WHERE token IN (SELECT id FROM no_tokens))
SELECT fence(uid, $2, $3, 0) FROM scenes WHERE uid = $1)";

constexpr const char* put_asset = R"(
INSERT INTO assets VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE
SET kind = $2, bytes = $3, count = $4, refers_to = $5, used_at = now(), withdrawn = false, serial = NULL)";

// A sweep may have dropped an earlier copy, and with it parts of this one. Once the row is locked, none can.
constexpr const char* check_new_assets = R"(
DO $$ BEGIN
  IF EXISTS (SELECT FROM assets WHERE serial IS NULL
             AND bytes > (SELECT coalesce(sum(length(blob)), 0) FROM asset_parts WHERE asset = id))
  THEN RAISE 'an asset was collected while it was being stored; upload it again'; END IF;
END $$)";

constexpr const char* put_asset_part = R"(
INSERT INTO asset_parts VALUES ($1, $2, $3) ON CONFLICT (asset, part) DO UPDATE SET blob = $3, written_at = now())";

constexpr const char* drop_asset = R"(
WITH no_parts AS (DELETE FROM asset_parts WHERE asset = $1), no_holdings AS (DELETE FROM holdings WHERE asset = $1)
DELETE FROM assets WHERE id = $1)";

constexpr const char* put_token = R"(
INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE
SET digest = $2, user_name = $3, role = $4, scene = $5, subtree = $6, time_us = $7, issuer = $8)";

class Transaction {
public:
    explicit Transaction(Claims& claims) : claims_{claims}, member_{claims.member()} {}

    void add(const store::AtEpoch& premise) { premises_[premise.scene] = premise.epoch; }
    void add(const store::Entry& entry) { append(entry); }
    void add(const store::Part& part) { append(part); }
    void add(const store::Mention& mention) { append(mention); }

    void add(const store::SceneRow& scene) {
        if (claims_.epoch(scene.uid) == not_claimed && !premises_.contains(scene.uid)) {
            created_.insert(scene.uid);
            push(create_scene, scene.uid, first_epoch, member_, scene.name, scene.live, scene.info);
        }
        push(update_scene, scene.uid, epoch_to_write(scene.uid), member_, scene.name, scene.live, scene.info);
        topics_.insert(Topic::owners);
        // A scene's tokens count only while it is live.
        endings_.emplace_back("SELECT announce($2) WHERE EXISTS (SELECT FROM tokens WHERE scene = $1)", scene.uid,
                              Topic::tokens);
    }

    void add(const store::VersionRow& version) {
        push(put_version, version.scene, epoch_to_write(version.scene), member_, version.name, version.position,
             version.revision, version.time_us, version.checksum);
    }

    void add(const store::DropVersion& drop) {
        push(drop_version, drop.scene, epoch_to_write(drop.scene), member_, drop.name);
    }

    void add(const store::DropEntries& drop) {
        const auto& range = drop.range;
        push(drop_entries, range.scene, epoch_to_drop(range.scene), member_, range.series, range.first, range.last);
    }

    void add(const store::DropScene& drop) {
        const Epoch epoch = epoch_to_drop(drop.scene);
        push(empty_scene, drop.scene, epoch, member_);
        push("DELETE FROM scenes WHERE uid = $1 AND epoch = $2", drop.scene, epoch);
        dropped_.insert(drop.scene);
        topics_.insert(Topic::owners);
    }

    void add(const store::AssetRow& asset) {
        push(put_asset, asset.id, asset.kind, asset.bytes, asset.count, asset.refers_to);
        lists_assets_ = true;
    }

    void add(const store::AssetPart& part) { push(put_asset_part, part.id, part.index, part.blob); }

    void add(const store::DropAsset& drop) {
        push(drop_asset, drop.id);
        endings_.emplace_back("UPDATE dropped_assets SET through = announce($1)", Topic::assets);
    }

    void add(const store::Holding& holding) {
        push("INSERT INTO holdings VALUES ($1, $2) ON CONFLICT (token, asset) DO UPDATE SET serial = NULL",
             holding.token, holding.asset);
        lists_assets_ = true;
    }

    void add(const store::TokenRow& token) {
        push(put_token, token.id, token.digest, token.user, token.role, token.scene, token.subtree, token.time_us,
             token.issuer);
        topics_.insert(Topic::tokens);
    }

    void add(const store::DropToken& drop) {
        push("WITH no_holdings AS (DELETE FROM holdings WHERE token = $1) DELETE FROM tokens WHERE id = $1", drop.id);
        topics_.insert(Topic::tokens);
    }

    Status commit(Session& session) {
        flush_appends();
        if (lists_assets_) queries_.insert(queries_.end(), {Query{check_new_assets}, announce_assets()});
        queries_.insert(queries_.end(), endings_.begin(), endings_.end());
        for (const Topic topic : topics_) queries_.push_back(announce(topic));
        DIORAMA_TRY(session.run(queries_));
        for (const auto scene : created_) claims_.add(member_, scene, first_epoch);
        for (const auto scene : dropped_) claims_.remove(scene);
        return {};
    }

private:
    [[nodiscard]] Epoch epoch_to_write(store::SceneUid scene) const {
        const Epoch claimed = created_.contains(scene) ? first_epoch : claims_.epoch(scene);
        const auto premise = premises_.find(scene);
        return premise == premises_.end() || premise->second == claimed ? claimed : not_claimed;
    }

    [[nodiscard]] Epoch epoch_to_drop(store::SceneUid scene) const {
        const auto premise = premises_.find(scene);
        return premise == premises_.end() ? epoch_to_write(scene) : premise->second;
    }

    void append(const auto& row) {
        if (appends_.blob_bytes() >= statement_bytes) flush_appends();
        appends_.add(row, epoch_to_write(row.key.scene));
    }

    void flush_appends() {
        if (!appends_.empty()) queries_.push_back(std::exchange(appends_, {}).query(member_));
    }

    void push(const char* sql, const auto&... values) {
        flush_appends();
        queries_.emplace_back(sql, values...);
    }

    Claims& claims_;
    store::MemberId member_;
    std::unordered_map<store::SceneUid, Epoch> premises_;
    std::set<store::SceneUid> created_;
    std::set<store::SceneUid> dropped_;
    Appends appends_;
    std::vector<Query> queries_;

    // What is announced, once all else is written.
    bool lists_assets_ = false;
    std::vector<Query> endings_;
    std::set<Topic> topics_;
};

}  // namespace

Status commit_writes(Session& session, Claims& claims, std::span<const store::Write> writes) {
    Transaction transaction{claims};
    for (const auto& write : writes) std::visit([&](const auto& row) { transaction.add(row); }, write);
    return transaction.commit(session);
}

}  // namespace diorama::server::postgres
