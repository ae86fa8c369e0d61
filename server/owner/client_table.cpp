#include "server/owner/client_table.hpp"

#include <diorama/limits.hpp>

#include "protocol/support.hpp"
#include "server/owner/counters.hpp"

namespace diorama::server {
namespace {

std::size_t obstacle_bytes(const Obstacle& obstacle) {
    return obstacle.property.size() + obstacle.value.text.size() + obstacle.user.size();
}

std::size_t answer_bytes(const Answer& answer) {
    if (answer.error) return sizeof(answer) + answer.error->message.size() + obstacle_bytes(*answer.error->obstacle);
    if (!answer.receipt) return sizeof(answer);
    const Receipt& receipt = *answer.receipt;
    const auto ids = receipt.created.size() + receipt.entities.size() + receipt.clips.size() + receipt.timers.size();
    std::size_t bytes = sizeof(answer) + ids * sizeof(NodeId);
    for (const Obstacle& obstacle : receipt.skipped) bytes += sizeof(obstacle) + obstacle_bytes(obstacle);
    return bytes;
}

void drop_oldest_ranges(std::vector<IdRange>& ranges) {
    if (ranges.size() > limits::id_ranges_per_client)
        ranges.erase(ranges.begin(), ranges.end() - limits::id_ranges_per_client);
}

}  // namespace

bool take_id(std::vector<IdRange>& ranges, std::uint64_t id) {
    const auto range = std::ranges::upper_bound(ranges, id, {}, &IdRange::end);
    if (range == ranges.end() || id < range->first) return false;
    const IdRange skipped{std::exchange(range->first, id + 1), id};
    const auto next = range->size() == 0 ? ranges.erase(range) : range;
    if (skipped.size() > 0) ranges.insert(next, skipped);
    return true;
}

ClientTable::ClientTable() : next_range_{first_range_id} {}

IdRange ClientTable::first_ids(ClientId client) {
    if (client == ClientId{}) return {};
    const std::uint64_t first = first_client_id + raw(client) * ids_per_client;
    return {first, first + ids_per_client};
}

bool ClientTable::remembers(ClientId client) const { return client >= forgotten_end_ || by_client_.contains(client); }

std::optional<TokenId> ClientTable::token_of(ClientId client) const {
    const auto entry = by_client_.find(client);
    return entry == by_client_.end() ? std::nullopt : std::optional{entry->second->row.token};
}

std::optional<Answer> ClientTable::earlier_answer(ClientId client, std::uint64_t sequence) const {
    const auto entry = by_client_.find(client);
    if (entry == by_client_.end() || sequence > entry->second->row.last_sequence) return std::nullopt;
    const auto& answers = entry->second->answers;
    const auto answer = std::ranges::lower_bound(answers, sequence, {}, &Answer::sequence);
    if (answer != answers.end() && answer->sequence == sequence) return *answer;
    return Answer{.sequence = sequence,
                  .error = make_error(Errc::expired, "batch {} is older than the answers that are kept", sequence)};
}

ClientRow ClientTable::heading(ClientId client) const {
    const auto entry = by_client_.find(client);
    return entry == by_client_.end() ? ClientRow{.client = client, .ids = {first_ids(client)}} : entry->second->row;
}

std::vector<IdRange> ClientTable::unused_ids(ClientId client) const { return heading(client).ids; }

ClientChanges ClientTable::answer(ClientId client, Answer answer, std::uint64_t settled,
                                  std::vector<IdRange> unused_ids) {
    ClientRow row = heading(client);
    row.last_sequence = answer.sequence;
    row.settled = std::max(row.settled, std::min(settled, answer.sequence - 1));
    row.ids = std::move(unused_ids);
    row.answers.push_back(std::move(answer));
    return change(std::move(row));
}

Result<ClientChanges> ClientTable::grant(ClientId client, std::uint64_t count) {
    if (count == 0) return invalid_field("count", "must be above 0");
    DIORAMA_TRY(check_limit(count, limits::ids_per_reservation, "ids in one reservation"));
    if (count > id_end - next_range_) return Error{Errc::limit_exceeded, "the scene has no ids left to grant"};
    ClientRow row = heading(client);
    row.ids.push_back({next_range_, next_range_ + count});
    next_range_ += count;
    return change(std::move(row));
}

ClientChanges ClientTable::bind(ClientId client, TokenId token) {
    ClientRow row = heading(client);
    row.token = token;
    return change(std::move(row));
}

ClientChanges ClientTable::change(ClientRow row) {
    drop_oldest_ranges(row.ids);
    merge(row);
    ClientChanges changes{.rows = {std::move(row)}};
    for (auto entry = entries_.begin(); std::next(entry) != entries_.end();) {
        if (entries_.size() <= limits::remembered_clients && bytes_ <= 2 * limits::remembered_answer_bytes) break;
        const ClientId client = (entry++)->row.client;
        if (connections_.contains(client)) continue;
        forget(client);
        changes.forgotten.push_back(client);
        forgotten_end_ = std::max(forgotten_end_, ClientId{raw(client) + 1});
    }
    changes.forgotten_end = forgotten_end_;
    changes.next_range = next_range_;
    return changes;
}

void ClientTable::merge(const ClientRow& row) {
    const auto [found, is_new] = by_client_.try_emplace(row.client);
    if (is_new) found->second = entries_.emplace(entries_.end());
    entries_.splice(entries_.end(), entries_, found->second);

    Entry& entry = entries_.back();
    bytes_ -= entry.bytes;
    entry.row = {row.client, row.last_sequence, row.settled, row.ids, {}, row.token};
    for (const Answer& answer : row.answers) entry.bytes += answer_bytes(entry.answers.emplace_back(answer));
    const auto too_many = [&] {
        return entry.answers.size() > limits::unsettled_batches ||
               (entry.answers.size() > 1 && entry.bytes > limits::remembered_answer_bytes);
    };
    while (!entry.answers.empty() && (entry.answers.front().sequence <= row.settled || too_many())) {
        entry.bytes -= answer_bytes(entry.answers.front());
        entry.answers.pop_front();
    }
    bytes_ += entry.bytes;
}

void ClientTable::forget(ClientId client) {
    const auto entry = by_client_.find(client);
    if (entry == by_client_.end()) return;
    bytes_ -= entry->second->bytes;
    entries_.erase(entry->second);
    by_client_.erase(entry);
}

void ClientTable::disconnect(ClientId client) {
    if (--connections_.at(client) == 0) connections_.erase(client);
}

void ClientTable::replay(const ClientChanges& changes) {
    for (const ClientRow& row : changes.rows) merge(row);
    for (const ClientId client : changes.forgotten) forget(client);
    forgotten_end_ = std::max(forgotten_end_, changes.forgotten_end);
    next_range_ = std::max(next_range_, changes.next_range);
}

ClientChanges ClientTable::whole() const {
    ClientChanges changes{.forgotten_end = forgotten_end_, .next_range = next_range_};
    for (const Entry& entry : entries_) {
        changes.rows.emplace_back(entry.row).answers.assign(entry.answers.begin(), entry.answers.end());
    }
    return changes;
}

}  // namespace diorama::server
