#include "server/assets/uploads.hpp"

namespace diorama::server {
namespace {

/// So that tiny chunks cannot hold more than the limit.
constexpr std::size_t chunk_overhead_bytes = 128;

Status check_chunk(const Uploads::Chunk& chunk) {
    if (!is_asset_id(chunk.id)) return invalid_field("id", "must be 64 lower-case hexadecimal digits");
    DIORAMA_TRY(check_limit(chunk.size, limits::asset_bytes, "bytes in an asset"));
    DIORAMA_TRY(check_limit(chunk.data.size(), limits::asset_chunk_bytes, "bytes in a chunk"));
    if (chunk.offset <= chunk.size && chunk.data.size() <= chunk.size - chunk.offset) return {};
    return invalid_field("offset", "puts the chunk past the end of the asset");
}

}  // namespace

Bytes Uploads::Finished::join() {
    if (chunks.size() == 1) return std::move(std::exchange(chunks, {}).front());
    std::size_t size = 0;
    for (const Bytes& chunk : chunks) size += chunk.size();
    Bytes whole;
    whole.reserve(size);
    for (Bytes& chunk : std::exchange(chunks, {})) {
        whole.insert(whole.end(), chunk.begin(), chunk.end());
        chunk = Bytes{};
    }
    return whole;
}

void Uploads::drop_if(const auto& unwanted) {
    for (auto entry = uploads_.begin(); entry != uploads_.end();) {
        const bool drop = unwanted(entry->first, entry->second);
        if (drop) bytes_ -= entry->second.weight;
        entry = drop ? uploads_.erase(entry) : std::next(entry);
    }
}

Result<Uploads::Progress> Uploads::receive(Owner owner, Chunk chunk, Instant now) {
    DIORAMA_TRY(check_chunk(chunk));
    const std::scoped_lock lock{mutex_};
    const Key key{std::move(chunk.id), chunk.size, chunk.token, owner};
    auto entry = find_or_take_over(key);
    const std::uint64_t received = entry == uploads_.end() ? 0 : entry->second.received;
    if (chunk.offset != received || (chunk.data.empty() && chunk.size > 0)) return Progress{received};

    const std::size_t weight = chunk.data.size() + chunk_overhead_bytes;
    DIORAMA_TRY(make_room(weight));
    if (entry == uploads_.end()) {
        DIORAMA_TRY(check_limit(uploads_.size() + 1, count_max, "unfinished uploads"));
        entry = uploads_.try_emplace(key).first;
    }
    Upload& upload = entry->second;
    upload.received += chunk.data.size();
    upload.chunks.push_back(std::move(chunk.data));
    upload.heard = now;
    upload.weight += weight;
    bytes_ += weight;
    if (upload.received < key.size) return Progress{upload.received};
    return Progress{key.size, finish(entry)};
}

Uploads::Table::iterator Uploads::find_or_take_over(const Key& key) {
    if (const auto own = uploads_.find(key); own != uploads_.end()) return own;
    auto left = uploads_.extract({key.id, key.size, key.token, nobody});
    if (!left) return uploads_.end();
    left.key().owner = key.owner;
    left.mapped().taken_over = true;
    return uploads_.insert(std::move(left)).position;
}

Status Uploads::make_room(std::size_t weight) {
    const auto is_full = [&] { return bytes_ + weight > bytes_max_ || uploads_.size() >= count_max; };
    if (is_full()) drop_if([&](const Key& key, const Upload&) { return key.owner == nobody && is_full(); });
    return check_limit(bytes_ + weight, bytes_max_, "bytes of unfinished uploads");
}

std::shared_ptr<Uploads::Finished> Uploads::finish(Table::iterator entry) {
    auto upload = std::make_unique<Upload>(std::move(uploads_.extract(entry).mapped()));
    const auto release = [this](Upload* released) {
        const std::unique_ptr<Upload> owned{released};
        const std::scoped_lock lock{mutex_};
        bytes_ -= owned->weight;
    };
    return std::shared_ptr<Upload>{upload.release(), release};
}

void Uploads::disown(Owner owner) {
    const std::scoped_lock lock{mutex_};
    for (auto entry = uploads_.begin(); entry != uploads_.end();) {
        if (const auto here = entry++; here->first.owner == owner) {
            auto left = uploads_.extract(here);
            left.key().owner = nobody;
            // One left earlier, of the same asset, keeps its place.
            const auto outcome = uploads_.insert(std::move(left));
            if (!outcome.inserted) bytes_ -= outcome.node.mapped().weight;
        }
    }
}

void Uploads::drop_idle(Instant now) {
    const std::scoped_lock lock{mutex_};
    drop_if([&](const Key&, const Upload& upload) { return now - upload.heard >= idle_time; });
}

std::size_t Uploads::bytes() const {
    const std::scoped_lock lock{mutex_};
    return bytes_;
}

}  // namespace diorama::server
