#include "server/scheduler/clips.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>

#include "server/scheduler/clip_builder.hpp"
#include "server/scheduler/timing.hpp"

namespace diorama::server {
namespace {

/// Brings a time into the clip.
double confined(double time, double length, bool loop) {
    if (length == 0) return 0;
    if (!loop) return reached(time, length) ? length : std::max(time, 0.0);
    double wrapped = std::fmod(time, length);
    if (wrapped < 0) wrapped += length;
    return reached(wrapped, length) ? 0 : wrapped;
}

bool is_at_end(const Playback& playback, double length) {
    if (playback.loop) return false;
    return playback.speed < 0 ? playback.time <= slack(length) : playback.time == length;
}

}  // namespace

void Clips::begin() {
    clips_.begin();
    playing_.begin();
    authors_.begin();
}

void Clips::commit() {
    clips_.commit();
    playing_.commit();
    authors_.commit();
}

void Clips::rollback() {
    clips_.rollback();
    playing_.rollback();
    authors_.rollback();
}

Status Clips::add(Transaction& transaction, const op::AddClip& command) {
    DIORAMA_LET(owner, transaction.resolve_or_root(command.node));
    DIORAMA_TRY(stage_.check_unlocked(transaction, owner));
    DIORAMA_LET(clip, build_clip(transaction, command));
    if (const auto old = clips_.index().named(clip.name, stage_.state().ids[owner])) erase(*old);
    return insert(transaction, std::move(clip), owner);
}

Status Clips::remove(Transaction& transaction, const op::RemoveClip& command) {
    DIORAMA_LET(id, resolve(transaction, command.clip, command.node));
    erase(id);
    return {};
}

Status Clips::play(Transaction& transaction, const op::Play& command) {
    DIORAMA_LET(id, resolve(transaction, command.clip, command.node));
    playing_.put(id, {.clip = id,
                      .serial = stage_.next_serial(),
                      .author = std::string{transaction.author},
                      .speed = command.speed,
                      .weight = command.weight,
                      .loop = command.loop,
                      .mandate = stage_.mandate()});
    return {};
}

Status Clips::stop(Transaction& transaction, const op::Stop& command) {
    DIORAMA_LET(id, resolve(transaction, command.clip, command.node));
    playing_.erase(id);
    return {};
}

Status Clips::seek(Transaction& transaction, const op::Seek& command) {
    DIORAMA_LET(id, resolve(transaction, command.clip, command.node));
    if (command.time) DIORAMA_TRY(check_seconds(*command.time, "time"));
    const Clip& clip = clip_of(id);
    const Playback* present = playing_.find(id);
    if (!present)
        return make_error(Errc::conflict, "{} is not playing; play it first", quote(clip.name)).in_field("clip");

    Playback playback = *present;
    // Or anyone could steer nodes with the rights of whoever played it.
    playback.author = transaction.author;
    playback.mandate = stage_.mandate();
    playback.weight = command.weight.value_or(playback.weight);
    playback.loop = command.loop.value_or(playback.loop);
    playback.speed = command.speed.value_or(playback.speed);
    playback.time = confined(command.time.value_or(playback.time), clip.length, playback.loop);
    playback.ended = playback.ended && is_at_end(playback, clip.length);
    playing_.put(id, std::move(playback));
    return {};
}

void Clips::remove_owned_by(NodeId node) {
    for (const ClipId id : clips_.index().owned_by(node)) erase(id);
}

void Clips::cancel(const std::function<bool(const Mandate&)>& ends) {
    std::vector<ClipId> ended;
    for (const auto& [id, playback] : playing_.values()) {
        if (ends(playback.mandate)) ended.push_back(id);
    }
    for (const ClipId id : ended) playing_.erase(id);
}

std::vector<Shared<Clip>> Clips::orphans() const {
    std::vector<Shared<Clip>> orphans;
    absl::flat_hash_set<ClipId> seen;
    for (const auto& [id, old] : clips_.replaced()) {
        if (seen.insert(id).second && old && !stage_.find((*old)->node)) orphans.push_back(*old);
    }
    return orphans;
}

void Clips::put_back(const Shared<Clip>& clip) {
    const auto owner = stage_.find(clip->node);
    if (!owner || clips_.size() >= limits::clips || clips_.index().named(clip->name, clip->node)) return;
    stage_.mark(*owner);
    clips_.put(clip->id, clip);
}

std::optional<std::string> Clips::other_author_on(NodeId node, std::string_view user) const {
    for (const ClipId id : clips_.index().owned_by(node)) {
        const auto added = authors_.values().find(id);
        if (added != authors_.values().end() && added->second != user) return added->second;
        const auto played = playing_.values().find(id);
        if (played == playing_.values().end() || played->second.ended) continue;
        if (played->second.author != user) return played->second.author;
    }
    return std::nullopt;
}

Status Clips::clone(Transaction& transaction, std::span<const std::pair<Slot, Slot>> copies) {
    const auto& ids = stage_.state().ids;
    absl::flat_hash_map<NodeId, NodeId> copy_of;
    for (const auto& [original, copy] : copies) {
        if (!stage_.marked(original)) continue;
        for (const ClipId id : clips_.index().owned_by(ids[original])) {
            if (copy_of.empty()) {
                for (const auto& [from, to] : copies) copy_of[ids[from]] = ids[to];
            }
            Clip clip = clip_of(id);
            for (ClipTrack& track : clip.tracks) {
                if (const auto inside = copy_of.find(track.node); inside != copy_of.end()) track.node = inside->second;
            }
            DIORAMA_TRY(insert(transaction, std::move(clip), copy));
        }
    }
    return {};
}

void Clips::tick(Tick& tick) {
    if (idle()) return;
    std::vector<Playback*> order;
    playing_.for_each([&](Playback& playback) { order.push_back(&playback); });
    std::ranges::sort(order, {}, &Playback::serial);

    std::vector<ClipId> newly_ended;
    for (Playback* playback : order) {
        const Clip& clip = clip_of(playback->clip);
        const double time = confined(playback->time + tick.dt * playback->speed, clip.length, playback->loop);
        if (std::exchange(playback->time, time) != time) advanced_ = true;
        if (!playback->ended && is_at_end(*playback, clip.length)) newly_ended.push_back(clip.id);
        mixer_.reset(clip, actor_of(*playback));
    }
    for (const Playback* playback : order) mixer_.apply(clip_of(playback->clip), *playback);
    mixer_.write();
    for (const ClipId id : newly_ended) announce_end(id, tick);
}

void Clips::announce_end(ClipId id, Tick& tick) {
    const Clip& clip = clip_of(id);
    Playback playback = playing_.values().at(id);
    tick.events.push_back(
        {.kind = EventKind::clip_ended, .node = clip.node, .name = clip.name, .author = playback.author});
    playback.ended = true;
    playing_.put(id, std::move(playback));
}

bool Clips::has_changes() const { return clips_.has_changes() || playing_.has_changes() || (advanced_ && !idle()); }

ClipChanges Clips::take_changes() {
    ClipChanges changes;
    clips_.take_changes(changes.removed, [&](const Shared<Clip>& clip) { changes.added.push_back(clip); });
    playing_.take_changes(changes.stopped, [&](const Playback& playback) { changes.played.push_back(playback); });
    if (!std::exchange(advanced_, false)) return changes;
    for (const auto& [id, playback] : playing_.values()) {
        changes.ids.push_back(id);
        changes.times.push_back(playback.time);
    }
    return changes;
}

ClipChanges Clips::whole() const {
    ClipChanges changes;
    for (const auto& [id, clip] : clips_.values()) changes.added.push_back(clip);
    for (const auto& [id, playback] : playing_.values()) changes.played.push_back(playback);
    return changes;
}

Status Clips::replay(const ClipChanges& changes) {
    for (const ClipId id : changes.removed) erase(id);
    for (const Shared<Clip>& clip : changes.added) {
        const auto owner = stage_.find(clip->node);
        if (!owner) return damaged("a clip's owner does not exist");
        if (std::ranges::any_of(clip->tracks, [](const ClipTrack& track) { return track.keys->items.empty(); })) {
            return damaged("a track has no keys");
        }
        stage_.mark(*owner);
        clips_.put(clip->id, clip);
    }
    for (const ClipId id : changes.stopped) playing_.erase(id);
    for (const Playback& playback : changes.played) {
        if (!clips_.find(playback.clip)) return damaged("a playing clip does not exist");
        playing_.put(playback.clip, playback);
    }
    if (changes.times.size() != changes.ids.size()) return damaged("the columns of clips differ in length");
    for (std::size_t row = 0; row < changes.ids.size(); ++row) {
        Playback* playback = playing_.find(changes.ids[row]);
        if (!playback) return damaged("there is progress for a clip that is not playing");
        playback->time = changes.times[row];
    }
    return {};
}

void Clips::finish_replay() {
    std::vector<ClipId> ownerless;
    for (const auto& [id, clip] : clips_.values()) {
        const auto owner = stage_.find(clip->node);
        if (!owner || !stage_.marked(*owner)) ownerless.push_back(id);
    }
    for (const ClipId id : ownerless) erase(id);
    clips_.forget_changes();
    playing_.forget_changes();
}

void Clips::replace(const ClipChanges& whole) {
    playing_.clear();
    authors_.clear();
    clips_.clear();
    const Status replayed = replay(whole);
    DIORAMA_ASSERT(replayed);
}

Result<ClipId> Clips::resolve(Transaction& transaction, const ClipRef& clip, const NodeRef& owner) const {
    DIORAMA_LET(id, clips_.index().resolve(transaction, clips_.values(), clip, owner, "clip"));
    DIORAMA_TRY(stage_.check_unlocked(transaction, clip_of(id).node));
    return id;
}

Status Clips::insert(Transaction& transaction, Clip clip, Slot owner) {
    DIORAMA_TRY(check_limit(clips_.size() + 1, limits::clips, "clips"));
    const std::size_t bytes = weight_bytes(clip);
    DIORAMA_TRY(transaction.spend(bytes / sizeof(Key), bytes));
    DIORAMA_LET(id, transaction.new_id<ClipId>());
    clip.id = id;
    clip.node = stage_.state().ids[owner];
    stage_.mark(owner);
    clips_.put(id, std::move(clip));
    authors_.put(id, std::string{transaction.author});
    transaction.receipt.clips.push_back(id);
    return {};
}

void Clips::erase(ClipId id) {
    playing_.erase(id);
    authors_.erase(id);
    clips_.erase(id);
}

std::size_t Clips::load() const {
    std::size_t tracks = 0;
    for (const auto& [id, playback] : playing_.values()) tracks += 1 + clip_of(id).tracks.size();
    return tracks;
}

}  // namespace diorama::server
