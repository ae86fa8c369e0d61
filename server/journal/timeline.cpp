#include "server/journal/timeline.hpp"

#include "protocol/support.hpp"
#include "server/journal/record_codec.hpp"
#include "server/journal/record_pieces.hpp"
#include "server/journal/seal.hpp"
#include "server/owner/authority.hpp"

namespace diorama::server::journal {
namespace {

using store::last_position;

constexpr std::size_t page_entries = 256;

}  // namespace

Result<Timeline> Timeline::open(store::Store& store, store::SceneUid scene) {
    DIORAMA_LET(snapshot, store.read());
    DIORAMA_LET(row, snapshot->scene(scene));
    if (const auto decoded = decode_scene(row); !decoded) {
        return make_error(Errc::damaged, "scene {} is damaged in its settings: {}", quote(row.name),
                          decoded.error().message);
    }
    return Timeline{std::move(snapshot), std::move(row)};
}

Result<Position> Timeline::head() {
    Entry newest;
    for (const auto series : {Series::checkpoints, Series::journal}) {
        DIORAMA_LET(last, last_through(series, last_position));
        if (last && last->key.position > newest.key.position) newest = *last;
    }
    if (newest.key.position == row_.head) return row_.head;
    return damage(newest.revision,
                  fmt::format("the journal ends at record {}, and should at {}", newest.key.position, row_.head));
}

Result<std::optional<Entry>> Timeline::first_from(Series series, Position position) {
    return one(series, position, last_position, Order::oldest_first);
}

Result<std::optional<Entry>> Timeline::last_through(Series series, Position position) {
    return one(series, 0, position, Order::newest_first);
}

// Revisions never fall as positions rise, so a search by position saves every commit the upkeep of an index.
Result<std::optional<Entry>> Timeline::first_reaching(Series series, Revision revision) {
    std::optional<Entry> found;
    for (Position low = 0, end = row_.head + 1; low < end;) {
        const Position middle = low + (end - low) / 2;
        DIORAMA_LET(entry, first_from(series, middle));
        if (entry && entry->revision < revision) {
            low = entry->key.position + 1;
        } else {
            if (entry) found = entry;
            end = middle;
        }
    }
    return found;
}

Status Timeline::each(Series series, Position first, Position last, Order order,
                      const std::function<Result<bool>(const Entry&)>& visit) {
    for (;;) {
        DIORAMA_LET(entries, page(series, first, last, order, page_entries));
        for (const auto& entry : entries) {
            DIORAMA_TRY(check(entry));
            DIORAMA_LET(go_on, visit(entry));
            if (!go_on) return {};
        }
        if (entries.size() < page_entries) return {};
        const Position reached = entries.back().key.position;
        if (order == Order::oldest_first) {
            first = reached + 1;
        } else {
            last = reached - 1;
        }
    }
}

Result<std::vector<Entry>> Timeline::checkpoints() {
    std::vector<Entry> entries;
    DIORAMA_TRY(each(Series::checkpoints, 0, last_position, Order::oldest_first, [&](const Entry& entry) {
        entries.push_back(entry);
        return true;
    }));
    return entries;
}

Result<std::vector<store::VersionRow>> Timeline::versions() {
    DIORAMA_LET(versions, snapshot_->versions(row_.uid));
    for (const auto& version : versions) {
        if (version.checksum == checksum_of(version)) continue;
        return damage(version.revision, fmt::format("the version {} fails its checksum", quote(version.name)));
    }
    return std::move(versions);
}

Status Timeline::read(const Entry& entry, const std::function<Status(Record&)>& take) {
    std::optional<Record> record;
    for (std::uint32_t index = 0; index < entry.parts; ++index) {
        auto blob = snapshot_->part(entry.key, index);
        if (!blob) return blame(entry, blob.error());
        auto piece = decode_part(entry, index, std::move(*blob));
        if (!piece) return blame(entry, piece.error());

        if (record) {
            join(*record, std::move(piece->record));
        } else {
            record = std::move(piece->record);
        }
        if (piece->continues) continue;
        DIORAMA_TRY(take(*record));
        record.reset();
    }
    if (record) return blame(entry, {Errc::damaged, "it is cut short"});
    return {};
}

Result<std::size_t> Timeline::apply(const Entry& entry, Authority& into) {
    std::size_t weight = 0;
    DIORAMA_TRY(read(entry, [&](const Record& record) -> Status {
        weight += weight_bytes(record);
        if (const auto applied = into.replay(record); !applied) return blame(entry, applied.error());
        return {};
    }));
    return weight;
}

Result<Replayed> Timeline::replay(Position position, Authority& into) {
    Replayed done;
    DIORAMA_LET(base, last_through(Series::checkpoints, position));
    if (base) {
        DIORAMA_LET(weight, apply(*base, into));
        done.checkpoint_weight_bytes = weight;
        done.last = *base;
    }
    const auto next = [&] { return done.last.key.position + 1; };
    DIORAMA_TRY(each(Series::journal, next(), position, Order::oldest_first, [&](const Entry& entry) -> Result<bool> {
        if (entry.key.position != next()) return false;
        DIORAMA_LET(weight, apply(entry, into));
        done.journal_weight_bytes += weight;
        done.last = entry;
        return true;
    }));
    if (done.last.key.position == position) return done;
    return gap_after(done.last.key.position, done.last.revision);
}

Error Timeline::damage(Revision revision, std::string_view what) const {
    return make_error(Errc::damaged, "scene {} is damaged at revision {}: {}", quote(name()), raw(revision), what);
}

Error Timeline::gap_after(Position position, Revision revision) const {
    return damage(revision, fmt::format("record {}, which comes next, is missing", position + 1));
}

Result<std::vector<Entry>> Timeline::page(Series series, Position first, Position last, Order order, std::size_t most) {
    auto entries = snapshot_->entries({row_.uid, series, first, last}, order, most);
    if (entries || entries.error().code != Errc::damaged) return entries;
    return make_error(Errc::damaged, "scene {} is damaged in its list of records: {}", quote(name()),
                      entries.error().message);
}

Result<std::optional<Entry>> Timeline::one(Series series, Position first, Position last, Order order) {
    DIORAMA_LET(entries, page(series, first, last, order, 1));
    if (entries.empty()) return std::optional<Entry>{};
    DIORAMA_TRY(check(entries.front()));
    return std::optional{entries.front()};
}

Status Timeline::check(const Entry& entry) const {
    if (entry.checksum == checksum_of(entry)) return {};
    return blame(entry, {Errc::damaged, "its heading fails its checksum"});
}

Error Timeline::blame(const Entry& entry, const Error& cause) const {
    if (cause.code == Errc::unavailable) {
        return make_error(cause.code, "cannot read scene {} at revision {}: {}", quote(name()), raw(entry.revision),
                          cause.message);
    }
    const auto* what = entry.key.series == Series::journal ? "record" : "checkpoint";
    return damage(entry.revision, fmt::format("{} {}: {}", what, entry.key.position, cause.message));
}

}  // namespace diorama::server::journal
