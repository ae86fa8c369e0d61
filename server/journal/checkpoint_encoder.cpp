#include "server/journal/checkpoint_encoder.hpp"

#include <diorama/limits.hpp>

#include "protocol/delta/rows.hpp"
#include "server/journal/record_pieces.hpp"

namespace diorama::server::journal {
namespace {

/// Small enough that its commit holds up no acknowledgement for long.
constexpr std::size_t chunk_bytes = 2 * limits::mebibyte;
constexpr std::size_t plain_node_bytes = 128;

std::size_t node_bytes(const protocol::SceneState& state, protocol::Slot slot) {
    using protocol::heap_bytes;
    return plain_node_bytes + heap_bytes(state.names[slot]) + heap_bytes(state.attributes[slot]) +
           heap_bytes(state.metadata[slot]) + heap_bytes(state.entities[slot]);
}

}  // namespace

CheckpointEncoder::CheckpointEncoder(Checkpoint checkpoint, const store::Entry& entry)
    : checkpoint_{std::move(checkpoint)}, entry_{entry}, slots_{checkpoint_.state.subtree(protocol::root_slot)} {}

Writes CheckpointEncoder::next() {
    Writes writes;
    add(writes, next_chunk());
    if (next_slot_ == slots_.size()) {
        add(writes, std::move(checkpoint_.rest));
        add_entry(writes, entry_);
        finished_ = true;
    }
    return writes;
}

Record CheckpointEncoder::next_chunk() {
    Record chunk{.revision = entry_.revision};
    for (std::size_t bytes = 0; bytes < chunk_bytes && next_slot_ < slots_.size(); ++next_slot_) {
        add_whole(chunk.after, checkpoint_.state, slots_[next_slot_], protocol::Detail::stored);
        bytes += node_bytes(checkpoint_.state, slots_[next_slot_]);
    }
    return chunk;
}

void CheckpointEncoder::add(Writes& writes, Record record) {
    weight_bytes_ += journal::weight_bytes(record);
    add_parts(writes, entry_, std::move(record));
}

}  // namespace diorama::server::journal
