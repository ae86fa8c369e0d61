// What the network layer serves. It knows sockets and HTTP framing, and nothing of scenes.
#pragma once

#include <diorama/result.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/support.hpp"
#include "server/link.hpp"

namespace diorama::server {

/// What the network knows of whoever is at the other end.
struct Peer {
    /// An IP address, or "unix".
    std::string address{};
    /// It came over loopback or the Unix socket.
    bool local = true;
    bool encrypted = false;
    /// From `Authorization: Bearer`, or else the cookie `diorama_token`, of a request or a WebSocket's handshake.
    /// The cookie does not count for a page of another origin. Never log it.
    std::string token{};
};

/// Rising offsets inside a frame.
using Cuts = std::vector<std::size_t>;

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
    /// For tests. It sees each frame that is about to be written, heartbeats too, and may have it sent in pieces.
    virtual Cuts on_write(const protocol::Frame& /*frame*/) { return {}; }
};

/// With it, a member of a cluster marks a request that it passes on.
inline constexpr std::string_view cluster_key_header = "diorama-cluster-key";

struct HttpRequest {
    std::string method;
    /// The path and query, as they were sent.
    std::string target;
    std::string content_type{};
    std::string body{};
    std::string if_none_match{};
    Peer peer{};
    /// Drops the connection, even in the middle of a response. Any thread may call it, at any time: it does nothing
    /// once this request's response has been written.
    std::function<void()> hang_up = [] {};
    /// Never log it.
    std::string cluster_key{};
};

struct HttpResponse {
    unsigned status = 200;
    std::string content_type = "application/json";
    std::string body{};
    /// With status 405: the methods that the path takes.
    std::string allow{};
    /// Kept alive until the response has been written.
    std::shared_ptr<const void> ticket{};
    /// Further headers, by name. No user's text may go into one. Cache-Control is no-store unless it is here.
    std::vector<std::pair<std::string, std::string>> headers{};
    /// If set, the body goes on until the connection ends. Each time that all so far has been written, this is asked
    /// for the next piece, which is the body of its answer. A refusal ends the response.
    std::function<void(std::function<void(HttpResponse)>)> more{};
};

/// To be called once, from any thread.
using HttpReply = std::function<void(HttpResponse)>;

/// These are called on network threads, and must not block.
struct Service {
    std::function<std::unique_ptr<FrameHandler>(std::shared_ptr<Link>, const Peer&)> connect;
    std::function<void(HttpRequest, HttpReply)> handle;
    /// If set, it sees each request that has a body before the body is read, so that a stranger cannot have one held in
    /// memory. A response refuses the request.
    std::function<std::optional<HttpResponse>(const HttpRequest& head)> screen{};
    /// If set, the addresses that it accepts are not held to the limit of connections from one address.
    std::function<bool(const std::string& address)> is_member{};
};

}  // namespace diorama::server
