// What the journal needs of a database: rows to list, blobs to fetch, and atomic commits. It never looks inside a blob,
// and checks no checksum. schemas/store.fbs says what they hold.
#pragma once

#include <cstdint>
#include <diorama/result.hpp>
#include <diorama/types.hpp>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "protocol/messages.hpp"
#include "server/rights.hpp"

namespace diorama::server::store {

using protocol::SceneUid;
using Blob = std::vector<std::uint8_t>;

/// Counts a scene's records from 1, with no gaps. Revisions would not do: they skip, and records can share one.
using Position = std::uint64_t;
inline constexpr Position last_position = std::numeric_limits<std::int64_t>::max();

/// Rises whenever a scene in a shared store changes hands. In any other store it is 0.
using Epoch = std::uint64_t;

enum class Series : std::uint8_t {
    journal,      ///< An entry is one record.
    checkpoints,  ///< An entry is the whole scene, as of the record at its position.
};

struct SceneRow {
    SceneUid uid{};
    std::string name{};
    /// False while the scene is being made or deleted. No two live scenes have the same name.
    bool live = true;
    Blob info{};
    /// The highest position that any of its entries has had. The store keeps it, and ignores it in a write.
    Position head = 0;
    /// The store keeps this too.
    Epoch epoch = 0;

    bool operator==(const SceneRow&) const = default;
};

struct EntryKey {
    SceneUid scene{};
    Series series = Series::journal;
    Position position = 0;

    bool operator==(const EntryKey&) const = default;
};

/// It is written with its parts or after them, so an entry that is listed is complete.
struct Entry {
    EntryKey key{};
    Revision revision{};
    std::int64_t time_us = 0;
    std::uint32_t kind = 0;
    std::uint32_t parts = 0;
    /// The space that it takes, and that the journal has taken from its start through this position.
    std::uint64_t bytes = 0;
    std::uint64_t journal_bytes = 0;
    std::uint64_t checksum = 0;

    bool operator==(const Entry&) const = default;
};

struct Part {
    EntryKey key{};
    std::uint32_t index = 0;
    Blob blob{};
};

struct VersionRow {
    SceneUid scene{};
    std::string name{};
    Position position = 0;
    Revision revision{};
    std::int64_t time_us = 0;
    std::uint64_t checksum = 0;

    bool operator==(const VersionRow&) const = default;
};

/// It is written after its parts, so an asset that is listed is complete.
struct AssetRow {
    AssetId id{};
    /// As AssetInfo has them. `refers_to` is ids, end to end.
    std::uint32_t kind = 0;
    std::uint64_t bytes = 0;
    std::uint64_t count = 0;
    std::string refers_to{};
};

/// Each part of an asset but the last has this many of its bytes, as they are.
inline constexpr std::size_t asset_part_bytes = std::size_t{4} << 20U;

struct AssetPart {
    AssetId id{};
    std::uint32_t index = 0;
    Blob blob{};
};

/// An entry refers to an asset. It is written and dropped with the parts of that entry.
struct Mention {
    EntryKey key{};
    AssetId asset{};
    /// False if only a timer's commands name the asset, which then need not exist.
    bool attached = true;
};

/// It holds a digest of the token, and never the token.
struct TokenRow {
    TokenId id{};
    Blob digest{};
    std::string user{};
    Role role = Role::viewer;
    /// 0 for all scenes.
    SceneUid scene{};
    NodeId subtree{};
    std::int64_t time_us = 0;
    TokenId issuer{};
};

/// A token has shown that it has an asset's bytes. It is dropped with either.
struct Holding {
    TokenId token{};
    AssetId asset{};
};

/// The entries from `first` through `last`.
struct Range {
    SceneUid scene{};
    Series series = Series::journal;
    Position first = 0;
    Position last = last_position;
};

/// Parts and mentions go too, also those that have no entry yet.
struct DropEntries {
    Range range{};
};

struct DropVersion {
    SceneUid scene{};
    std::string name{};
};

/// All that belongs to the scene goes too, its tokens included.
struct DropScene {
    SceneUid scene{};
};

/// Its parts go too, even if it has no row.
struct DropAsset {
    AssetId id{};
};

struct DropToken {
    TokenId id{};
};

/// The commit's later writes to the scene were planned at this epoch, and are fenced at any other. With it, anyone may
/// drop entries of a scene that nobody owns, or the scene itself.
struct AtEpoch {
    SceneUid scene{};
    Epoch epoch = 0;
};

/// A row replaces the one that has its key, so making a write twice does no harm.
using Write = std::variant<SceneRow, Entry, Part, VersionRow, DropEntries, DropVersion, DropScene, AssetRow, AssetPart,
                           Mention, DropAsset, TokenRow, Holding, DropToken, AtEpoch>;

enum class Order : std::uint8_t { oldest_first, newest_first };

/// The store as it was at one moment. One thread at a time may use it, and it must not outlive its store.
class Snapshot {
public:
    virtual ~Snapshot() = default;
    virtual Result<std::vector<SceneRow>> scenes() = 0;
    /// Fails with `not_found`.
    virtual Result<SceneRow> scene(SceneUid uid) = 0;
    virtual Result<std::vector<Entry>> entries(const Range& range, Order order, std::size_t most) = 0;
    /// Fails with `not_found`.
    virtual Result<Blob> part(const EntryKey& key, std::uint32_t index) = 0;
    /// By position, then by name.
    virtual Result<std::vector<VersionRow>> versions(SceneUid scene) = 0;

    virtual Result<std::vector<AssetRow>> assets() = 0;
    /// Fails with `not_found`.
    virtual Result<Blob> asset_part(const AssetId& id, std::uint32_t index) = 0;
    /// Those that have parts and no row.
    virtual Result<std::vector<AssetId>> unfinished_assets() = 0;
    /// Those that any entry of any scene mentions, each once.
    virtual Result<std::vector<AssetId>> mentioned_assets(bool attached_only) = 0;
    /// Those that any entry of one scene has attached, each once.
    virtual Result<std::vector<AssetId>> attached_assets(SceneUid scene) = 0;

    virtual Result<std::vector<TokenRow>> tokens() = 0;
    virtual Result<std::vector<Holding>> holdings() = 0;
};

/// The scene is not this daemon's to write. Nothing was written, and trying again will not help.
inline bool is_fenced(const Error& error) { return error.code == Errc::locked; }

class SharedStore;

/// Any thread may call it. A fault of the disk is `unavailable`, and a fault in the data is `damaged`.
class Store {
public:
    virtual ~Store() = default;
    /// It neither waits for a commit nor holds one up.
    virtual Result<std::unique_ptr<Snapshot>> read() = 0;
    /// Makes all of the writes in order, or none, and syncs. After a failure it may still have made them all.
    virtual Status commit(std::span<const Write> writes) = 0;
    /// Null unless other daemons use it too.
    virtual SharedStore* shared() { return nullptr; }
};

}  // namespace diorama::server::store
