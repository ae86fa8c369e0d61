// What a whole run of an action does, in a form that can be repeated any number of times at once.
#pragma once

#include <glm/ext/quaternion_double.hpp>

#include "server/scheduler/action_types.hpp"

namespace diorama::server {

struct NetEffect {
    static NetEffect of_leaf(const Action& leaf);

    /// Adds an action that runs afterwards.
    void then(const NetEffect& next);
    /// Adds an action that runs at the same time.
    void beside(const NetEffect& other);
    [[nodiscard]] NetEffect repeated(double times) const;

    /// The channels whose change is the value below.
    [[nodiscard]] Channels summed() const { return touched & ~absolute & ~opaque; }
    /// True if any number of runs equals their summed channels, followed by one real run.
    [[nodiscard]] bool exact() const { return (opaque & ~absolute) == 0; }

    Channels touched = 0;
    /// A run ends these on the same value, wherever they began.
    Channels absolute = 0;
    /// Only running the action tells what happens to these.
    Channels opaque = 0;

    glm::dvec3 position{0};
    glm::dquat orientation{1, 0, 0, 0};
    glm::dvec3 scale{1};
    glm::dvec2 skew{0};
    glm::dvec2 rotation_2d{0};
};

/// The value of a rotate_to, not yet normalised.
glm::dquat target_orientation(const Action& rotate_to);
/// The turn that a rotate_by has made at some progress.
glm::dquat turn_of(const Action& rotate_by, double progress);

}  // namespace diorama::server
