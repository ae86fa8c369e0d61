// The names from protocol/edit that the whole server uses.
#pragma once

#include "protocol/edit/transaction.hpp"

namespace diorama::server {

namespace field = protocol::field;

using protocol::AssetCheck;
using protocol::ChangeIndex;
using protocol::Departure;
using protocol::Editor;
using protocol::Effects;
using protocol::IdSource;
using protocol::NodeObserver;
using protocol::root_slot;
using protocol::Slot;
using protocol::Transaction;

}  // namespace diorama::server
