// Makes whole, plain deltas from chunks in any encoding.
#pragma once

#include <optional>

#include "protocol/messages.hpp"
#include "protocol/packing/unpacker.hpp"

namespace diorama::protocol {

/// One reader serves one replica, through all its connections.
class DeltaReader {
public:
    /// Returns nothing until a delta's last chunk. After a failure, throw the reader and its replica away.
    Result<std::optional<Delta>> take(Delta chunk);
    /// The plain form of one chunk of a snapshot, without waiting for the rest.
    Result<Delta> take_alone(Delta chunk);
    /// Drops the chunks of a delta whose end will not come.
    void drop_chunks() { chunks_.clear(); }

private:
    std::vector<Delta> chunks_;
    Unpacker unpacker_;
};

}  // namespace diorama::protocol
