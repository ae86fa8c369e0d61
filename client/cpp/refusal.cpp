#include "client/cpp/refusal.hpp"

#include <nlohmann/json.hpp>

#include "protocol/codec/descriptions.hpp"
#include "protocol/support.hpp"

namespace diorama::client {

Error read_refusal(const HttpReply& reply) {
    try {
        const auto body = nlohmann::json::parse(reply.body);
        const auto& error = body.at("error");
        const auto code = protocol::enum_from_name<Errc>(error.at("code").get<std::string>());
        Error refusal{code.value_or(Errc::unsupported), error.at("message").get<std::string>()};
        if (error.contains("command")) refusal.command = error.at("command").get<std::uint32_t>();
        refusal.field = error.value("field", "");
        return refusal;
    } catch (const nlohmann::json::exception&) {
        return make_error(Errc::unavailable, "the server answered HTTP {}: {}", reply.status, quote(reply.body));
    }
}

}  // namespace diorama::client
