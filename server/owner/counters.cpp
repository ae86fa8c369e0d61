#include "server/owner/counters.hpp"

namespace diorama::server {
namespace {

// A crash skips at most this many of each. Half of each block is ample for the time that the next takes to sync.
constexpr std::uint64_t revision_block = std::uint64_t{1} << 20U;
constexpr std::uint64_t server_id_block = std::uint64_t{1} << 26U;
constexpr std::uint64_t client_block = std::uint64_t{1} << 14U;

constexpr std::uint64_t client_end = (first_range_id - first_client_id) / ids_per_client;

}  // namespace

void Counters::resume(const Reservation& stored) {
    durable_ = latest_ = stored;
    next_server_id = std::max(next_server_id, stored.server_id);
    next_client_ = stored.client;
}

void Counters::reserve_everything() { durable_ = latest_ = {Revision{id_end}, first_client_id, ClientId{client_end}}; }

ClientId Counters::new_client() {
    return covers_client() ? std::exchange(next_client_, ClientId{raw(next_client_) + 1}) : ClientId{};
}

std::optional<Reservation> Counters::renew(Revision head, std::uint64_t record_number) {
    const auto ahead = [&](std::uint64_t share) {
        return Reservation{Revision{std::min(raw(head) + revision_block / share, id_end - 1)},
                           std::min(next_server_id + server_id_block / share, first_client_id),
                           ClientId{std::min(raw(next_client_) + client_block / share, client_end)}};
    };
    const Reservation least = ahead(2);
    if (latest_.revision >= least.revision && latest_.server_id >= least.server_id && latest_.client >= least.client) {
        return std::nullopt;
    }
    return pending_.emplace_back(record_number, latest_ = ahead(1)).second;
}

void Counters::on_durable(std::uint64_t records) {
    for (; !pending_.empty() && pending_.front().first <= records; pending_.pop_front()) {
        durable_ = pending_.front().second;
    }
}

Reservation Counters::close(Revision head) {
    pending_.clear();
    return durable_ = latest_ = used(head);
}

}  // namespace diorama::server
