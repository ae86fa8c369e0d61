#include "tests/simulation/ledger.hpp"

#include <algorithm>
#include <diorama/json.hpp>

namespace diorama::simulation {

void Ledger::on_submitted(const BatchId& id, Batch batch, unsigned answers) {
    for (std::size_t index = 0; world_.tracing() && index < batch.size(); ++index) {
        world_.note("{} submits {}: {:.300}", id.user, id.sequence, to_json(batch[index]));
    }
    entries_.emplace(id, Entry{std::move(batch), answers});
}

const Batch* Ledger::find(const BatchId& id) const {
    const auto found = entries_.find(id);
    return found == entries_.end() ? nullptr : &found->second.batch;
}

void Ledger::on_applied(const BatchId& id, const Passage& passage, const Receipt& receipt, const Version& version) {
    const auto found = entries_.find(id);
    Entry& entry = found->second;
    if (entry.in_the_scene()) return fail(id, "was applied twice");
    for (auto later = std::next(found); later != entries_.end() && later->first.user == id.user; ++later) {
        // The server keeps no memory of a transient batch, so only its own connection orders it.
        const Passage& other = later->second.passage;
        if (other.transient && other.connection != passage.connection) continue;
        if (later->second.in_the_scene()) return fail(id, "was applied after a later one");
    }
    for (const NodeId node : receipt.created) {
        if (makers_.emplace(node, &entry).first->second != &entry) return fail(id, "was given another node's id");
    }
    if (entry.version != nullptr) world_.tally.add(Sighting::batch_applied_anew);
    entry.receipts.push_back(receipt);
    entry.version = &version;
    entry.passage = passage;
}

Ledger::Entry& Ledger::answer_to(const BatchId& id) {
    Entry& entry = entries_.at(id);
    if (entry.answers_due-- == 0) fail(id, "was answered too often");
    return entry;
}

void Ledger::on_told_applied(const BatchId& id, const Result<Receipt>& answer) {
    const Entry& entry = answer_to(id);
    if (answer && std::ranges::count(entry.receipts, *answer) == 0) fail(id, "got a receipt that it never earned");
}

void Ledger::on_told_durable(const BatchId& id, const Result<Receipt>& answer, bool gave_up) {
    Entry& entry = answer_to(id);
    if (!answer) {
        // The server's memory of answers is never full here, so `expired` too must mean that it was not applied.
        entry.told_refused = !gave_up || answer.error().code != Errc::expired;
    } else if (!entry.in_the_scene() || entry.receipts.back() != *answer) {
        fail(id, "is said to be durable, and the scene does not hold it with that receipt");
    } else {
        promise(answer->revision);
    }
}

void Ledger::promise(Revision revision) {
    Version* const version = chronicle_.find(revision);
    if (version == nullptr || version->lost || disk_.synced() < revision) {
        return world_.fail("revision {} is said to be durable, and the disk does not have it", raw(revision));
    }
    version->promised = true;
}

void Ledger::audit() {
    for (const auto& [id, entry] : entries_) {
        if (entry.answers_due != 0) fail(id, "was never answered");
        if (entry.told_refused && entry.in_the_scene()) fail(id, "is in the scene, and its sender was told otherwise");
    }
}

void Ledger::fail(const BatchId& id, std::string_view problem) {
    world_.fail("batch {} of {} {}", id.sequence, id.user, problem);
}

}  // namespace diorama::simulation
