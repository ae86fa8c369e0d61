#include "server/postgres/asset_ledger.hpp"

#include "server/postgres/format.hpp"
#include "server/store/rows.hpp"

namespace diorama::server::postgres {
namespace {

/// A sweep reads every mention, and says nothing until it is done.
constexpr int sweep_patience_factor = 12;
constexpr std::uint64_t sweep_drop_bytes = std::uint64_t{1} << 30U;

constexpr const char* asset_horizon = "SELECT max(serial), max(through) > $1 FROM cluster, dropped_assets";

constexpr const char* changed_assets = R"(
SELECT id, kind, bytes, count, refers_to, withdrawn FROM assets
WHERE serial > (SELECT CASE WHEN max(through) > $1 THEN 0 ELSE $1 END FROM dropped_assets))";

constexpr const char* keep_assets = R"(
WITH kept AS (
  SELECT id FROM assets
  WHERE id = ANY ($1 || ARRAY(SELECT images_in(refers_to) FROM assets WHERE id = ANY ($1))) ORDER BY id FOR UPDATE)
UPDATE assets SET used_at = now(), withdrawn = false, serial = CASE WHEN NOT withdrawn THEN serial END
WHERE id IN (SELECT id FROM kept) RETURNING id)";

// What is needed is marked as used now and then, so that it has most of a grace time left when its last mention goes.
constexpr const char* sweep_assets = R"(
WITH mentioned AS (SELECT DISTINCT asset AS id FROM mentions),
needed AS (
  SELECT id FROM mentioned UNION
  SELECT images_in(refers_to) FROM assets LEFT JOIN mentioned USING (id) WHERE refers_to <> ''
    AND (mentioned.id IS NOT NULL OR (NOT withdrawn AND used_at >= now() - $1 * interval '1 ms'))),
due AS (
  SELECT assets.*, needed.id IS NOT NULL AS is_needed FROM assets LEFT JOIN needed USING (id)
  WHERE withdrawn OR used_at < now() - $1 * interval '0.5 ms' FOR UPDATE OF assets SKIP LOCKED),
renewed AS (
  UPDATE assets SET used_at = now(), withdrawn = false, serial = CASE WHEN NOT withdrawn THEN serial END
  WHERE id IN (SELECT id FROM due WHERE is_needed)),
newly_withdrawn AS (
  UPDATE assets SET withdrawn = true, serial = NULL
  WHERE id IN (SELECT id FROM due WHERE NOT is_needed AND NOT withdrawn AND used_at < now() - $1 * interval '1 ms')),
unwanted AS (
  SELECT id, sum(bytes) OVER (ORDER BY refers_to = '', id) - bytes AS before FROM due
  WHERE NOT is_needed AND withdrawn AND serial <= (SELECT min(heeded) FROM members WHERE role <> $2)),
dropped AS (DELETE FROM assets WHERE id IN (SELECT id FROM unwanted WHERE before < $3) RETURNING id, serial),
no_parts AS (DELETE FROM asset_parts WHERE asset IN (SELECT id FROM dropped)),
no_holdings AS (DELETE FROM holdings WHERE asset IN (SELECT id FROM dropped))
UPDATE dropped_assets SET through = (SELECT max(serial) FROM dropped)
WHERE through < (SELECT max(serial) FROM dropped))";

// Younger parts may belong to an upload that another daemon is still storing.
constexpr const char* drop_unfinished = R"(
DELETE FROM asset_parts
WHERE written_at < now() - interval '1 hour' AND NOT EXISTS (SELECT FROM assets WHERE id = asset))";

}  // namespace

Result<store::AssetChanges> AssetLedger::changes_after(store::Serial serial) {
    constexpr int withdrawn_column = 5;
    DIORAMA_LET(answers, readers_.run_together({Query{asset_horizon, serial}, Query{changed_assets, serial}}));
    store::AssetChanges changes;
    answers[0][0].read(changes.through, changes.replaces);
    for (int index = 0; index < answers[1].size(); ++index) {
        const Row row = answers[1][index];
        bool withdrawn = false;
        row.read_from(withdrawn_column, withdrawn);
        if (withdrawn) {
            changes.withdrawn.push_back(first_column<AssetId>(row));
        } else {
            changes.listed.push_back(store::read_asset(row));
        }
    }
    return changes;
}

Result<store::HoldingChanges> AssetLedger::holdings_after(store::Serial serial) {
    DIORAMA_LET(answers, readers_.run_together({Query{asset_horizon, serial},
                                                Query{"SELECT token, asset FROM holdings WHERE serial > $1", serial}}));
    return store::HoldingChanges{first_column<store::Serial>(answers[0][0]), answers[1].map(store::read_holding<Row>)};
}

Result<std::vector<AssetId>> AssetLedger::keep(const std::vector<AssetId>& ids) {
    if (ids.empty()) return ids;
    DIORAMA_LET(answers, keeping_.run(std::vector{Query{keep_assets, array_of(Type::text, ids)}, announce_assets()}));
    return answers[0].map(first_column<AssetId>);
}

Status AssetLedger::sweep(store::Serial heeded, milliseconds grace) {
    // Apart from the rest, which would hold the lock that a renewal needs.
    DIORAMA_TRY(
        sweeping_.run(Query{"UPDATE members SET heeded = $2 WHERE id = $1 AND heeded < $2", claims_.member(), heeded}));
    DIORAMA_TRY(sweeping_.run(std::vector{Query{sweep_assets, grace.count(), store::MemberRole::tool, sweep_drop_bytes},
                                          Query{drop_unfinished}, announce_assets()},
                              sweep_patience_factor * database_.options.silence_max));
    return {};
}

}  // namespace diorama::server::postgres
