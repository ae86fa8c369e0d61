// Reads one scene's entries, as of one moment, and checks all that it reads.
#pragma once

#include <functional>
#include <optional>

#include "server/owner/storage.hpp"
#include "server/store/store.hpp"

namespace diorama::server::journal {

using store::Entry;
using store::Order;
using store::Position;
using store::Series;

struct Replayed {
    /// Of the last record, or else of the checkpoint. Its position is 0 if there was neither.
    Entry last{};
    std::size_t checkpoint_weight_bytes = 0;
    std::size_t journal_weight_bytes = 0;
};

/// Whatever fails a check is `damaged`, and the error names the scene and the revision.
class Timeline {
public:
    /// Fails with `not_found` if the store has no such scene.
    static Result<Timeline> open(store::Store& store, store::SceneUid scene);

    [[nodiscard]] const std::string& name() const { return row_.name; }
    [[nodiscard]] const store::SceneRow& row() const { return row_; }
    /// The last position, once it is sure that the entries end there.
    Result<Position> head();

    Result<std::optional<Entry>> first_from(Series series, Position position);
    Result<std::optional<Entry>> last_through(Series series, Position position);
    /// The first entry whose revision is not below `revision`.
    Result<std::optional<Entry>> first_reaching(Series series, Revision revision);
    /// `visit` returns whether to go on.
    Status each(Series series, Position first, Position last, Order order,
                const std::function<Result<bool>(const Entry&)>& visit);
    Result<std::vector<Entry>> checkpoints();
    Result<std::vector<store::VersionRow>> versions();

    /// Passes on each record of the entry, once all of that record has been checked.
    Status read(const Entry& entry, const std::function<Status(Record&)>& take);
    /// Replays one entry, and returns its weight.
    Result<std::size_t> apply(const Entry& entry, Authority& into);
    /// Brings a new Authority to the state at `position`, from the last checkpoint that is not later.
    Result<Replayed> replay(Position position, Authority& into);

    /// `what` reads on from "is damaged at revision 7: ".
    [[nodiscard]] Error damage(Revision revision, std::string_view what) const;
    [[nodiscard]] Error gap_after(Position position, Revision revision) const;

private:
    Timeline(std::unique_ptr<store::Snapshot> snapshot, store::SceneRow row)
        : snapshot_{std::move(snapshot)}, row_{std::move(row)} {}

    Result<std::vector<Entry>> page(Series series, Position first, Position last, Order order, std::size_t most);
    Result<std::optional<Entry>> one(Series series, Position first, Position last, Order order);
    [[nodiscard]] Status check(const Entry& entry) const;
    [[nodiscard]] Error blame(const Entry& entry, const Error& cause) const;

    std::unique_ptr<store::Snapshot> snapshot_;
    store::SceneRow row_;
};

}  // namespace diorama::server::journal
