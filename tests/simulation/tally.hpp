// Counts what happened, so that a fault or a corner that is never reached cannot pass for one that is survived.
#pragma once

#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/list.hpp>
#include <diorama/commands.hpp>
#include <map>
#include <string>
#include <vector>

namespace diorama::simulation {

// docs/reliability.md says what each of these is.
BOOST_DEFINE_ENUM_CLASS(Fault, delay, split_frame, stall, silence, disconnect, half_open, network_outage,
                        cut_in_first_snapshot, cut_in_later_snapshot, late_thread, slow_commit, failed_commit,
                        failed_commit_that_was_made, failed_read, store_outage, crash, restart)

BOOST_DEFINE_ENUM_CLASS(Sighting, manual_clock, realtime_clock, batch_applied, batch_refused, batch_transient,
                        batch_repeated, batch_applied_anew, tick, tied_nodes_destroyed, restore, undo_foreseen,
                        delta_plain, delta_packed, delta_quantised, delta_of_subtrees, delta_at_a_rate,
                        delta_under_predictions, delta_in_chunks, node_left, node_destroyed, event_delivered,
                        events_missed, view_change, merged_catch_up, resume, resume_at_the_edge, resume_past_the_edge,
                        resync, new_epoch, journal_lag, checkpoint, prune, crash_in_commit, revision_lost,
                        reload_after_idling, record_replayed, history_rebuilt)

inline constexpr std::size_t fault_kinds = boost::mp11::mp_size<boost::describe::describe_enumerators<Fault>>::value;

std::string_view to_string(Fault fault);

class Tally {
public:
    void add(Fault fault) { ++faults_[fault]; }
    void add(Sighting sighting, std::uint64_t times = 1) { sightings_[sighting] += times; }
    /// Of a command that was applied.
    void add(const Command& command) { ++commands_[command.op.index()]; }
    void add(const Tally& other);

    struct Row {
        std::string name;
        std::uint64_t count = 0;

        bool operator==(const Row&) const = default;
    };
    /// One for every kind of fault, sighting and command.
    [[nodiscard]] std::vector<Row> rows() const;
    /// The names of the rows that are 0.
    [[nodiscard]] std::vector<std::string> never() const;

private:
    std::map<Fault, std::uint64_t> faults_;
    std::map<Sighting, std::uint64_t> sightings_;
    std::map<std::size_t, std::uint64_t> commands_;
};

}  // namespace diorama::simulation
