// The assets that are partly uploaded, over all connections.
#pragma once

#include <diorama/assets.hpp>
#include <diorama/limits.hpp>
#include <map>
#include <mutex>

#include "protocol/support.hpp"
#include "server/rights.hpp"

namespace diorama::server {

/// An upload belongs to one connection, so that no other can spoil it. Once that connection has ended, the next to
/// offer the same asset with the same token takes it over. Any thread may call it, and time comes in as an argument.
class Uploads {
public:
    using Owner = std::uint64_t;
    static constexpr std::chrono::minutes idle_time{10};
    static constexpr std::size_t count_max = 4096;

    struct Chunk {
        AssetId id{};
        /// Of the whole asset.
        std::uint64_t size = 0;
        std::uint64_t offset = 0;
        Bytes data{};
        /// With another, the last bytes would win a right to an asset that its sender never had.
        TokenId token{};
    };

    /// An upload that has all its bytes. They count against the limit while it lives, and `Uploads` must outlive it.
    struct Finished {
        std::vector<Bytes> chunks{};
        /// Some of the bytes came from another connection.
        bool taken_over = false;

        /// Empties `chunks`.
        Bytes join();
    };

    struct Progress {
        std::uint64_t bytes = 0;
        std::shared_ptr<Finished> finished{};
    };

    explicit Uploads(std::size_t bytes_max = limits::uploads_bytes) : bytes_max_{bytes_max} {}

    /// A chunk that does not begin where the upload has got to is ignored, and the answer says where that is.
    Result<Progress> receive(Owner owner, Chunk chunk, Instant now);
    void disown(Owner owner);
    /// Drops the uploads that have had no chunk for `idle_time`.
    void drop_idle(Instant now);
    [[nodiscard]] std::size_t bytes() const;

private:
    struct Key {
        AssetId id;
        std::uint64_t size = 0;
        TokenId token{};
        /// `nobody` once its connection has ended.
        Owner owner = 0;

        auto operator<=>(const Key&) const = default;
    };
    struct Upload : Finished {
        std::uint64_t received = 0;
        /// What it counts for against the limit.
        std::size_t weight = 0;
        Instant heard{};
    };
    using Table = std::map<Key, Upload>;

    static constexpr Owner nobody = ~Owner{0};

    Table::iterator find_or_take_over(const Key& key);
    Status make_room(std::size_t weight);
    void drop_if(const auto& unwanted);
    std::shared_ptr<Finished> finish(Table::iterator entry);

    std::size_t bytes_max_;
    mutable std::mutex mutex_;
    Table uploads_;
    std::size_t bytes_ = 0;
};

}  // namespace diorama::server
