#include "server/journal/retention.hpp"

#include <algorithm>

#include "protocol/support.hpp"

namespace diorama::server::journal {
namespace {

/// Small enough that its commit holds up no acknowledgement for long.
constexpr std::size_t drop_bytes = 8 * limits::mebibyte;
constexpr std::size_t drop_entries = 2048;

/// Drops the first few of a list that has the newest first.
Writes drop_newest(const std::vector<Entry>& entries) {
    const auto& newest = entries.front().key;
    store::Range range{newest.scene, newest.series, newest.position, newest.position};
    std::uint64_t bytes = 0;
    for (const auto& entry : entries) {
        range.first = entry.key.position;
        bytes += entry.bytes;
        if (bytes >= drop_bytes) break;
    }
    return {store::DropEntries{range}};
}

/// The index of the oldest base whose stretch is kept. The last base always is.
std::size_t oldest_kept(const std::vector<Entry>& bases, std::uint64_t journal_bytes, const Retention& retention,
                        std::int64_t now_us) {
    std::size_t kept = bases.size() - 1;
    for (std::uint64_t checkpoint_bytes = bases[kept].bytes; kept > 0; --kept) {
        const auto& older = bases[kept - 1];
        checkpoint_bytes += older.bytes;
        if (checkpoint_bytes + journal_bytes - older.journal_bytes > retention.bytes) break;
        const std::chrono::microseconds age{now_us - bases[kept].time_us};
        if (std::chrono::floor<std::chrono::seconds>(age) >= retention.age) break;
    }
    return kept;
}

/// The next drop in the stretch that starts at `base`, and ends where a checkpoint at `end` takes over.
Result<Writes> next_in_stretch(Timeline& timeline, const Entry& base, Position end,
                               const std::vector<store::VersionRow>& versions) {
    std::optional<Position> named;
    for (const auto& version : versions) {
        if (version.position >= base.key.position && version.position < end) named = version.position;
    }
    std::vector<Entry> unneeded;
    const Position first = named.value_or(base.key.position) + 1;
    DIORAMA_TRY(timeline.each(Series::journal, first, end, Order::newest_first, [&](const Entry& entry) {
        unneeded.push_back(entry);
        return unneeded.size() < drop_entries;
    }));
    if (!unneeded.empty()) return drop_newest(unneeded);
    if (!named && base.key.position != 0) return drop_newest({base});
    return Writes{};
}

}  // namespace

Result<Writes> next_expired(Timeline& timeline, const Retention& retention, std::int64_t now_us) {
    DIORAMA_LET(bases, timeline.checkpoints());
    if (bases.empty()) return Writes{};
    bases.insert(bases.begin(), Entry{});  // The empty scene, which needs no checkpoint.
    DIORAMA_LET(last, timeline.last_through(Series::journal, store::last_position));
    const auto journal_bytes = std::max(last.value_or(Entry{}).journal_bytes, bases.back().journal_bytes);
    DIORAMA_LET(versions, timeline.versions());

    const auto kept = oldest_kept(bases, journal_bytes, retention, now_us);
    for (std::size_t index = 0; index < kept; ++index) {
        DIORAMA_LET(writes, next_in_stretch(timeline, bases[index], bases[index + 1].key.position, versions));
        if (!writes.empty()) return std::move(writes);
    }
    return Writes{};
}

Result<Writes> plan_purge(store::Store& store, store::SceneUid scene) {
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(row, snapshot->scene(scene));
    if (row.live) return Writes{};
    const store::AtEpoch premise{scene, row.epoch};
    for (const auto series : {Series::journal, Series::checkpoints}) {
        DIORAMA_LET(entries, snapshot->entries({scene, series}, Order::newest_first, drop_entries));
        if (!entries.empty()) return Writes{premise, drop_newest(entries).front()};
    }
    return Writes{premise, store::DropScene{scene}};
}

}  // namespace diorama::server::journal
