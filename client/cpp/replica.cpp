#include "client/cpp/replica.hpp"

#include "protocol/support.hpp"

namespace diorama::client {

Result<std::optional<Update>> Replica::take(protocol::Delta chunk, bool report) {
    auto update = read(std::move(chunk), report);
    if (!update) *this = Replica{};
    return update;
}

Result<std::optional<Update>> Replica::read(protocol::Delta chunk, bool report) {
    DIORAMA_LET(delta, content_->reader.take(std::move(chunk)));
    if (!delta) return std::optional<Update>{};
    Update update{
        .events = std::move(delta->events), .events_missed = delta->events_missed, .snapshot = delta->snapshot};
    DIORAMA_TRY(apply(*delta, report ? &update.changes : nullptr));
    return std::optional{std::move(update)};
}

Status Replica::apply(const protocol::Delta& delta, std::vector<NodeChange>* report) {
    if (!delta.snapshot && !filled_) return Error{Errc::malformed, "a delta came before any snapshot"};
    if (!delta.snapshot && delta.revision < revision_) {
        return make_error(Errc::malformed, "revision {} came after {}", raw(delta.revision), raw(revision_));
    }
    DIORAMA_TRY(content_->applier.apply(delta.changes, delta.snapshot, report));
    filled_ = true;
    revision_ = delta.revision;
    clock_ = delta.clock.value_or(clock_);
    return {};
}

}  // namespace diorama::client
