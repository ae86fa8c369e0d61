#include "client/cpp/replica.hpp"

#include "protocol/support.hpp"

namespace diorama::client {

Result<std::optional<Update>> Replica::take(protocol::Delta chunk, bool report) {
    if (!filled_ && !gathering_ && !report && chunk.snapshot && chunk.more) draft_ = std::make_unique<Content>();
    auto update = draft_ ? draft(std::move(chunk)) : read(std::move(chunk), report);
    if (!update) *this = Replica{};
    gathering_ = update && !*update;
    return update;
}

void Replica::drop_chunks() {
    content_->reader.drop_chunks();
    draft_.reset();
    gathering_ = false;
}

Result<std::optional<Update>> Replica::draft(protocol::Delta chunk) {
    DIORAMA_LET(part, draft_->reader.take_alone(std::move(chunk)));
    // A node's parent may be in a later chunk, so the places wait for the last.
    protocol::Changes values = std::exchange(part.changes, {});
    part.changes.places = std::exchange(values.places, {});
    DIORAMA_TRY(draft_->applier.apply(values, false, nullptr));
    DIORAMA_LET(rest, draft_->reader.take(std::move(part)));
    if (!rest) return std::optional<Update>{};

    DIORAMA_TRY(draft_->applier.apply(rest->changes, false, nullptr));
    content_ = std::move(draft_);
    filled_ = true;
    revision_ = rest->revision;
    clock_ = rest->clock.value_or(clock_);
    return std::optional{
        Update{.events = std::move(rest->events), .events_missed = rest->events_missed, .snapshot = true}};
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
