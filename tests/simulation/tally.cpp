#include "tests/simulation/tally.hpp"

#include <boost/describe/enum_to_string.hpp>
#include <boost/mp11/algorithm.hpp>

namespace diorama::simulation {
namespace {

template <class Key>
Tally::Row row_of(std::string_view group, std::string_view name, const std::map<Key, std::uint64_t>& counts, Key key) {
    const auto found = counts.find(key);
    return {std::string{group}.append(" ").append(name), found == counts.end() ? 0 : found->second};
}

template <class Enum>
void add_rows(std::vector<Tally::Row>& rows, std::string_view group, const std::map<Enum, std::uint64_t>& counts) {
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>(
        [&](auto kind) { rows.push_back(row_of(group, kind.name, counts, Enum{kind.value})); });
}

}  // namespace

std::string_view to_string(Fault fault) { return boost::describe::enum_to_string(fault, "unknown"); }

void Tally::add(const Tally& other) {
    for (const auto& [fault, count] : other.faults_) faults_[fault] += count;
    for (const auto& [sighting, count] : other.sightings_) sightings_[sighting] += count;
    for (const auto& [command, count] : other.commands_) commands_[command] += count;
}

std::vector<Tally::Row> Tally::rows() const {
    std::vector<Row> rows;
    add_rows(rows, "fault", faults_);
    add_rows(rows, "seen", sightings_);
    // From the variant itself, so that a new command is missed until the workload has it.
    boost::mp11::mp_for_each<boost::mp11::mp_iota_c<std::variant_size_v<op::Any> - 1>>([&]<class Before>(Before) {
        constexpr std::size_t index = Before::value + 1;
        rows.push_back(row_of("command", std::variant_alternative_t<index, op::Any>::json_name, commands_, index));
    });
    return rows;
}

std::vector<std::string> Tally::never() const {
    std::vector<std::string> names;
    for (const Row& row : rows()) {
        if (row.count == 0) names.push_back(row.name);
    }
    return names;
}

}  // namespace diorama::simulation
