#include "protocol/model/shot_settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "protocol/model/rotation.hpp"
#include "protocol/support.hpp"

namespace diorama::protocol {
namespace {

constexpr auto all_shot_settings = std::to_array<ShotSetting>({
    {"camera", "NODE", "Look from this node. By default, the whole scene is framed"},
    {"position", "X,Y,Z", "Look from this point in the world instead"},
    {"target", "X,Y,Z", "With a position: the point to look at. By default, the origin"},
    {"up", "X,Y,Z", "With a position: the way that is up. By default, 0,1,0"},
    {"orientation", "X,Y,Z,W", "With a position: a quaternion, in place of a target"},
    {"fov_y", "DEGREES", "A perspective lens"},
    {"view_height", "LENGTH", "An orthographic lens that sees this much from top to bottom"},
    {"intrinsics", "FX,FY,CX,CY", "A pinhole lens, in pixels from the top left corner"},
    {"near", "LENGTH", "The lens's near plane. By default, 0.1"},
    {"far", "LENGTH", "The lens's far plane. By default, 1000"},
    {"width", "PIXELS", "By default, 1280"},
    {"height", "PIXELS", "By default, 720"},
    {"samples", "1|4", "Samples for each pixel of colour. By default, 4"},
    {"background", "COLOR", "R,G,B or R,G,B,A from 0 to 1, or transparent"},
    {"exposure", "FACTOR", "Multiplies the light. By default, 1"},
    {"environment", "FACTOR", "The strength of the default environment light. By default, 1"},
    {"shadows", "true|false", "By default, true"},
    {"tone_mapping", "true|false", "By default, true"},
    {"jpeg_quality", "1-100", "By default, 90"},
});

Error misspelt(std::string_view name, std::string_view wanted, std::string_view text) {
    return invalid_field(name, fmt::format("must be {}, not {}", wanted, quote(text)));
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
    Number number{};
    const auto parsed = std::from_chars(text.begin(), text.end(), number);
    if (parsed.ec != std::errc{} || parsed.ptr != text.end() || !std::isfinite(number)) return std::nullopt;
    return number;
}

template <int count>
std::optional<glm::vec<count, float>> numbers_in(std::string_view text) {
    glm::vec<count, float> numbers{0};
    for (int at = 0; at < count; ++at) {
        const auto part = at + 1 < count ? text.substr(0, text.find(',')) : text;
        const auto number = number_in<float>(part);
        if (!number) return std::nullopt;
        numbers[at] = *number;
        text.remove_prefix(std::min(part.size() + 1, text.size()));
    }
    return numbers;
}

std::optional<bool> truth_in(std::string_view text) {
    return text == "true" || text == "false" ? std::optional{text == "true"} : std::nullopt;
}

std::optional<Color> color_in(std::string_view text) {
    if (text == "transparent") return Color{0};
    if (const auto opaque = numbers_in<3>(text)) return Color{*opaque, 1};
    return numbers_in<4>(text);
}

/// Reads the settings that are given into their places, and remembers the first mistake.
class SettingReader {
public:
    explicit SettingReader(const ShotTexts& texts) : texts_{texts} {}

    [[nodiscard]] bool has(std::string_view name) const { return texts_.contains(name); }
    [[nodiscard]] const Status& status() const { return status_; }

    void read(std::string_view name, float& to) { read(name, to, number_in<float>, "a number"); }
    void read(std::string_view name, bool& to) { read(name, to, truth_in, "true or false"); }
    void read(std::string_view name, Vec3& to) { read(name, to, numbers_in<3>, "three numbers like 1,0,-2.5"); }
    void read(std::string_view name, glm::vec4& to) { read(name, to, numbers_in<4>, "four numbers between commas"); }
    void read(std::string_view name, std::uint32_t& to) { read(name, to, number_in<std::uint32_t>, "a whole number"); }

    template <class T>
    void read(std::string_view name, T& to, std::optional<T> (*parse)(std::string_view), std::string_view wanted) {
        const auto text = texts_.find(name);
        if (text == texts_.end()) return;
        const auto value = parse(text->second);
        if (value) to = *value;
        if (!value && status_) status_ = misspelt(name, wanted, text->second);
    }

    void exclude(std::string_view name, std::string_view other) {
        if (has(name) && has(other) && status_) status_ = invalid_field(name, fmt::format("cannot go with {}", other));
    }

private:
    const ShotTexts& texts_;
    Status status_;
};

Result<std::optional<Pose>> read_pose(SettingReader& settings) {
    if (!settings.has("position")) {
        for (const auto* const name : {"target", "up", "orientation"}) {
            if (settings.has(name)) return invalid_field(name, "needs a position");
        }
        return std::optional<Pose>{};
    }
    Pose pose;
    Vec3 target{0};
    Vec3 up{0, 1, 0};
    glm::vec4 turn{0, 0, 0, 1};
    settings.read("position", pose.position);
    settings.read("target", target);
    settings.read("up", up);
    settings.read("orientation", turn);
    settings.exclude("position", "camera");
    settings.exclude("orientation", "target");
    settings.exclude("orientation", "up");
    DIORAMA_TRY(settings.status());

    pose.orientation = Quat{turn.w, turn.x, turn.y, turn.z};
    if (settings.has("orientation")) return std::optional{pose};
    if (target == pose.position) return invalid_field("target", "must differ from the position");
    if (up == Vec3{0}) return invalid_field("up", "must not be zero");
    pose.orientation = glm::quat_cast(frame_from(glm::dvec3{pose.position} - glm::dvec3{target}, up));
    return std::optional{pose};
}

std::optional<Camera> read_lens(SettingReader& settings) {
    constexpr std::array names{"fov_y", "view_height", "intrinsics", "near", "far"};
    if (std::ranges::none_of(names, [&](const char* name) { return settings.has(name); })) return std::nullopt;
    settings.exclude("fov_y", "view_height");
    settings.exclude("fov_y", "intrinsics");
    settings.exclude("view_height", "intrinsics");

    glm::vec4 pinhole{0};
    settings.read("intrinsics", pinhole);
    Camera lens{.fx = pinhole[0], .fy = pinhole[1], .cx = pinhole[2], .cy = pinhole[3]};
    if (settings.has("view_height")) lens.projection = Projection::orthographic;
    if (settings.has("intrinsics")) lens.projection = Projection::pinhole;
    settings.read("fov_y", lens.fov_y);
    settings.read("view_height", lens.height);
    settings.read("near", lens.near);
    settings.read("far", lens.far);
    return lens;
}

/// `names` are in the order of the enum's values.
template <class Enum>
Result<Enum> choice_in(std::string_view text, std::string_view name, const std::array<std::string_view, 4>& names) {
    const auto* const found = std::ranges::find(names, text);
    if (found != names.end()) return static_cast<Enum>(found - names.begin());
    return misspelt(name, fmt::format("{}, {}, {} or {}", names[0], names[1], names[2], names[3]), text);
}

}  // namespace

std::span<const ShotSetting> shot_settings() { return all_shot_settings; }

Result<Shot> read_shot(const ShotTexts& texts) {
    SettingReader settings{texts};
    DIORAMA_LET(pose, read_pose(settings));
    Shot shot{.pose = pose, .lens = read_lens(settings)};
    if (const auto camera = texts.find("camera"); camera != texts.end()) {
        const auto id = number_in<std::uint64_t>(camera->second);
        shot.camera = id ? NodeRef{NodeId{*id}} : NodeRef{camera->second};
    }
    settings.read("width", shot.width);
    settings.read("height", shot.height);
    settings.read("samples", shot.samples);
    settings.read("background", shot.background, color_in, "three or four numbers between commas, or transparent");
    settings.read("exposure", shot.exposure);
    settings.read("environment", shot.environment);
    settings.read("shadows", shot.shadows);
    settings.read("tone_mapping", shot.tone_mapping);
    settings.read("jpeg_quality", shot.jpeg_quality);
    DIORAMA_TRY(settings.status());
    return shot;
}

Result<ImageKind> read_image_kind(const std::optional<std::string>& output, const std::optional<std::string>& format) {
    DIORAMA_LET(content,
                choice_in<RenderOutput>(output.value_or("color"), "output", {"color", "depth", "ids", "normals"}));
    const auto format_name = format.value_or(content == RenderOutput::color ? "png" : "npy");
    DIORAMA_LET(encoding, choice_in<ImageFormat>(format_name, "format", {"raw", "png", "jpeg", "npy"}));
    return ImageKind{content, encoding};
}

Result<double> read_number(std::string_view text, std::string_view name) {
    if (const auto number = number_in<double>(text)) return *number;
    return misspelt(name, "a number", text);
}

}  // namespace diorama::protocol
