#include "tests/simulation/disk.hpp"

#include <algorithm>
#include <tuple>

namespace diorama::simulation {
namespace {

namespace store = server::store;

using RowKey = std::tuple<store::SceneUid, store::Series, store::Position, std::uint32_t>;

RowKey key_of(const store::EntryKey& key, std::uint32_t part = 0) {
    return {key.scene, key.series, key.position, part};
}

auto rows_in(auto& table, const store::Range& range) {
    const auto first = table.lower_bound({range.scene, range.series, range.first, 0});
    if (range.last < range.first) return std::pair{first, first};
    return std::pair{first, table.upper_bound({range.scene, range.series, range.last, UINT32_MAX})};
}

Error disk_fault() { return {Errc::unavailable, std::string{disk_fault_text}}; }

}  // namespace

struct Disk::Tables {
    std::map<store::SceneUid, store::SceneRow> scenes;
    std::map<RowKey, store::Entry> entries;
    std::map<RowKey, store::Blob> parts;
};

class Disk::Reader final : public store::Snapshot {
public:
    explicit Reader(std::shared_ptr<const Tables> tables) : tables_{std::move(tables)} {}

    Result<std::vector<store::SceneRow>> scenes() override {
        std::vector<store::SceneRow> rows;
        rows.reserve(tables_->scenes.size());
        for (const auto& [uid, row] : tables_->scenes) rows.push_back(row);
        return rows;
    }

    Result<store::SceneRow> scene(store::SceneUid uid) override { return find(tables_->scenes, uid); }

    Result<std::vector<store::Entry>> entries(const store::Range& range, store::Order order,
                                              std::size_t most) override {
        std::vector<store::Entry> rows;
        auto [first, end] = rows_in(tables_->entries, range);
        while (first != end && rows.size() < most) {
            rows.push_back((order == store::Order::oldest_first ? first++ : --end)->second);
        }
        return rows;
    }

    Result<store::Blob> part(const store::EntryKey& key, std::uint32_t index) override {
        return find(tables_->parts, key_of(key, index));
    }

    // A simulation has no versions, assets or tokens.
    Result<std::vector<store::VersionRow>> versions(store::SceneUid /*scene*/) override { return None{}; }
    Result<std::vector<store::AssetRow>> assets() override { return None{}; }
    Result<store::Blob> asset_part(const AssetId& /*id*/, std::uint32_t /*index*/) override { return missing(); }
    Result<std::vector<AssetId>> unfinished_assets() override { return None{}; }
    Result<std::vector<AssetId>> mentioned_assets(bool /*attached_only*/) override { return None{}; }
    Result<std::vector<AssetId>> attached_assets(store::SceneUid /*scene*/) override { return None{}; }
    Result<std::vector<store::TokenRow>> tokens() override { return None{}; }
    Result<std::vector<store::Holding>> holdings() override { return None{}; }

private:
    struct None {
        template <class Row>
        operator Result<std::vector<Row>>() const {
            return std::vector<Row>{};
        }
    };

    static Error missing() { return {Errc::not_found, "the store has no such row"}; }

    template <class Key, class Row>
    static Result<Row> find(const std::map<Key, Row>& table, const Key& key) {
        const auto found = table.find(key);
        if (found == table.end()) return missing();
        return found->second;
    }

    std::shared_ptr<const Tables> tables_;
};

Disk::Disk(World& world) : world_{world}, tables_{std::make_shared<Tables>()} {}

void Disk::write(std::span<const store::Write> writes) {
    if (tables_.use_count() > 1) tables_ = std::make_shared<Tables>(*tables_);
    Tables& tables = *tables_;
    const Overloaded apply{
        [&](const store::SceneRow& row) {
            store::SceneRow& kept = tables.scenes[row.uid];
            kept = {row.uid, row.name, row.live, row.info, kept.head};
        },
        [&](const store::Entry& entry) {
            tables.entries[key_of(entry.key)] = entry;
            store::Position& head = tables.scenes.at(entry.key.scene).head;
            head = std::max(head, entry.key.position);
            synced_ = std::max(synced_, entry.revision);
            world_.note("disk: {} {} at revision {}",
                        entry.key.series == store::Series::journal ? "record" : "checkpoint", entry.key.position,
                        raw(entry.revision));
        },
        [&](const store::Part& part) { tables.parts[key_of(part.key, part.index)] = part.blob; },
        [&](const store::DropEntries& drop) {
            const auto [first_entry, end_entry] = rows_in(tables.entries, drop.range);
            if (first_entry != end_entry) world_.tally.add(Sighting::prune);
            tables.entries.erase(first_entry, end_entry);
            const auto [first_part, end_part] = rows_in(tables.parts, drop.range);
            tables.parts.erase(first_part, end_part);
        },
        [](const store::AtEpoch& /*of a store that is not shared*/) {},
        [&](const auto&) { world_.fail("the simulated disk was given a write of a kind that it does not keep"); },
    };
    for (const store::Write& write : writes) std::visit(apply, write);
    for (const store::Write& write : writes) {
        const auto* const entry = std::get_if<store::Entry>(&write);
        if (entry != nullptr && entry->key.series == store::Series::journal && watcher_) watcher_(*entry);
    }
}

Result<std::unique_ptr<store::Snapshot>> Disk::Mount::read() {
    if (cut_off_ || (faulty_ && disk_.world_.strikes(Fault::failed_read, 12))) return disk_fault();
    return std::unique_ptr<store::Snapshot>{std::make_unique<Reader>(disk_.tables_)};
}

Status Disk::Mount::commit(std::span<const store::Write> writes) {
    World& world = disk_.world_;
    if (cut_off_) return disk_fault();
    const bool slow = world.strikes(Fault::slow_commit, 20);
    world.loop.await_disk(slow ? world.random.between(20ms, 200ms) : world.random.between(200us, 4ms), cut_off_);

    if (cut_off_) {
        world.tally.add(Sighting::crash_in_commit);
        if (world.random.one_in(2)) disk_.write(writes);
        return disk_fault();
    }
    if (world.loop.now() < disk_.failing_until_ || world.strikes(Fault::failed_commit, 40)) return disk_fault();
    if (world.options.lying_disk && world.faulty) return {};
    disk_.write(writes);
    return world.strikes(Fault::failed_commit_that_was_made, 40) ? disk_fault() : Status{};
}

}  // namespace diorama::simulation
