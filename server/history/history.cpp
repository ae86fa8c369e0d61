#include "server/history/history.hpp"

#include <algorithm>

#include "protocol/support.hpp"
#include "server/history/description.hpp"
#include "server/journal/journal.hpp"
#include "server/journal/record_codec.hpp"
#include "server/journal/record_pieces.hpp"
#include "server/journal/seal.hpp"
#include "server/journal/timeline.hpp"
#include "server/owner/authority.hpp"

namespace diorama::server {
namespace {

using journal::Timeline;
using store::Entry;
using store::Series;
using store::VersionRow;

/// A page ends once it has read records of this weight.
constexpr std::size_t page_bytes = 256 * limits::mebibyte;

/// A revision, and the first record that has it.
struct Point {
    store::Position position = 0;
    Revision revision{};
    std::int64_t time_us = 0;
};

/// The oldest entry that is not below `revision`, and the newest that is.
struct Neighbours {
    std::optional<Entry> below;
    std::optional<Entry> from;
};

Result<Neighbours> neighbours_of(Timeline& timeline, Revision revision) {
    Neighbours nearest;
    for (const auto series : {Series::journal, Series::checkpoints}) {
        DIORAMA_LET(from, timeline.first_reaching(series, revision));
        DIORAMA_LET(below, timeline.last_through(series, from ? from->key.position - 1 : store::last_position));
        if (from && (!nearest.from || from->key.position < nearest.from->key.position)) nearest.from = from;
        if (below && (!nearest.below || below->key.position > nearest.below->key.position)) nearest.below = below;
    }
    return nearest;
}

Error not_kept(const Timeline& timeline, Revision revision, const Neighbours& nearest) {
    auto message = fmt::format("scene {} keeps no revision {}", quote(timeline.name()), raw(revision));
    if (nearest.below && nearest.from) {
        message +=
            fmt::format("; the nearest are {} and {}", raw(nearest.below->revision), raw(nearest.from->revision));
    } else if (nearest.below) {
        message += fmt::format("; the newest is {}", raw(nearest.below->revision));
    } else if (nearest.from) {
        message += fmt::format("; the oldest is {}", raw(nearest.from->revision));
    }
    return {Errc::not_found, message};
}

Result<VersionRow> find_version(Timeline& timeline, const std::string& name) {
    DIORAMA_LET(versions, timeline.versions());
    if (const auto found = std::ranges::find(versions, name, &VersionRow::name); found != versions.end()) return *found;
    return make_error(Errc::not_found, "scene {} has no version {}", quote(timeline.name()), quote(name));
}

Result<Point> locate(Timeline& timeline, const RevisionRef& reference) {
    if (const auto* name = std::get_if<std::string>(&reference)) {
        DIORAMA_LET(version, find_version(timeline, *name));
        return Point{version.position, version.revision, version.time_us};
    }
    const auto revision = std::get<Revision>(reference);
    DIORAMA_LET(nearest, neighbours_of(timeline, revision));
    if (!nearest.from || nearest.from->revision != revision) return not_kept(timeline, revision, nearest);
    return Point{nearest.from->key.position, revision, nearest.from->time_us};
}

/// The newest `most` records below `before` that made a revision by changing something.
Result<std::vector<Entry>> newest_changes(Timeline& timeline, std::optional<Revision> before, std::size_t most) {
    store::Position last = store::last_position;
    if (before) {
        DIORAMA_LET(end, timeline.first_reaching(Series::journal, *before));
        if (end) last = end->key.position - 1;
    }
    std::vector<Entry> changes;
    DIORAMA_TRY(timeline.each(Series::journal, 0, last, store::Order::newest_first, [&](const Entry& entry) {
        // Of the records that share a revision, only the first made it.
        if (!changes.empty() && changes.back().revision == entry.revision) changes.pop_back();
        if (changes.size() == most) return false;
        if (entry.kind != raw(RecordKind::bookkeeping)) changes.push_back(entry);
        return true;
    }));
    return changes;
}

Status check_version_name(const std::string& name) {
    DIORAMA_TRY(check_limit(name.size(), History::version_name_bytes, "bytes in a version's name"));
    const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
    if (!is_utf8(name) || std::ranges::any_of(name, is_control)) {
        return invalid("a version's name must be UTF-8, with no control characters");
    }
    if (name.find_first_not_of("0123456789") == std::string::npos) {
        return invalid("a version's name needs more than digits, which would read as a revision");
    }
    return {};
}

Version to_version(const VersionRow& row) { return {row.name, row.revision, row.time_us}; }

}  // namespace

Result<HistoryPage> History::list(const StoredScene& scene, std::optional<Revision> before, std::size_t limit) const {
    DIORAMA_TRY(check_limit(limit, limits::history_page, "entries in a page"));
    if (limit == 0) return invalid_field("limit", "must be at least 1");
    DIORAMA_LET(timeline, Timeline::open(journal_.store(), scene.uid));
    DIORAMA_LET(changes, newest_changes(timeline, before, limit + 1));

    HistoryPage page;
    std::size_t bytes_read = 0;
    for (const auto& change : changes) {
        page.more = page.entries.size() == limit || bytes_read > page_bytes;
        if (page.more) break;
        DIORAMA_TRY(timeline.read(change, [&](const Record& record) {
            bytes_read += journal::weight_bytes(record);
            page.entries.push_back(describe(record));
            return Status{};
        }));
    }
    return page;
}

Result<std::shared_ptr<const Checkpoint>> History::rebuild(const StoredScene& scene,
                                                           const RevisionRef& revision) const {
    DIORAMA_LET(timeline, Timeline::open(journal_.store(), scene.uid));
    DIORAMA_LET(point, locate(timeline, revision));
    const auto authority = std::make_unique<Authority>();
    DIORAMA_TRY(timeline.replay(point.position, *authority));

    auto past = std::make_shared<Checkpoint>(authority->checkpoint());
    past->rest.time_us = point.time_us;
    // A scene that begins here has answered nobody, but must never grant an id that one of these nodes has.
    if (auto& clients = past->rest.clients) *clients = {.next_range = clients->next_range};
    return std::shared_ptr<const Checkpoint>{std::move(past)};
}

Result<std::vector<Version>> History::versions(const StoredScene& scene) const {
    DIORAMA_LET(timeline, Timeline::open(journal_.store(), scene.uid));
    DIORAMA_LET(rows, timeline.versions());
    std::vector<Version> versions;
    std::ranges::transform(rows, std::back_inserter(versions), to_version);
    return versions;
}

Result<Version> History::name_version(const StoredScene& scene, const std::string& name, const RevisionRef& revision) {
    DIORAMA_TRY(check_version_name(name));
    const auto hold = journal_.hold_history();
    DIORAMA_LET(timeline, Timeline::open(journal_.store(), scene.uid));
    DIORAMA_LET(point, locate(timeline, revision));
    DIORAMA_LET(rows, timeline.versions());
    if (const auto same = std::ranges::find(rows, name, &VersionRow::name); same != rows.end()) {
        if (same->revision == point.revision) return to_version(*same);
        return make_error(Errc::conflict, "the version {} already stands for revision {}; delete it first", quote(name),
                          raw(same->revision));
    }
    DIORAMA_TRY(check_limit(rows.size() + 1, versions_max, "versions of a scene"));

    VersionRow row{scene.uid, name, point.position, point.revision, point.time_us};
    row.checksum = journal::checksum_of(row);
    DIORAMA_TRY(journal_.store().commit(journal::Writes{row}));
    return to_version(row);
}

Status History::delete_version(const StoredScene& scene, const std::string& name) {
    DIORAMA_LET(timeline, Timeline::open(journal_.store(), scene.uid));
    // Deleting a damaged version is how it is put right.
    if (auto found = find_version(timeline, name); !found && found.error().code != Errc::damaged) return found.error();
    DIORAMA_TRY(journal_.store().commit(journal::Writes{store::DropVersion{scene.uid, name}}));
    journal_.prune(scene.uid);
    return {};
}

}  // namespace diorama::server
