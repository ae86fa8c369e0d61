#include <algorithm>
#include <charconv>
#include <cmath>
#include <glm/gtc/quaternion.hpp>

#include "client/cli/bench.hpp"
#include "protocol/support.hpp"

namespace diorama::cli {
namespace {

constexpr double bucket_ratio = 1.01;
constexpr std::size_t nodes_per_creation = 100'000;

/// The nodes stand on a grid, and each circles its own place. `moved_by` is as in Load.
Pose pose_of(std::size_t node, std::uint64_t moved_by) {
    constexpr std::size_t side = 256;
    const auto angle =
        static_cast<float>(std::fmod(1e-4 * static_cast<double>(moved_by * (1 + node % 7)), 2 * glm::pi<double>()));
    const Vec3 place{node % side, node / side % side, node / side / side};
    return {place + Vec3{std::cos(angle), 0, std::sin(angle)}, glm::angleAxis(angle, Vec3{0, 1, 0})};
}

}  // namespace

void Latencies::add(std::chrono::steady_clock::duration time) {
    const double micros = std::max(std::chrono::duration<double, std::micro>{time}.count(), 1.0);
    const auto bucket = static_cast<std::size_t>(std::ceil(std::log(micros) / std::log(bucket_ratio)));
    ++buckets_[std::min(bucket, buckets_.size() - 1)];
    ++count_;
}

std::optional<double> Latencies::percentile_ms(double share) const {
    const double wanted = std::max(share * static_cast<double>(count_), 1.0);
    double seen = 0;
    for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
        seen += static_cast<double>(buckets_[bucket]);
        if (seen >= wanted) return std::pow(bucket_ratio, bucket) / 1000;
    }
    return std::nullopt;
}

Load::Load(LoadOptions options, ClientOptions connection)
    : options_{options}, connection_{std::move(connection)}, moved_by_(options.nodes) {
    // A lost connection is a finding, and must not pass for a slow batch.
    connection_.reconnect = false;
}

Status Load::prepare(const std::function<bool()>& cancelled) {
    auto writing = connection_;
    writing.subscribe = false;
    while (writers_.size() < options_.writers && !cancelled()) {
        DIORAMA_LET(writer, Client::connect(writing));
        writers_.push_back(std::move(writer));
    }
    if (!cancelled()) DIORAMA_TRY(create_nodes());
    while (subscribers_.size() < options_.subscribers && !cancelled()) DIORAMA_TRY(add_subscriber());
    return {};
}

Status Load::create_nodes() {
    DIORAMA_LET(ids, writers_.front().mint_ids(options_.nodes));
    first_id_ = ids.first;
    for (std::size_t node = 0; node < options_.nodes;) {
        op::CreateMany created;
        for (; node < options_.nodes && created.ids.size() < nodes_per_creation; ++node) {
            created.ids.push_back(NodeId{first_id_ + node});
            created.positions.push_back(pose_of(node, 0).position);
        }
        DIORAMA_TRY(writers_.front().apply({std::move(created)}));
    }
    return {};
}

Status Load::add_subscriber() {
    ClientOptions viewing = connection_;
    viewing.read_only = true;
    DIORAMA_LET(subscriber, Client::connect(std::move(viewing)));
    // Changes are merged for a subscriber that lags, and events are not, so each batch is timed by one.
    subscriber.on_event([this](const Tree& /*tree*/, const Event& event) {
        Clock::rep due = 0;
        std::from_chars(event.name.data(), event.name.data() + event.name.size(), due);
        figures_.delivered.add(Clock::now() - Clock::time_point{Clock::duration{due}});
    });
    subscribers_.push_back(std::move(subscriber));
    return {};
}

std::size_t Load::node_in(std::uint64_t number, std::size_t row) const {
    // Each writer goes round a share of its own, so that the end state does not depend on who came first.
    const std::size_t share = options_.nodes / options_.writers;
    return number % options_.writers * share + (number / options_.writers * options_.nodes_per_batch + row) % share;
}

Batch Load::batch_number(std::uint64_t number, Clock::time_point due) const {
    op::SetMany moved;
    for (std::size_t row = 0; row < options_.nodes_per_batch; ++row) {
        const std::size_t node = node_in(number, row);
        const Pose pose = pose_of(node, number + 1);
        moved.nodes.push_back(NodeId{first_id_ + node});
        moved.positions.push_back(pose.position);
        moved.orientations.push_back(pose.orientation);
    }
    Batch batch;
    batch.emplace_back(std::move(moved));
    batch.emplace_back(op::Emit{.name = std::to_string(due.time_since_epoch().count())});
    return batch;
}

BatchCallback Load::timed(Latencies& latencies, Clock::time_point due) {
    return [this, &latencies, due](const Result<Receipt>& receipt) {
        if (receipt) return latencies.add(Clock::now() - due);
        const std::scoped_lock lock{mutex_};
        if (failure_) failure_ = receipt.error();
    };
}

Status Load::health() {
    const std::scoped_lock lock{mutex_};
    return failure_;
}

Result<Load::Clock::time_point> Load::send_batch(Clock::time_point start) {
    const auto due_at = [&](std::uint64_t number) {
        const double per_s = options_.batches_per_s * static_cast<double>(options_.writers);
        return start +
               std::chrono::round<Clock::duration>(std::chrono::duration<double>{static_cast<double>(number) / per_s});
    };
    DIORAMA_TRY(health());
    const std::uint64_t number = batches_++;
    const auto due = due_at(number);
    const auto sent = writers_[number % writers_.size()].submit(
        batch_number(number, due),
        {.on_applied = timed(figures_.applied, due), .on_durable = timed(figures_.durable, due)});
    if (sent) {
        for (std::size_t row = 0; row < options_.nodes_per_batch; ++row) moved_by_[node_in(number, row)] = number + 1;
    } else if (sent.error().code == Errc::limit_exceeded) {
        ++figures_.skipped;
    } else {
        return sent.error();
    }
    return due_at(batches_);
}

bool Load::shows_every_move(const Tree& tree) const {
    const float tolerance = connection_.encoding == Encoding::quantised ? 1e-3F : 0;
    for (std::size_t index = 0; index < options_.nodes; ++index) {
        const auto node = tree.find(NodeId{first_id_ + index});
        if (!node || glm::distance(node->pose().position, pose_of(index, moved_by_[index]).position) > tolerance) {
            return false;
        }
    }
    return true;
}

Result<Load::Clock::duration> Load::finish() {
    const auto start = Clock::now();
    for (Client& writer : writers_) DIORAMA_TRY(writer.flush());
    const auto draining = Clock::now() - start;
    DIORAMA_TRY(health());
    for (Client& subscriber : subscribers_) DIORAMA_TRY(subscriber.sync());
    for (const Client& subscriber : subscribers_) {
        if (subscriber.read([this](const Tree& tree) { return shows_every_move(tree); })) continue;
        return Error{Errc::damaged, "a subscriber's replica does not show what was written"};
    }
    return draining;
}

}  // namespace diorama::cli
