// The numbers that must never be handed out twice, even across a crash.
#pragma once

#include <deque>

#include "server/owner/record.hpp"

namespace diorama::server {

// The id space has three parts, so that no grant can overlap another.
/// Client N first mints from first_client_id + N * ids_per_client. Below are the server's own ids.
inline constexpr std::uint64_t first_client_id = std::uint64_t{1} << 48U;
inline constexpr std::uint64_t ids_per_client = std::uint64_t{1} << 20U;
/// From here on are the ranges that clients ask for.
inline constexpr std::uint64_t first_range_id = std::uint64_t{1} << 52U;
inline constexpr std::uint64_t id_end = std::uint64_t{1} << 53U;

/// Each is used only below a durable reservation, which is renewed long before it runs out.
class Counters {
public:
    /// Goes on from a stored reservation, with nothing reserved beyond it.
    void resume(const Reservation& stored);
    /// For a scene that is not stored.
    void reserve_everything();

    [[nodiscard]] bool covers(Revision revision) const { return revision < durable_.revision; }
    [[nodiscard]] bool covers_client() const { return next_client_ < durable_.client; }
    [[nodiscard]] bool was_issued(ClientId client) const { return client != ClientId{} && client < next_client_; }
    /// 0 if none is reserved.
    ClientId new_client();

    /// A batch mints from here, and stores it back if it is applied.
    std::uint64_t next_server_id = 1;
    [[nodiscard]] std::uint64_t server_id_end() const { return durable_.server_id; }

    /// A new reservation, if it is time for one. It counts once `record_number` records are durable.
    std::optional<Reservation> renew(Revision head, std::uint64_t record_number);
    void on_durable(std::uint64_t records);
    /// The newest reservation, durable or not.
    [[nodiscard]] const Reservation& latest() const { return latest_; }
    /// The reservation that has nothing to spare.
    [[nodiscard]] Reservation used(Revision head) const { return {head, next_server_id, next_client_}; }
    /// Gives back all that is unused.
    Reservation close(Revision head);

private:
    ClientId next_client_{1};
    Reservation durable_{Revision{1}, 1, ClientId{1}};
    Reservation latest_ = durable_;
    std::deque<std::pair<std::uint64_t, Reservation>> pending_;
};

}  // namespace diorama::server
