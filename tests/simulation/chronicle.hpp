// Every revision that the scene has had, also those that a crash took back.
#pragma once

#include <deque>
#include <diorama/commands.hpp>
#include <diorama/scene_info.hpp>

#include "tests/simulation/model.hpp"

namespace diorama::simulation {

struct Version {
    Revision revision{};
    Model model{};
    std::vector<Event> events{};
    /// Null for the empty scene.
    Version* previous = nullptr;
    /// An action, a clip or a timer has been started by now.
    bool scheduled = false;
    /// The actions, clips and timers that the server had, as list_work() gives them.
    std::string work{};
    /// Who would get the previous version back by sending `way_back` next. Empty if that is not certain.
    std::string reversible_by{};
    op::Any way_back{};
    /// Someone has been told that it is durable.
    bool promised = false;
    bool lost = false;
};

class Chronicle {
public:
    Chronicle() { add({}); }

    /// The scene as it is now.
    [[nodiscard]] Version& head() const { return *head_; }
    /// Null if there has been no such revision.
    [[nodiscard]] Version* find(Revision revision) const {
        const auto found = by_revision_.find(revision);
        return found == by_revision_.end() ? nullptr : found->second;
    }

    Version& add(Version version) {
        version.previous = head_;
        head_ = &versions_.emplace_back(std::move(version));
        return *(by_revision_[head_->revision] = head_);
    }
    void lose_head() {
        head_->lost = true;
        head_ = head_->previous;
    }

private:
    std::deque<Version> versions_;
    std::map<Revision, Version*> by_revision_;
    Version* head_ = nullptr;
};

}  // namespace diorama::simulation
