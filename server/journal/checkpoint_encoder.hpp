// Turns a pinned scene into rows, a chunk at a time.
#pragma once

#include "server/journal/record_codec.hpp"

namespace diorama::server::journal {

class CheckpointEncoder {
public:
    /// `entry` has its key, revision, time and journal_bytes.
    CheckpointEncoder(Checkpoint checkpoint, const store::Entry& entry);

    /// The rows to commit next. The last of them complete the checkpoint, which counts for nothing until then.
    Writes next();
    [[nodiscard]] bool finished() const { return finished_; }
    /// Of the records so far.
    [[nodiscard]] std::size_t weight_bytes() const { return weight_bytes_; }

private:
    Record next_chunk();
    void add(Writes& writes, Record record);

    Checkpoint checkpoint_;
    store::Entry entry_;
    /// Parents first.
    std::vector<protocol::Slot> slots_;
    std::size_t next_slot_ = 0;
    std::size_t weight_bytes_ = 0;
    bool finished_ = false;
};

}  // namespace diorama::server::journal
