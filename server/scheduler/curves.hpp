// The easing curves.
#pragma once

#include <diorama/animation.hpp>

namespace diorama::server {

bool takes_rate(Curve curve);
bool takes_period(Curve curve);

/// The progress that an ease gives its child. It is exact at 0 and 1, and may be NaN outside them.
double eased(const Action& ease, double progress);

}  // namespace diorama::server
