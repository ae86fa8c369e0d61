#include "server/stream/delivery.hpp"

namespace diorama::server {

Result<Delivery> Delivery::asked_by(const protocol::Subscribe& request) {
    if (request.encoding > Encoding::quantised) {
        return Error{Errc::unsupported, "this server has only the encodings plain, packed and quantised"};
    }
    Delivery delivery{.format = {request.encoding, request.compress}};
    if (!request.rate) return delivery;
    if (!(*request.rate >= rate_hz_min)) return invalid_field("rate", fmt::format("must be {} or more", rate_hz_min));
    delivery.period = std::chrono::round<Instant::duration>(std::chrono::duration<double>{1 / *request.rate});
    return delivery;
}

Instant Delivery::period_end(Instant phase, Instant now) const {
    if (period == Instant::duration::zero()) return now;
    const auto into_period = ((now - phase) % period + period) % period;
    return now - into_period + period;
}

}  // namespace diorama::server
