// What the network layer serves. It knows sockets and HTTP framing, and nothing of scenes.
#pragma once

#include <diorama/result.hpp>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "protocol/support.hpp"
#include "server/link.hpp"

namespace diorama::server {

/// The receiving half of a FlatBuffers connection. Calls come one at a time, and it is destroyed when the link ends.
class FrameHandler {
public:
    virtual ~FrameHandler() = default;
    /// The largest frame that may come next.
    [[nodiscard]] virtual std::size_t frame_bytes_max() const = 0;
    /// One whole frame, with its size prefix. The bytes last only for the call.
    virtual void on_frame(std::span<const std::uint8_t> frame, InputTicket ticket) = 0;
    /// The stream cannot go on: a frame was oversized or cut short, or the peer fell silent. It must close the link.
    virtual void on_fault(const Error& error) = 0;
};

struct HttpRequest {
    std::string method;
    /// The path and query, as they were sent.
    std::string target;
    std::string content_type{};
    std::string body{};
};

struct HttpResponse {
    unsigned status = 200;
    std::string content_type = "application/json";
    std::string body{};
    /// With status 405: the methods that the path takes.
    std::string allow{};
    /// Kept alive until the response has been written.
    std::shared_ptr<const void> ticket{};
    /// Further headers, by name. No user's text may go into one.
    std::vector<std::pair<std::string, std::string>> headers{};
    /// If set, the body goes on until the connection ends. Each time that all so far has been written, this is asked
    /// for the next piece, which is the body of its answer. A refusal ends the response.
    std::function<void(std::function<void(HttpResponse)>)> more{};
};

/// To be called once, from any thread.
using HttpReply = std::function<void(HttpResponse)>;

/// Both are called on network threads, and must not block.
struct Service {
    std::function<std::unique_ptr<FrameHandler>(std::shared_ptr<Link>)> connect;
    std::function<void(HttpRequest, HttpReply)> handle;
};

}  // namespace diorama::server
