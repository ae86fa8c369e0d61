// A real Authority, with the few verbs that these tests need.
#pragma once

#include <catch2/catch.hpp>
#include <diorama/json.hpp>
#include <numbers>

#include "server/owner/authority.hpp"

namespace diorama::server {

using Names = std::vector<std::string>;

class World {
public:
    /// An empty scene that is not yet started, to replay into.
    struct Unstarted {};
    explicit World(Unstarted /*tag*/) {}
    /// A scene with one node, "a".
    explicit World(Authority::Keeping keeping = Authority::Keeping::nothing);

    void start(Authority::Keeping keeping);

    /// These take JSON Lines, with ' for ". The first two throw if the batch is refused.
    Receipt apply(const std::string& json);
    Receipt apply(const Batch& batch);
    Error refusal(const std::string& json);

    void run(const Action& action, const std::string& tag = {}, const NodeRef& node = "a");
    void tick(double dt, int ticks = 1);

    [[nodiscard]] Node node(const NodeRef& node = "a");
    [[nodiscard]] bool has(const NodeRef& node);
    [[nodiscard]] Vec3 position(const NodeRef& ref = "a") { return node(ref).pose().position; }
    [[nodiscard]] bool idle() { return authority.scheduler().idle(); }
    [[nodiscard]] std::string dump();

    /// The events since the last call to either.
    std::vector<Event> take_events();
    Names take_event_names();

    Authority authority;

private:
    Result<Receipt> try_apply(const Batch& batch);

    Revision events_seen_{};
};

/// The scheduler's whole state as it would be stored, to compare.
std::string stored_bytes(const SchedulerChanges& changes);
/// Through the storage format and back.
SchedulerChanges reread(const SchedulerChanges& changes);

/// Compares GLM vectors within a margin, and shows both when they differ.
template <class Vector>
class Near {
public:
    explicit Near(const Vector& value, double margin = 1e-5) : value_{value}, margin_{margin} {}

    friend bool operator==(const Vector& actual, const Near& near) {
        for (int index = 0; index < actual.length(); ++index) {
            if (std::abs(actual[index] - near.value_[index]) <= near.margin_) continue;
            UNSCOPED_INFO("component " << index << " is " << actual[index] << ", not " << near.value_[index]);
            return false;
        }
        return true;
    }

private:
    Vector value_;
    double margin_;
};

/// A turn about Z.
inline Quat turned(double degrees) {
    const double half = degrees * std::numbers::pi / 360;
    return {static_cast<float>(std::cos(half)), 0, 0, static_cast<float>(std::sin(half))};
}

/// A quaternion and its negation are one orientation.
inline bool same_orientation(const Quat& left, const Quat& right, double margin = 1e-5) {
    return (glm::dot(left, right) < 0 ? -left : left) == Near{right, margin};
}

}  // namespace diorama::server
