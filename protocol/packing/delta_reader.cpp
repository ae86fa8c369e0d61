#include "protocol/packing/delta_reader.hpp"

#include <iterator>

#include "protocol/packing/compression.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

/// Moves the items of one list of each chunk to the first chunk's, which grows only once.
void join_lists(std::vector<Delta>& chunks, auto&& list_of) {
    std::size_t total = 0;
    for (Delta& chunk : chunks) total += list_of(chunk).size();
    auto& joined = list_of(chunks.front());
    joined.reserve(total);
    for (Delta& chunk : std::span{chunks}.subspan(1)) {
        auto items = std::move(list_of(chunk));
        joined.insert(joined.end(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
    }
}

Delta join_chunks(std::vector<Delta> chunks) {
    for_each_change_column([&](auto column) {
        join_lists(chunks, [&](Delta& chunk) -> auto& { return (chunk.changes.*column).nodes; });
        join_lists(chunks, [&](Delta& chunk) -> auto& { return (chunk.changes.*column).values; });
    });
    join_lists(chunks, [](Delta& chunk) -> auto& { return chunk.changes.destroyed; });
    join_lists(chunks, [](Delta& chunk) -> auto& { return chunk.changes.left; });
    join_lists(chunks, [](Delta& chunk) -> auto& { return chunk.events; });
    join_lists(chunks, [](Delta& chunk) -> auto& { return chunk.packed; });

    Delta& whole = chunks.front();
    for (const Delta& chunk : chunks) {
        whole.revision = chunk.revision;
        whole.snapshot |= chunk.snapshot;
        whole.events_missed |= chunk.events_missed;
        if (chunk.clock) whole.clock = chunk.clock;
    }
    whole.more = false;
    return std::move(whole);
}

}  // namespace

Result<std::optional<Delta>> DeltaReader::take(Delta chunk) {
    DIORAMA_LET(content, decompress(std::move(chunk)));
    if (chunks_.emplace_back(std::move(content)).more) return std::optional<Delta>{};
    Delta whole = join_chunks(std::exchange(chunks_, {}));
    DIORAMA_TRY(unpacker_.unpack(std::exchange(whole.packed, {}), whole.changes));
    return std::optional{std::move(whole)};
}

Result<Delta> DeltaReader::take_alone(Delta chunk) {
    DIORAMA_LET(content, decompress(std::move(chunk)));
    DIORAMA_TRY(unpacker_.unpack(std::exchange(content.packed, {}), content.changes));
    return std::move(content);
}

}  // namespace diorama::protocol
