#include "tests/support/http.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace diorama::testing {
namespace {

std::string read_line(Socket& socket) {
    auto line = socket.read_through("\r\n");
    if (line.empty()) throw std::runtime_error{"the connection ended inside an HTTP answer"};
    line.resize(line.size() - 2);
    return line;
}

Headers read_headers(Socket& socket) {
    Headers headers;
    for (auto line = read_line(socket); !line.empty(); line = read_line(socket)) {
        auto name = line.substr(0, line.find(':'));
        std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
        headers[name] = line.substr(std::min(name.size() + 2, line.size()));
    }
    return headers;
}

}  // namespace

nlohmann::json HttpAnswer::json() const { return nlohmann::json::parse(body); }

std::string HttpAnswer::error_code() const {
    const auto parsed = nlohmann::json::parse(body, nullptr, false);
    return parsed.contains("error") ? parsed["error"].value("code", "") : "";
}

std::string HttpAnswer::header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
}

std::string http_request_text(std::string_view method, std::string_view target, std::string_view body,
                              Headers headers) {
    headers.try_emplace("host", "127.0.0.1");
    if (!body.empty()) {
        headers.try_emplace("content-type", "application/json");
        headers.try_emplace("content-length", std::to_string(body.size()));
    }
    auto text = fmt::format("{} {} HTTP/1.1\r\n", method, target);
    for (const auto& [name, value] : headers) {
        if (!value.empty()) text += fmt::format("{}: {}\r\n", name, value);
    }
    text.append("\r\n").append(body);
    return text;
}

HttpAnswer read_http_answer(Socket& socket, bool has_body) {
    const auto status_line = read_line(socket);
    HttpAnswer answer{std::stoi(status_line.substr(status_line.find(' '))), read_headers(socket)};
    if (const auto length = answer.header("content-length"); has_body && !length.empty()) {
        answer.body = socket.read(std::stoul(length));
        if (answer.body.size() != std::stoul(length)) throw std::runtime_error{"an HTTP body was cut short"};
    }
    return answer;
}

HttpAnswer http(Socket& socket, std::string_view method, std::string_view target, std::string_view body,
                Headers headers) {
    socket.write(http_request_text(method, target, body, std::move(headers)));
    return read_http_answer(socket, method != "HEAD");
}

HttpAnswer http(const Address& address, std::string_view method, std::string_view target, std::string_view body,
                Headers headers) {
    Socket socket{address};
    return http(socket, method, target, body, std::move(headers));
}

}  // namespace diorama::testing
