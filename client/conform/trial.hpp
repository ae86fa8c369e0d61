// One run of a client against one daemon: the verbs that scenarios are written in.
#pragma once

#include <diorama/testkit.hpp>

#include "client/conform/comparison.hpp"

namespace diorama::conform {

/// What a step checks besides the replica, where the protocol leaves only one right answer.
struct AlsoCheck {
    /// Which nodes died, and which left the view.
    bool removals = false;
    std::optional<std::vector<std::string>> events{};
};

/// A step is some verbs and then check(). After the first failure every verb does nothing, so a scenario need not ask.
class Trial {
public:
    Trial(const Options& options, const testkit::Daemon& daemon) : options_{options}, daemon_{daemon} {}

    /// Fills the scene, starts the client, and hears what it can do.
    void begin(const std::string& first_batch);
    /// Records the verdict. It fails if the trial itself could not be run.
    Status finish(Outcome& outcome);

    [[nodiscard]] bool going() const { return !failure_ && !error_; }
    [[nodiscard]] bool can(std::string_view ability) const { return abilities_.contains(ability); }
    /// The whole scene at the last check.
    [[nodiscard]] const Json& nodes() const { return nodes_; }
    /// The ids of the nodes that had those names then.
    [[nodiscard]] Ids named(const std::vector<std::string>& names) const;

    // The scene

    /// `commands` are JSON objects between commas.
    void apply(std::string_view commands);
    /// The same, but a refusal is no error.
    void attempt(std::string_view commands);
    void step(double dt);

    // The network

    void set_faults(std::string_view faults, std::uint64_t seed);
    void stall(testkit::Stall which = testkit::Stall::both_ways);
    /// Stalls, and fills the client's window, so that all until the next check() reaches it as one delta.
    void lag();
    void disconnect();
    void resync();

    // The client

    void view(const Ids& roots);
    /// Has the client move a node 1 along X. check() then demands that the server has moved it once for each.
    void nudge(std::uint64_t node);
    /// Waits until the server has applied the client's batches.
    void await_nudges();

    /// Ends any stall, and compares. `action` says what the step did.
    void check(std::string action, const AlsoCheck& also = {});

private:
    bool succeeded(const Status& status);
    void fail(Failure failure);
    void fail(std::optional<Difference> difference);
    /// Null after a failure.
    Json accept(std::variant<Json, Failure> answer);
    Json get(std::string_view route);
    void release();
    void hear_abilities();
    [[nodiscard]] std::optional<Difference> misapplied_nudge() const;
    void compare_replica(const Json& replica, const AlsoCheck& also);
    void compare_removals(const Json& replica, const Ids& now);
    void read_scene();

    const Options& options_;
    const testkit::Daemon& daemon_;
    std::optional<Subject> subject_;
    Abilities abilities_;

    Json nodes_ = Json::array();
    std::uint64_t revision_ = 0;
    Ids roots_;
    /// What the replica held at the last check.
    Ids held_;
    /// Each of these nodes started at 0.
    std::map<std::uint64_t, int> nudges_;
    bool stalled_ = false;

    /// The number of the step that is under way.
    std::size_t step_ = 0;
    std::optional<Failure> failure_;
    std::optional<Error> error_;
};

}  // namespace diorama::conform
