#include "server/net/admissions.hpp"

namespace diorama::server {

Status Admissions::enter(const Peer& peer, bool is_member) {
    const std::scoped_lock lock{mutex_};
    if (total_ >= total_max_) {
        return make_error(Errc::unavailable, "the server is at its limit of {} connections", total_max_);
    }
    if (!peer.local) {
        auto& count = per_address_[peer.address];
        if (count >= per_address_max_ && !is_member) {
            return make_error(Errc::unavailable,
                              "{} is at its limit of {} connections, which --max-connections-per-address sets",
                              peer.address, per_address_max_);
        }
        ++count;
    }
    ++total_;
    return {};
}

void Admissions::leave(const Peer& peer) {
    const std::scoped_lock lock{mutex_};
    --total_;
    if (!peer.local && --per_address_[peer.address] == 0) per_address_.erase(peer.address);
}

Status check_encryption(const Peer& peer, PlainText allowed) {
    if (peer.encrypted || peer.address == unix_peer_address || allowed == PlainText::anywhere) return {};
    if (peer.local && allowed == PlainText::loopback) return {};
    return Error{
        Errc::forbidden,
        "this server needs TLS: connect with https:// or wss://, or start the daemon with --plain-text anywhere"};
}

}  // namespace diorama::server
