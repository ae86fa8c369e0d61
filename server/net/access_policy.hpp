// Which Host and Origin headers may use the server. The checks keep web pages from driving a local daemon.
#pragma once

#include <diorama/result.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace diorama::server {

class AccessPolicy {
public:
    /// A host is NAME, for any port, or NAME:PORT. An origin is SCHEME://NAME or SCHEME://NAME:PORT. "*" is any.
    static Result<AccessPolicy> create(std::vector<std::string> hosts, std::vector<std::string> origins);

    /// Lets in the machine's own name, and any IP address: a page can borrow a daemon only through a name that it owns.
    void allow_this_machine();
    /// Lets in the host names that `is_ours` accepts.
    void allow_names(std::function<bool(std::string_view name)> is_ours) { is_ours_ = std::move(is_ours); }

    /// Fails with `forbidden`, naming the flag that would allow it.
    Status check_host(std::string_view host) const;
    /// The same for the Origin of a request whose Host has passed. A page served from that host passes.
    Status check_origin(std::string_view origin, std::string_view host) const;

private:
    AccessPolicy() = default;

    std::vector<std::string> hosts_;
    std::vector<std::string> origins_;
    bool any_address_ = false;
    std::function<bool(std::string_view)> is_ours_;
};

/// Whether a page of `origin` was served from `host`.
bool is_own_origin(std::string_view origin, std::string_view host);

}  // namespace diorama::server
