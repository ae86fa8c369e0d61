// The front of a cluster's daemon: it serves what is its own, and passes the rest on to whoever owns it.
#pragma once

#include <set>

#include "server/cluster/courier.hpp"
#include "server/cluster/deputy.hpp"
#include "server/host/directory.hpp"
#include "server/host/session_service.hpp"
#include "server/http/router.hpp"

namespace diorama::server {

/// Any thread may call it.
class Gateway {
public:
    /// What serves this daemon's own scenes.
    struct Home {
        HomeDirectory& directory;
        const Tokens& tokens;
        const Router& router;
        const std::vector<ServiceFactory>& services;
    };

    Gateway(Home home, Courier& courier, const Tenure& tenure, Metrics& metrics)
        : home_{home}, courier_{courier}, tenure_{tenure}, metrics_{metrics} {}

    /// Before the network starts. It must outlive the network.
    void set_deputy(Deputy& deputy) { deputy_ = &deputy; }
    Service service();

private:
    class Passage;

    [[nodiscard]] bool is_key(std::string_view text) const;
    /// Whether a member passed it on. Fails if `key` is neither empty nor right.
    Result<bool> is_passed_on(std::string_view key, const Peer& peer);
    [[nodiscard]] bool is_member(const std::string& address) const;

    void handle(HttpRequest request, HttpReply reply);
    void deliver(Courier::Itinerary itinerary, HttpRequest request, HttpReply reply);
    void serve(const std::string& scene, HttpRequest request, HttpReply reply);
    std::unique_ptr<FrameHandler> connect(std::shared_ptr<Link> link, const Peer& peer);

    Home home_;
    Courier& courier_;
    const Tenure& tenure_;
    Metrics& metrics_;
    Deputy* deputy_ = nullptr;

    mutable std::mutex mutex_;
    /// Those from which the key has come.
    std::set<std::string> member_addresses_;
};

}  // namespace diorama::server
