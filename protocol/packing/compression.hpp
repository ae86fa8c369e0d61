// Chunks of deltas inside Delta.compressed.
#pragma once

#include "protocol/frame.hpp"
#include "protocol/messages.hpp"

namespace diorama::protocol {

/// Encodes a chunk, compressed if that is worth the time.
Frame encode_compressed(Delta chunk);

/// The chunk itself, or the one that it holds compressed. Fails with `malformed` or `limit_exceeded`.
Result<Delta> decompress(Delta chunk);

}  // namespace diorama::protocol
