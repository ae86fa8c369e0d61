#include "server/cluster/atlas.hpp"

#include "server/cluster/census.hpp"

namespace diorama::server {
namespace {

/// Nobody announces a new load.
constexpr std::chrono::milliseconds survey_interval{1000};
constexpr std::chrono::milliseconds survey_retry_time{100};

/// Nor a lease that runs out.
std::chrono::milliseconds time_to_next_survey(const store::Census& census) {
    // Members whose pictures differ may each leave an orphan to another.
    const auto is_orphan = [](const store::Ownership& scene) { return scene.owner == store::MemberId{}; };
    auto time = std::ranges::any_of(census.scenes, is_orphan) ? survey_retry_time : survey_interval;
    for (const auto& member : census.members) time = std::min(time, member.lease_left + std::chrono::milliseconds{2});
    return time;
}

std::optional<Member> copy_of(const Member* member) { return member ? std::optional{*member} : std::nullopt; }

}  // namespace

Atlas::Atlas(store::SharedStore& store, const Tenure& tenure, std::function<void(const ClusterPicture&)> on_picture)
    : store_{store}, tenure_{tenure}, on_picture_{std::move(on_picture)} {}

Status Atlas::begin() {
    for (const store::Topic topic : {store::Topic::members, store::Topic::owners}) {
        following_.push_back(store_.follow(topic, [this]() -> Status {
            DIORAMA_TRY(survey());
            return {};
        }));
    }
    DIORAMA_TRY(survey());
    surveyor_.post([this] { keep_surveying(); });
    return {};
}

void Atlas::stop() {
    following_.clear();
    surveyor_.stop();
    lookups_.stop();
}

void Atlas::keep_surveying() {
    const Instant next = survey() && tenure_.check() ? next_survey_.load() : Instant::clock::now() + survey_retry_time;
    surveyor_.post_at(next, [this] { keep_surveying(); });
}

Result<ClusterPicture> Atlas::survey() {
    const std::scoped_lock surveying{surveying_};
    DIORAMA_LET(census, store_.census());
    next_survey_ = Instant::clock::now() + time_to_next_survey(census);
    ClusterPicture picture = picture_of(census);
    show(picture);
    on_picture_(picture);
    return picture;
}

void Atlas::show(ClusterPicture picture) {
    std::unique_lock lock{mutex_};
    picture_ = std::move(picture);
    Watchers told;
    std::erase_if(watchers_, [&](const auto& watched) {
        if (picture_.find(watched.first) != nullptr) return false;
        told.insert(told.end(), watched.second.begin(), watched.second.end());
        return true;
    });
    lock.unlock();
    for (const auto& watcher : told) {
        if (const auto gone = watcher.lock()) (*gone)();
    }
}

std::vector<Member> Atlas::members() const {
    if (!tenure_.check()) return {};
    const std::scoped_lock lock{mutex_};
    return picture_.members;
}

void Atlas::locate(const Destination& to, const std::function<void(Located)>& done) {
    if (const auto serving = tenure_.check(); !serving) return done(serving.error());
    std::unique_lock lock{mutex_};
    const auto owner = picture_.owners.find(to.scene);
    const bool by_id = to.member != MemberId{};
    if (!by_id && owner == picture_.owners.end()) {
        return lookups_.post([this, to, done] { done(locate_in_store(to)); });
    }
    auto member = copy_of(picture_.find(by_id ? to.member : owner->second));
    lock.unlock();
    if (by_id && !member) return done(make_error(Errc::unavailable, "member {} has left the cluster", raw(to.member)));
    done(std::move(member));
}

Atlas::Located Atlas::locate_in_store(const Destination& to) {
    DIORAMA_TRY(tenure_.check());
    const auto found = look_up(store_, to.scene);
    if (!found && (found.error().code != Errc::not_found || !to.may_create)) return found.error();
    const MemberId owner = found ? MemberId{raw(found->owner)} : MemberId{};
    if (owner == MemberId{} && found && found->wanted && tenure_.awaits_others()) return std::optional<Member>{};
    const std::scoped_lock lock{mutex_};
    return copy_of(owner == MemberId{} ? picture_.place() : picture_.find(owner));
}

Atlas::Watch Atlas::watch(MemberId member, std::function<void()> gone) {
    auto watch = std::make_shared<const std::function<void()>>(std::move(gone));
    if (const std::scoped_lock lock{mutex_}; picture_.find(member) != nullptr) {
        Watchers& watchers = watchers_[member];
        if (watchers.size() == watchers.capacity()) std::erase_if(watchers, [](auto& old) { return old.expired(); });
        watchers.push_back(watch);
        return watch;
    }
    (*watch)();
    return nullptr;
}

}  // namespace diorama::server
