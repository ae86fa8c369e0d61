#include "server/postgres/snapshot.hpp"

#include <algorithm>
#include <deque>

#include "server/store/rows.hpp"

namespace diorama::server::postgres {
namespace {

using store::Blob;
using store::EntryKey;
using store::SceneUid;

constexpr std::size_t read_ahead_parts = 1024;
constexpr std::size_t read_ahead_bytes = std::size_t{4} << 20U;

// Only the blobs that are returned are fetched: the length of one that is stored apart is in its row.
constexpr const char* parts_from = R"(
SELECT position, part, blob FROM (
  SELECT position, part, blob, sum(length(blob)) OVER (ORDER BY position, part) - length(blob) AS before FROM (
    SELECT position, part, blob FROM parts WHERE scene = $1 AND series = $2 AND (position, part) >= ($3, $4)
    ORDER BY position, part LIMIT $5) AS following) AS sized
WHERE before < $6 ORDER BY position, part)";

std::int64_t as_limit(std::uint64_t most) { return static_cast<std::int64_t>(std::min(most, store::last_position)); }

class PostgresSnapshot final : public store::Snapshot {
public:
    PostgresSnapshot(Readers& readers, std::unique_ptr<Connection> connection)
        : readers_{readers}, connection_{std::move(connection)} {}
    PostgresSnapshot(const PostgresSnapshot&) = delete;
    PostgresSnapshot& operator=(const PostgresSnapshot&) = delete;

    // NOLINTNEXTLINE(bugprone-exception-escape): it reads no value of a failed Result
    ~PostgresSnapshot() override {
        static_cast<void>(connection_->run(Query{end_snapshot}));  // A connection that fails is not lent again.
        readers_.give_back(std::move(connection_));
    }

    Status begin() {
        // A transaction has no moment of its own until it reads.
        DIORAMA_TRY(connection_->run(std::vector{Query{begin_snapshot}, Query{"SELECT"}}));
        return {};
    }

    Result<std::vector<store::SceneRow>> scenes() override {
        return list(store::read_scene<Row>, Query{"SELECT uid, name, live, info, head, epoch FROM scenes"});
    }

    Result<store::SceneRow> scene(SceneUid uid) override {
        const Query query{"SELECT uid, name, live, info, head, epoch FROM scenes WHERE uid = $1", uid};
        return store::only(list(store::read_scene<Row>, query), "scene");
    }

    Result<std::vector<store::Entry>> entries(const store::Range& range, store::Order order,
                                              std::size_t most) override {
        const char* sql = order == store::Order::oldest_first
                              ? "SELECT * FROM entries WHERE scene = $1 AND series = $2 AND position BETWEEN $3 AND $4 "
                                "ORDER BY position LIMIT $5"
                              : "SELECT * FROM entries WHERE scene = $1 AND series = $2 AND position BETWEEN $3 AND $4 "
                                "ORDER BY position DESC LIMIT $5";
        return list(store::read_entry<Row>,
                    Query{sql, range.scene, range.series, range.first, range.last, as_limit(most)});
    }

    Result<Blob> part(const EntryKey& key, std::uint32_t index) override {
        const auto is_next = [&] { return !ahead_.empty() && ahead_[0].key == key && ahead_[0].index == index; };
        if (!is_next()) DIORAMA_TRY(read_ahead(key, index));
        if (!is_next()) return Error{Errc::not_found, "the store has no such part"};
        Blob blob = std::move(ahead_.front().blob);
        ahead_.pop_front();
        return blob;
    }

    Result<std::vector<store::VersionRow>> versions(SceneUid scene) override {
        return list(store::read_version<Row>,
                    Query{"SELECT * FROM versions WHERE scene = $1 ORDER BY position, name", scene});
    }

    Result<std::vector<store::AssetRow>> assets() override {
        return list(store::read_asset<Row>, Query{"SELECT id, kind, bytes, count, refers_to FROM assets"});
    }

    Result<Blob> asset_part(const AssetId& id, std::uint32_t index) override {
        const Query query{"SELECT blob FROM asset_parts WHERE asset = $1 AND part = $2", id, index};
        return store::only(list(first_column<Blob>, query), "part of an asset");
    }

    Result<std::vector<AssetId>> unfinished_assets() override {
        return list(first_column<AssetId>, Query{"SELECT asset FROM asset_parts EXCEPT SELECT id FROM assets"});
    }

    Result<std::vector<AssetId>> mentioned_assets(bool attached_only) override {
        return list(first_column<AssetId>,
                    Query{"SELECT DISTINCT asset FROM mentions WHERE attached >= $1", attached_only});
    }

    Result<std::vector<AssetId>> attached_assets(SceneUid scene) override {
        return list(first_column<AssetId>,
                    Query{"SELECT DISTINCT asset FROM mentions WHERE scene = $1 AND attached", scene});
    }

    Result<std::vector<store::TokenRow>> tokens() override {
        return list(store::read_token<Row>, Query{"SELECT * FROM tokens"});
    }

    Result<std::vector<store::Holding>> holdings() override {
        return list(store::read_holding<Row>, Query{"SELECT token, asset FROM holdings"});
    }

private:
    template <class T>
    Result<std::vector<T>> list(T (*read)(const Row&), const Query& query) {
        DIORAMA_LET(rows, connection_->run(query));
        return rows.map(read);
    }

    /// A replay reads small records in order, and a round trip for each would take most of its time.
    Status read_ahead(const EntryKey& key, std::uint32_t index) {
        const bool all_were_used = ahead_.empty();
        window_ = all_were_used ? std::clamp<std::size_t>(2 * window_, 1, read_ahead_parts) : 1;
        ahead_.clear();
        DIORAMA_LET(rows, connection_->run(Query{parts_from, key.scene, key.series, key.position, index, window_,
                                                 read_ahead_bytes}));
        for (int row = 0; row < rows.size(); ++row) {
            auto& part = ahead_.emplace_back(store::Part{key});
            rows[row].read(part.key.position, part.index, part.blob);
        }
        return {};
    }

    Readers& readers_;
    std::unique_ptr<Connection> connection_;
    std::deque<store::Part> ahead_;
    std::size_t window_ = 0;
};

}  // namespace

Result<std::unique_ptr<store::Snapshot>> take_snapshot(Readers& readers) {
    DIORAMA_LET(connection, readers.borrow());
    auto snapshot = std::make_unique<PostgresSnapshot>(readers, std::move(connection));
    DIORAMA_TRY(snapshot->begin());
    return std::unique_ptr<store::Snapshot>{std::move(snapshot)};
}

}  // namespace diorama::server::postgres
