#include <diorama/limits.hpp>

#include "protocol/edit/checks.hpp"
#include "protocol/edit/commands.hpp"

namespace diorama::protocol {

Status apply(Transaction& transaction, const op::Emit& command) {
    if (command.name.empty()) return invalid_field("name", "is required");
    DIORAMA_TRY(check_name(command.name, "name"));
    DIORAMA_LET(slot, transaction.resolve_or_root(command.node));
    DIORAMA_LET(data, event_data(command.data));
    DIORAMA_TRY(transaction.spend(1, sizeof(Event) + command.name.size() + data.text.size()));
    transaction.events.push_back({.node = transaction.state().ids[slot],
                                  .name = command.name,
                                  .data = std::move(data),
                                  .author = std::string{transaction.author}});
    return {};
}

Status apply(Transaction& transaction, const op::SetClock& command) {
    if (transaction.confined()) return Error{Errc::forbidden, "a confined token cannot set the scene's clock"};
    if (!command.time_scale && !command.paused) return invalid_field("time_scale", "is required, or else paused");
    const double time_scale = command.time_scale.value_or(transaction.clock.time_scale);
    if (time_scale < 0) return invalid_field("time_scale", "must not be negative");
    if (time_scale > limits::time_scale) {
        return make_error(Errc::limit_exceeded, "{:g} is over the limit of {:g}", time_scale, limits::time_scale)
            .in_field("time_scale");
    }
    transaction.clock.time_scale = time_scale;
    transaction.clock.paused = command.paused.value_or(transaction.clock.paused);
    return {};
}

}  // namespace diorama::protocol
