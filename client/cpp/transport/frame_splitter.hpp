// Cuts a stream of bytes into size-prefixed frames.
#pragma once

#include <boost/endian/conversion.hpp>
#include <diorama/limits.hpp>
#include <diorama/result.hpp>
#include <span>
#include <vector>

namespace diorama::client {

class FrameSplitter {
public:
    using Bytes = std::span<const std::uint8_t>;

    void append(Bytes bytes) {
        buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<std::ptrdiff_t>(std::exchange(taken_, 0)));
        if (buffer_.empty() && buffer_.capacity() > limits::window_bytes) buffer_.shrink_to_fit();
        // Or a large frame would be copied again each time that the buffer doubles.
        if (awaited_bytes_ > buffer_.capacity()) buffer_.reserve(awaited_bytes_ + bytes.size());
        buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
    }

    /// The next frame with its prefix, valid until append(). It is empty if no whole frame is here yet.
    Result<Bytes> next() {
        constexpr std::size_t prefix_bytes = 4;
        const auto rest = Bytes{buffer_}.subspan(taken_);
        if (rest.size() < prefix_bytes) return Bytes{};
        const std::size_t body_bytes = boost::endian::load_little_u32(rest.data());
        if (body_bytes > limits::message_bytes) {
            return Error{Errc::unavailable, "what answers there is not a Diorama server: it sends no frames"};
        }
        awaited_bytes_ = rest.size() < prefix_bytes + body_bytes ? prefix_bytes + body_bytes : 0;
        if (awaited_bytes_ > 0) return Bytes{};
        taken_ += prefix_bytes + body_bytes;
        return rest.first(prefix_bytes + body_bytes);
    }

private:
    std::vector<std::uint8_t> buffer_;
    std::size_t taken_ = 0;
    /// The size of the frame that is partly here.
    std::size_t awaited_bytes_ = 0;
};

}  // namespace diorama::client
