// A connection that carries frames.
#pragma once

#include "server/net/connection.hpp"
#include "server/net/pieces.hpp"

namespace diorama::server {

/// How frames are cut from a stream and written to it.
class Framing {
public:
    using Bytes = std::span<const std::uint8_t>;

    virtual ~Framing() = default;
    /// The next frame, valid until the next call. It is empty if the stream ended between frames.
    virtual Task<Result<Bytes>> read(std::size_t bytes_max) = 0;
    /// Adds the bytes that carry these frames, which are valid until the next call.
    virtual void wrap(std::span<const protocol::Frame> frames, Buffers& buffers) = 0;
    virtual void wrap(const Piece& piece, Buffers& buffers) = 0;
    /// They follow the last read and the last write. Together they end the stream so that the peer gets all of it.
    virtual Task<> finish_reading() = 0;
    virtual Task<> finish_writing() = 0;
};

inline constexpr std::size_t size_prefix_bytes = 4;

/// The size of a whole frame, given at least its prefix. Fails if it is over `bytes_max`.
Result<std::size_t> claimed_size(Framing::Bytes start, std::size_t bytes_max);

/// Passes frames between the peer and a handler from the service, until the connection ends.
Task<> serve_frames(Connection& connection, Framing& framing);

/// The same, for frames that follow each other with nothing between them.
Task<> serve_raw_frames(Connection& connection);

/// Tells a peer of raw frames why it is not served.
Task<> refuse_raw_frames(Connection& connection, Error reason);

}  // namespace diorama::server
