// The client program under test, and the lines that it is asked and answers.
#pragma once

#include <nlohmann/json.hpp>
#include <variant>

#include "client/conform/conform.hpp"
#include "client/process/child_process.hpp"

namespace diorama::conform {

using Json = nlohmann::json;

inline constexpr std::string_view scene_name = "conform";

class Subject {
public:
    /// Throws std::system_error if the program cannot be run.
    Subject(const Options& options, const std::string& server);

    /// The next line, as a JSON object. `what` names it in a failure.
    std::variant<Json, Failure> hear(std::string_view what);
    std::variant<Json, Failure> ask(const std::string& line);
    /// Ends its input. It should then exit with 0, and print no more.
    std::optional<Failure> dismiss();

    /// The last of its stderr, as UTF-8.
    [[nodiscard]] std::string log() const;
    [[nodiscard]] std::chrono::milliseconds timeout() const { return timeout_; }

private:
    Failure explain_silence(std::string_view what);

    double timeout_s_;
    std::chrono::milliseconds timeout_;
    process::ChildProcess process_;
};

}  // namespace diorama::conform
