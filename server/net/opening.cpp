#include "server/net/opening.hpp"

#include <algorithm>

#include "server/net/admissions.hpp"
#include "server/net/frame_session.hpp"
#include "server/net/http_session.hpp"

namespace diorama::server {
namespace {

constexpr std::string_view frame_identifier = "DIOR";
constexpr std::size_t sniffed_bytes = 12;

bool starts_a_frame(std::span<const std::uint8_t> start) {
    return start.size() >= sniffed_bytes &&
           std::ranges::equal(start.first(sniffed_bytes).last(frame_identifier.size()), frame_identifier);
}

bool starts_tls(std::span<const std::uint8_t> start) {
    constexpr std::uint8_t handshake_record = 22;
    constexpr std::uint8_t major_version = 3;
    // A frame's size could begin with the same two bytes.
    return start.size() >= 2 && start[0] == handshake_record && start[1] == major_version && !starts_a_frame(start);
}

}  // namespace

Task<> serve_connection(Connection& connection, Status admitted) {
    const auto& context = connection.context();
    const auto deadline = now() + context.options.per_client.handshake_time;
    bool spoke = co_await connection.await_input(sniffed_bytes, deadline);
    if (spoke && starts_tls(connection.input().bytes())) {
        if (context.certificate) {
            spoke = co_await connection.encrypt(deadline);
            if (spoke) spoke = co_await connection.await_input(sniffed_bytes, deadline);
        } else {
            admitted =
                Error{Errc::unsupported, "this server has no TLS; start the daemon with --tls-cert and --tls-key"};
        }
    }
    if (!spoke) co_return;

    if (admitted && context.certificate) admitted = check_encryption(connection.peer(), context.options.tls.plain_text);
    const bool raw = starts_a_frame(connection.input().bytes());
    if (admitted) co_return co_await (raw ? serve_raw_frames : serve_http)(connection);
    co_await (raw ? refuse_raw_frames : refuse_http)(connection, admitted.error());
}

}  // namespace diorama::server
