#include "server/journal/writer.hpp"

#include <spdlog/spdlog.h>

#include <deque>

#include "server/journal/back_off.hpp"
#include "server/journal/record_codec.hpp"
#include "server/journal/record_pieces.hpp"

namespace diorama::server::journal {
namespace {

/// What one scene may put into one commit, beyond its first record, so that it does not hold up the others.
constexpr std::size_t turn_bytes = 8 * limits::mebibyte;
/// A scene with less than this share of the lag limit is not the cause of the lag, and is not held back.
constexpr std::size_t innocent_share = 256;

struct Queued {
    Record record;
    std::size_t weight_bytes = 0;
};

/// The records that a scene has in one commit. They are kept until it succeeds.
struct Turn {
    std::vector<Record> unencoded;
    Writes writes;
    std::size_t records = 0;
    std::size_t weight_bytes = 0;
    std::uint64_t stored_bytes = 0;
};

}  // namespace

struct Writer::Stream : std::enable_shared_from_this<Stream> {
    enum class State : std::uint8_t { idle, waiting, committing };

    void begin_turn() {
        state = State::committing;
        if (turn.records != 0) return;
        turn = std::exchange(next_turn, {});
        fill(turn);
        fill(next_turn);
    }

    void fill(Turn& open) {
        for (; !queue.empty() && open.weight_bytes < turn_bytes; queue.pop_front()) {
            open.weight_bytes += queue.front().weight_bytes;
            open.unencoded.push_back(std::move(queue.front().record));
            ++open.records;
        }
    }

    void encode(Turn& open) {
        for (auto& record : std::exchange(open.unencoded, {})) {
            if (open.writes.empty()) open.writes.emplace_back(store::AtEpoch{scene, epoch});
            store::Entry entry{.key = {scene, store::Series::journal, ++position},
                               .revision = record.revision,
                               .time_us = record.time_us,
                               .kind = raw(record.kind)};
            add_parts(open.writes, entry, std::move(record));
            open.stored_bytes += entry.bytes;
            entry.journal_bytes = journal_bytes += entry.bytes;
            add_entry(open.writes, entry);
        }
    }

    void report(const JournalStatus& news) {
        const std::scoped_lock lock{report_mutex};
        if (listening) on_status(news);
    }

    store::SceneUid scene{};
    std::string name;
    store::Epoch epoch = 0;

    // Under the writer's mutex.
    State state = State::idle;
    bool closed = false;
    bool dropped = false;
    std::deque<Queued> queue;
    std::uint64_t appended = 0;
    std::size_t lag_bytes = 0;
    JournalStatus status;
    BackOff back_off;
    /// Each with the count of records that must be durable first.
    std::deque<std::pair<std::uint64_t, std::function<void()>>> waiters;

    // The writer's threads have these to themselves while the stream is committing.
    Turn turn;
    /// Empty unless more was waiting than one turn takes.
    Turn next_turn;
    store::Position position = 0;
    std::uint64_t journal_bytes = 0;

    /// Recursive, because a report may end the journal that it is about.
    std::recursive_mutex report_mutex;
    bool listening = true;
    std::function<void(JournalStatus)> on_status;
};

Writer::Writer(store::Store& store, const JournalOptions& options, Metrics& metrics)
    : store_{store},
      options_{options},
      metrics_{metrics},
      runtime_{*options.runtime},
      thread_{runtime_.start(Duty::disk, 1)} {}

Writer::~Writer() {
    {
        const std::scoped_lock lock{mutex_};
        stopping_ = true;
    }
    thread_->stop();
    run();
    metrics_.journal_lag_bytes.add(-static_cast<std::int64_t>(lag_bytes_));
}

Result<std::shared_ptr<Writer::Stream>> Writer::open(store::SceneUid scene,
                                                     std::function<void(JournalStatus)> on_status) {
    std::unique_lock lock{mutex_};
    for (auto last = streams_.find(scene); last != streams_.end(); last = streams_.find(scene)) {
        if (!last->second->closed) return Error{Errc::conflict, "the scene is open already"};
        if (const auto& failure = last->second->status.failure) return *failure;
        runtime_.wait(stream_settled_, lock);
    }
    auto stream = std::make_shared<Stream>();
    stream->scene = scene;
    stream->on_status = std::move(on_status);
    return streams_[scene] = stream;
}

void Writer::start(Stream& stream, const store::SceneRow& row, const store::Entry& last) {
    stream.name = row.name;
    stream.epoch = row.epoch;
    stream.position = last.key.position;
    stream.journal_bytes = last.journal_bytes;
}

Writer::Appended Writer::append(Stream& stream, std::vector<Record> records) {
    std::vector<std::size_t> weights;
    weights.reserve(records.size());
    std::size_t total = 0;
    for (const auto& record : records) total += weights.emplace_back(weight_bytes(record));

    const std::scoped_lock lock{mutex_};
    if (stream.dropped) return {};
    for (std::size_t index = 0; index < records.size(); ++index) {
        stream.queue.push_back({std::move(records[index]), weights[index]});
    }
    stream.appended += records.size();
    stream.lag_bytes += total;
    lag_bytes_ += total;
    metrics_.journal_lag_bytes.add(static_cast<std::int64_t>(total));
    if (stream.state == Stream::State::idle && !stream.queue.empty()) {
        stream.state = Stream::State::waiting;
        waiting_.push_back(stream.shared_from_this());
        thread_->post([this] { run(); });
    }
    return {total, lagging(stream)};
}

void Writer::when_durable(Stream& stream, std::function<void()> then) {
    const std::scoped_lock lock{mutex_};
    if (stream.dropped) return;
    if (stream.status.durable_records == stream.appended) return then();
    stream.waiters.emplace_back(stream.appended, std::move(then));
}

void Writer::close(Stream& stream) {
    {
        const std::scoped_lock lock{stream.report_mutex};
        stream.listening = false;
    }
    const std::scoped_lock lock{mutex_};
    stream.closed = true;
    forget_if_done(stream);
}

void Writer::drop(store::SceneUid scene) {
    std::unique_lock lock{mutex_};
    const auto found = streams_.find(scene);
    if (found == streams_.end()) return;
    const auto stream = found->second;
    stream->dropped = true;
    streams_.erase(found);
    while (stream->state == Stream::State::committing) runtime_.wait(stream_settled_, lock);
    std::erase(waiting_, stream);
    discard(*stream);
    const JournalStatus news{.durable_records = stream->status.durable_records,
                             .failure = Error{Errc::not_found, "the scene has been deleted"}};
    stream_settled_.notify_all();
    lock.unlock();
    stream->report(news);
}

// NOLINTNEXTLINE(bugprone-exception-escape): see the declaration
void Writer::run() noexcept {
    for (auto streams = take_due(); !streams.empty(); streams = take_due()) {
        Streams healthy;
        for (const auto& stream : streams) {
            stream->encode(stream->turn);
            if (stream->back_off.failing()) {
                settle(*stream, commit(stream->turn.writes));
            } else {
                healthy.push_back(stream);
            }
        }
        if (!healthy.empty()) commit_together(healthy);
    }
}

Writer::Streams Writer::take_due() {
    const std::scoped_lock lock{mutex_};
    const auto now = runtime_.now();
    auto soonest = Instant::max();
    Streams due;
    for (auto& stream : std::exchange(waiting_, {})) {
        if (stopping_ || stream->back_off.due() <= now) {
            stream->begin_turn();
            due.push_back(std::move(stream));
        } else {
            soonest = std::min(soonest, stream->back_off.due());
            waiting_.push_back(std::move(stream));
        }
    }
    if (!waiting_.empty() && std::exchange(retry_at_, soonest) != soonest) thread_->post_at(soonest, [this] { run(); });
    return due;
}

void Writer::commit_together(const Streams& streams) {
    Writes all;
    for (const auto& stream : streams) std::ranges::move(stream->turn.writes, std::back_inserter(all));
    const auto outcome = commit_and_encode_ahead(all, streams);

    auto next = all.begin();
    for (const auto& stream : streams) {
        for (auto& write : stream->turn.writes) write = std::move(*next++);
        // One scene may be the cause, so after a failure each has a try of its own.
        settle(*stream, outcome || streams.size() == 1 ? outcome : commit(stream->turn.writes));
    }
}

Status Writer::commit_and_encode_ahead(std::span<const store::Write> writes, const Streams& streams) {
    const auto has_more = [](const auto& stream) { return !stream->next_turn.unencoded.empty(); };
    if (std::ranges::none_of(streams, has_more)) return commit(writes);

    if (!encoder_) encoder_ = runtime_.start(Duty::disk, 1);
    bool encoded = false;
    // NOLINTNEXTLINE(bugprone-exception-escape): as for run()
    encoder_->post([&]() noexcept {
        for (const auto& stream : streams) stream->encode(stream->next_turn);
        const std::scoped_lock lock{mutex_};
        encoded = true;
        stream_settled_.notify_all();
    });
    auto outcome = commit(writes);
    std::unique_lock lock{mutex_};
    while (!encoded) runtime_.wait(stream_settled_, lock);
    return outcome;
}

Status Writer::commit(std::span<const store::Write> writes) {
    const auto began = runtime_.now();
    auto outcome = store_.commit(writes);
    metrics_.commit_time.observe(std::chrono::duration<double>{runtime_.now() - began}.count());
    return outcome;
}

void Writer::settle(Stream& stream, const Status& outcome) {
    const bool was_failing = stream.back_off.failing();
    if (outcome && was_failing) spdlog::info("scene {} can be written again", quote(stream.name));
    if (!outcome && !was_failing)
        spdlog::error("cannot write scene {}: {}", quote(stream.name), outcome.error().message);

    std::unique_lock lock{mutex_};
    if (outcome) {
        on_committed(stream);
    } else {
        on_failed(stream, outcome.error());
    }
    stream.status.lagging = lagging(stream);
    const auto news = stream.status;
    lock.unlock();
    stream.report(news);
    lock.lock();

    const bool give_up = stream.dropped || (stopping_ && !outcome);
    const bool more = stream.status.durable_records < stream.appended && !give_up;
    stream.state = more ? Stream::State::waiting : Stream::State::idle;
    if (more) waiting_.push_back(stream.shared_from_this());
    forget_if_done(stream);
    stream_settled_.notify_all();
}

void Writer::on_committed(Stream& stream) {
    metrics_.journal_records.add(stream.turn.records);
    metrics_.journal_bytes.add(stream.turn.stored_bytes);
    release(stream, stream.turn.weight_bytes);
    stream.status.durable_records += stream.turn.records;
    stream.status.failure.reset();
    stream.back_off.on_success();
    stream.turn = {};
    for (auto& waiters = stream.waiters; !waiters.empty(); waiters.pop_front()) {
        if (waiters.front().first > stream.status.durable_records) break;
        waiters.front().second();
    }
}

void Writer::on_failed(Stream& stream, const Error& cause) {
    stream.status.failure = Error{Errc::unavailable, cause.message};
    stream.back_off.on_failure(runtime_.now(), options_.retry_delay_max);
    if (!store::is_fenced(cause)) return;
    stream.status.fenced = true;
    if (!std::exchange(stream.dropped, true)) streams_.erase(stream.scene);
    discard(stream);
}

void Writer::discard(Stream& stream) {
    release(stream, stream.lag_bytes);
    stream.queue.clear();
    stream.waiters.clear();
    stream.turn = {};
    stream.next_turn = {};
}

void Writer::release(Stream& stream, std::size_t weight_bytes) {
    stream.lag_bytes -= weight_bytes;
    lag_bytes_ -= weight_bytes;
    metrics_.journal_lag_bytes.add(-static_cast<std::int64_t>(weight_bytes));
}

void Writer::forget_if_done(const Stream& stream) {
    if (stream.closed && !stream.dropped && stream.state == Stream::State::idle) streams_.erase(stream.scene);
}

bool Writer::lagging(const Stream& stream) const {
    return lag_bytes_ > options_.lag_bytes && stream.lag_bytes > options_.lag_bytes / innocent_share;
}

}  // namespace diorama::server::journal
