// Weighs records, and cuts large ones up, so that no blob and no FlatBuffer grows with the scene.
#pragma once

#include "server/owner/record.hpp"

namespace diorama::server::journal {

/// Roughly what it takes in memory, which is also a measure of how long it takes to replay.
std::size_t weight_bytes(const Record& record);

/// Each piece weighs at most `piece_bytes`, unless one element of a vector is heavier.
std::vector<Record> split(Record record, std::size_t piece_bytes);
/// Adds a later piece to the first.
void join(Record& record, Record&& piece);

}  // namespace diorama::server::journal
