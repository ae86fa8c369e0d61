// The outcomes of `diorama conform`, for people and for programs.
#pragma once

#include "client/conform/conform.hpp"

namespace diorama::cli {

/// One line, and for a failure several more that say where, and how to replay it.
std::vector<std::string> outcome_lines(const conform::Outcome& outcome, const conform::Options& options);
std::string outcome_json(const conform::Outcome& outcome, const conform::Options& options);
std::string junit_xml(const std::vector<conform::Outcome>& outcomes, const conform::Options& options);

struct Tally {
    explicit Tally(const std::vector<conform::Outcome>& outcomes);

    std::size_t passed = 0;
    std::size_t failed = 0;
    std::size_t skipped = 0;
    double seconds = 0;
};

}  // namespace diorama::cli
