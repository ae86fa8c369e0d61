#include "server/owner/record_checks.hpp"

#include <algorithm>
#include <cmath>

#include "protocol/edit/entities.hpp"
#include "protocol/support.hpp"
#include "server/owner/counters.hpp"

namespace diorama::server {
namespace {

bool is_amount(double value) { return std::isfinite(value) && value >= 0; }

/// A scene never counts beyond these bounds, so what it writes after such a record is accepted too.
bool counters_fit(const Record& record) {
    const Reservation reserved = record.reservation.value_or(Reservation{});
    return raw(record.revision) < id_end && raw(reserved.revision) < id_end && reserved.server_id <= first_client_id &&
           raw(reserved.client) <= id_end && raw(record.scheduler.last_serial) < id_end &&
           (!record.clients || record.clients->next_range <= id_end);
}

/// The server simulates these. It only passes other entities on.
Status check_emitters(const Entities& entities) {
    for (const Entity& entity : entities.items) {
        if (!std::holds_alternative<Emitter>(entity.data)) continue;
        if (const auto valid = protocol::check_entity_values(entity); !valid) {
            return make_error(Errc::damaged, "it has an impossible emitter: {}", valid.error().message);
        }
    }
    return {};
}

}  // namespace

Status check_record(const Record& record) {
    if (!counters_fit(record)) return Error{Errc::damaged, "it has a revision or an id that no scene can reach"};
    if (!is_amount(record.clock.time) || !is_amount(record.clock.time_scale)) {
        return Error{Errc::damaged, "its clock is negative, or is not finite"};
    }
    if (std::ranges::count(record.tied, root_id) > 0) return Error{Errc::damaged, "it ties the root to a connection"};
    for (const auto& entities : record.after.entities.values) DIORAMA_TRY(check_emitters(*entities));
    return {};
}

std::uint64_t server_ids_used_by(const Record& record) {
    std::uint64_t end = 0;
    const auto count = [&](auto id) {
        if (raw(id) < first_client_id) end = std::max(end, raw(id) + 1);
    };
    std::ranges::for_each(record.after.bound.values, count);
    for (const auto& entities : record.after.entities.values) {
        for (const Entity& entity : entities->items) count(entity.id);
    }
    for (const auto& clip : record.scheduler.clips.added) count(clip->id);
    for (const auto& timer : record.scheduler.timers.added) count(timer->id);
    return end;
}

}  // namespace diorama::server
