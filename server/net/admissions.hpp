// Which connections are served, and which are only told why not.
#pragma once

#include <diorama/result.hpp>
#include <mutex>
#include <string>
#include <unordered_map>

#include "server/net/network.hpp"

namespace diorama::server {

/// Any thread may call it.
class Admissions {
public:
    explicit Admissions(const NetworkOptions& options)
        : total_max_{options.connections_max}, per_address_max_{options.per_client.connections} {}

    /// Each success needs a leave(). A member of the cluster may bring any number of others' connections.
    Status enter(const Peer& peer, bool is_member = false);
    void leave(const Peer& peer);

private:
    std::size_t total_max_;
    std::size_t per_address_max_;

    std::mutex mutex_;
    std::size_t total_ = 0;
    /// Local peers are not here: behind a proxy, everyone is local.
    std::unordered_map<std::string, std::size_t> per_address_;
};

/// Fails with `forbidden` if this peer, as it has connected, must not be served.
Status check_encryption(const Peer& peer, PlainText allowed);

}  // namespace diorama::server
