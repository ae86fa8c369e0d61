#include "client/cpp/replica.hpp"

#include "protocol/support.hpp"

namespace diorama::client {

Result<std::optional<Update>> Replica::take(protocol::Delta chunk, bool report) {
    if (!filled_ && !gathering_ && !report && chunk.snapshot && chunk.more) draft_ = Draft{};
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
    DIORAMA_LET(part, draft_->content->reader.take_alone(std::move(chunk)));
    protocol::Delta& rest = draft_->rest;
    // A node's parent may be in a later chunk.
    rest.changes.append({.places = std::exchange(part.changes.places, {})});
    DIORAMA_TRY(draft_->content->applier.apply(part.changes, false, nullptr));
    std::ranges::move(part.events, std::back_inserter(rest.events));
    rest.events_missed |= part.events_missed;
    if (part.clock) rest.clock = part.clock;
    if (part.more) return std::optional<Update>{};

    DIORAMA_TRY(draft_->content->applier.apply(rest.changes, false, nullptr));
    content_ = std::move(draft_->content);
    filled_ = true;
    revision_ = part.revision;
    clock_ = rest.clock.value_or(clock_);
    Update update{.events = std::move(rest.events), .events_missed = rest.events_missed, .snapshot = true};
    draft_.reset();
    return std::optional{std::move(update)};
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
