#include "client/cpp/replica.hpp"

#include "protocol/support.hpp"

namespace diorama::client {

Result<std::optional<Update>> Replica::take(protocol::Delta chunk, bool report) {
    const bool more = chunk.more;
    gather(std::move(chunk));
    if (more) return std::optional<Update>{};

    auto delta = std::exchange(gathered_, std::nullopt).value_or(protocol::Delta{});
    Update update{.events = std::move(delta.events), .events_missed = delta.events_missed, .snapshot = delta.snapshot};
    if (auto applied = apply(delta, report ? &update.changes : nullptr); !applied) {
        *this = Replica{};
        return std::move(applied).error();
    }
    return std::optional{std::move(update)};
}

void Replica::gather(protocol::Delta chunk) {
    if (!gathered_) {
        gathered_ = std::move(chunk);
        return;
    }
    auto& delta = *gathered_;
    delta.changes.append(std::move(chunk.changes));
    std::ranges::move(chunk.events, std::back_inserter(delta.events));
    delta.revision = chunk.revision;
    delta.snapshot |= chunk.snapshot;
    delta.events_missed |= chunk.events_missed;
    if (chunk.clock) delta.clock = chunk.clock;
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
